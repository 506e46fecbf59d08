"""Convert the public Reuters-21578 collection (Distribution 1.0) into a stream for `filterd replay`.

    python benchmarks/reuters_stream.py reuters21578.tar.gz reuters/

The stories are those of the ModApte split, in order of date.
"""

import argparse
import gzip
import html
import json
import re
import tarfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

BACKLOG = 2000
# Model-written from the categories' names.
INTERESTS = {
    "money-fx": "money and foreign exchange",
    "grain": "grain",
    "crude": "crude oil",
    "trade": "trade",
    "interest": "interest rates",
    "ship": "shipping",
    "wheat": "wheat",
    "corn": "corn",
    "dlr": "U.S. dollar",
    "money-supply": "money supply",
    "oilseed": "oilseed",
    "sugar": "sugar",
    "coffee": "coffee",
    "gnp": "gross national or domestic product",
    "veg-oil": "vegetable oil",
    "gold": "gold",
    "soybean": "soybean",
    "nat-gas": "natural gas",
    "bop": "balance of payments",
    "livestock": "livestock",
    "cpi": "consumer price index",
    "cocoa": "cocoa",
    "reserves": "currency reserves",
    "carcass": "meat carcass",
    "jobs": "unemployment",
    "copper": "copper",
    "cotton": "cotton",
    "rice": "rice",
    "yen": "Japanese yen",
    "alum": "aluminium",
    "iron-steel": "iron and steel",
    "gas": "gasoline",
    "ipi": "industrial production index",
    "barley": "barley",
    "meal-feed": "meal and animal feed",
    "rubber": "rubber",
    "palm-oil": "palm oil",
    "sorghum": "sorghum",
    "tin": "tin",
    "strategic-metal": "strategic metals",
    "rapeseed": "rapeseed",
    "orange": "orange",
    "soy-oil": "soybean oil",
    "retail": "retail sales",
    "fuel": "fuel oil",
}


def sgml_files(source: Path) -> list[bytes]:
    if source.is_dir():
        return [path.read_bytes() for path in sorted(source.rglob("reut2-*.sgm"))]
    with tarfile.open(source) as archive:
        files = {
            member.name: file.read()
            for member in archive
            if member.name.endswith(".sgm") and (file := archive.extractfile(member))
        }
    return [files[name] for name in sorted(files)]


def stories(sgml: str) -> Iterator[dict[str, Any]]:
    for opening, story in re.findall(r"<REUTERS(.*?)>(.*?)</REUTERS>", sgml, re.DOTALL):
        attributes = dict(re.findall(r'(\w+)="(.*?)"', opening))
        if attributes["TOPICS"] != "YES" or attributes["LEWISSPLIT"] == "NOT-USED":
            continue
        # A few stories were never divided into title and body.
        body = element(story, "TEXT" if 'TYPE="UNPROC"' in story else "BODY")
        yield {
            "id": attributes["NEWID"],
            "date": date(element(story, "DATE")),
            "title": plain(element(story, "TITLE")),
            "text": plain(body),
            "labels": sorted(set(re.findall(r"<D>(.*?)</D>", element(story, "TOPICS")))),
            "split": attributes["LEWISSPLIT"].lower(),
        }


def element(story: str, tag: str) -> str:
    found = re.search(rf"<{tag}\b[^>]*>(.*?)</{tag}>", story, re.DOTALL)
    return found[1] if found else ""


def plain(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", html.unescape(text)).strip()


def date(text: str) -> str:
    moment = datetime.strptime(text.strip().partition(".")[0], "%d-%b-%Y %H:%M:%S").replace(tzinfo=UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%SZ}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source", type=Path, help="the archive, or a folder with its reut2-*.sgm files")
    parser.add_argument("stream", type=Path, help="the folder to write")
    arguments = parser.parse_args()
    try:
        items = [story for file in sgml_files(arguments.source) for story in stories(file.decode("latin-1"))]
    except (OSError, tarfile.TarError) as error:
        parser.error(f"cannot read {arguments.source}: {error}")
    if not items:
        parser.error(f"{arguments.source} holds no reut2-*.sgm files with stories")
    items.sort(key=lambda item: item["date"])
    arguments.stream.mkdir(parents=True, exist_ok=True)
    with gzip.open(arguments.stream / "items.jsonl.gz", "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(item) + "\n" for item in items)
    settings = {"backlog": BACKLOG, "interests": INTERESTS}
    (arguments.stream / "stream.json").write_text(json.dumps(settings, indent=2) + "\n")
    print(f"Wrote {len(items)} stories to {arguments.stream}.")


if __name__ == "__main__":
    main()
