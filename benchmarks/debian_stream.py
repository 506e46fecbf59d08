"""Make a stream in German, French or Japanese from Debian's translated package descriptions.

    python benchmarks/debian_stream.py Packages Translation-de de/

Both files come unpacked from a Debian mirror's dists/bookworm/main. A package's label is the section that
its maintainers chose. Of the packages built from one source only one is kept, as they share their text.
"""

import argparse
import email
import json
import random
from collections.abc import Iterator
from email.message import Message
from pathlib import Path

BACKLOG, SIZE = 1000, 7000
LANGUAGES = "de", "fr", "ja"
DESCRIPTIONS = {
    "games": ("Spiele", "jeux", "ゲーム"),
    "sound": ("Audio und Musik", "audio et musique", "オーディオと音楽"),
    "mail": ("E-Mail", "courriel", "メール"),
    "fonts": ("Schriften", "polices de caractères", "フォント"),
    "graphics": ("Bilder und Grafik", "images et graphisme", "画像とグラフィックス"),
    "net": ("Netzwerk", "réseau", "ネットワーク"),
    "editors": ("Texteditor", "éditeur de texte", "テキストエディタ"),
    "math": ("Mathematik", "mathématiques", "数学"),
    "video": ("Video", "vidéo", "ビデオ"),
    "doc": ("Dokumentation", "documentation", "ドキュメント"),
}


def paragraphs(path: Path) -> Iterator[Message]:
    return map(email.message_from_string, path.read_text("utf-8").strip().split("\n\n"))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("packages", "translation", "stream"):
        options.add_argument(name, type=Path)
    arguments = options.parse_args()
    language = arguments.translation.name.rpartition("-")[2]
    texts = {
        each["Description-md5"]: each[f"Description-{language}"] for each in paragraphs(arguments.translation)
    }
    packages = [each for each in paragraphs(arguments.packages) if each["Description-md5"] in texts]
    random.Random(0).shuffle(packages)
    by_source = {each.get("Source", each["Package"]).split()[0]: each for each in packages}
    chosen = random.Random(0).sample(list(by_source.values()), min(SIZE, len(by_source)))
    arguments.stream.mkdir()
    with (arguments.stream / "items.jsonl").open("w") as file:
        for package in chosen:
            title, _, text = texts[package["Description-md5"]].partition("\n")
            item = {"id": package["Package"], "title": title, "text": text, "labels": [package["Section"]]}
            print(json.dumps(item), file=file)
    interests = {label: each[LANGUAGES.index(language)] for label, each in DESCRIPTIONS.items()}
    (arguments.stream / "stream.json").write_text(json.dumps({"backlog": BACKLOG, "interests": interests}))
    print(f"{len(chosen)} items")


if __name__ == "__main__":
    main()
