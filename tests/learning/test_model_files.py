"""A model is downloaded with the files that hold its weights."""

import hashlib
import json
import os
import struct
import subprocess
import sys

import pytest

pytest.importorskip("huggingface_hub")

REVISION = "a" * 40
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "peat": 1}, "unk_token": "?"},
}


def message(*fields):
    """Protobuf, for small numbers and parts of under 16 KB."""
    written = b""
    for number, value in fields:
        if isinstance(value, int):
            written += bytes([number << 3, value])
        else:
            value = value.encode() if isinstance(value, str) else value
            size = [len(value)] if len(value) < 128 else [len(value) & 127 | 128, len(value) >> 7]
            written += bytes([number << 3 | 2, *size]) + value
    return written


def network(weights_file):
    """It looks each token up in a table of two by two floats."""
    table = message(
        (1, 2), (1, 2), (2, 1), (8, "table"), (13, message((1, "location"), (2, weights_file))), (14, 1)
    )
    node = message((1, "table"), (1, "input_ids"), (2, "vectors"), (4, "Gather"))
    given, result = (
        message((1, name), (2, message((1, message((1, kind))))))
        for name, kind in (("input_ids", 7), ("vectors", 1))
    )
    graph = message((1, node), (2, "lookup"), (5, table), (11, given), (12, result))
    return message((1, 8), (7, graph), (8, message((2, 13))))


def test_weights_in_a_second_file_are_fetched_once(web, tmp_path, monkeypatch):
    files = {
        "onnx/model.onnx": network("model.onnx_data"),
        "onnx/model.onnx_data": struct.pack("<4f", 1, 1, 0, -1),
        "tokenizer.json": json.dumps(TOKENIZER).encode(),
    }
    commit = {"X-Repo-Commit": REVISION}
    handler = web._server.RequestHandlerClass
    monkeypatch.setattr(handler, "do_HEAD", handler.do_GET, raising=False)
    for revision in ("main", REVISION):
        folder = f"/moor/model/resolve/{revision}"
        web.serve(
            f"{folder}/onnx/model_quantized.onnx", (404, commit | {"X-Error-Code": "EntryNotFound"}, b"")
        )
        for name, body in files.items():
            web.serve(f"{folder}/{name}", (200, commit | {"ETag": hashlib.sha256(body).hexdigest()}, body))
    program = (
        "import sys; from pathlib import Path; from filterd.api import Item\n"
        "from filterd.system.embedding import Embedder\n"
        "print(Embedder('moor/model', Path(), Path('cache')).embed(Item(id='', text='peat')).tolist())"
    )
    environment = os.environ | {"HF_ENDPOINT": web.url(""), "HF_HUB_OFFLINE": "0", "no_proxy": "127.0.0.1"}
    for is_first in (True, False):
        web.requests.clear()
        printed = subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=tmp_path)
        assert (json.loads(printed), bool(web.requests)) == ([0, -127], is_first)
