"""Real packages, built and installed outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

from support.app import COMMAND, ROOT


def install(package, target):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", target]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)
    return os.environ | {"PYTHONPATH": str(target)}


def test_the_tutorial_shows_the_code_that_is_tested():
    page = (ROOT / "docs/tutorial/README.md").read_text()
    for name in ("filterd_board.py", "pyproject.toml"):
        assert (ROOT / "docs/tutorial" / name).read_text() in page


def test_the_tutorials_package_installs_passes_and_feeds_filterd(app, web, tmp_path):
    environment = install(ROOT / "docs/tutorial", tmp_path / "site")
    (tests := tmp_path / "test_board.py").write_text((ROOT / "docs/tutorial/test_board.py").read_text())
    subprocess.run([sys.executable, "-m", "pytest", "-q", tests], env=environment, cwd=tmp_path, check=True)
    for number, more in ((1, True), (2, False)):
        post = {
            "id": number,
            "subject": f"Post {number}",
            "body": "<p>Hi</p>",
            "created": "2026-01-05T09:00:00Z",
        }
        web.serve(f"/posts?after={number - 1}", json.dumps({"posts": [post], "more": more}).encode())
    (app.home / "token").write_text("secret")
    app.configure(sources={"board": {"type": "board", "url": web.url(""), "token_file": "token"}})
    subprocess.run([COMMAND, "--home", app.home, "run", "--once"], env=environment, check=True)
    assert [(item["title"], item["text"]) for item in app.items()] == [("Post 2", "Hi"), ("Post 1", "Hi")]


def test_a_new_plugin_installs(app, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app("plugin", "new", "my-notes")
    assert "in the way" in app("plugin", "new", "my-notes", status=2).err
    environment = install(tmp_path / "filterd-my-notes", tmp_path / "site")
    Path("notes.txt").write_text("First line\n")
    call = [COMMAND, "--home", app.home, "plugin", "try", "my-notes", "-o", "path=notes.txt"]
    assert "First line" in subprocess.run(call, env=environment, capture_output=True, text=True).stdout


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info" not in name}
    assert packed == {
        str(path.relative_to(package.parent))
        for package in (ROOT / "filterd", ROOT / "plugins/filterd_plugins")
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
