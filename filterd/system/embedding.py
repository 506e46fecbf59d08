"""Sentence embeddings from an ONNX model, computed on this machine."""

import logging
import mmap
import os
import re
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

from filterd.api import FilterdError, Item
from filterd.kit.extras import require_extra
from filterd.system.plugin_loader import describe
from filterd.text.languages import ENGLISH_FUNCTION_WORDS

_NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
# How ONNX's protobuf names a file of weights: the key "location", and a value after its length.
_WEIGHTS_FILE = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
_MOST_TOKENS = 60
_MOST_CHARACTERS = 1500
_WORD = regex.compile(r"\d*\p{L}[\p{L}\p{M}\d]*")


class Embedder:
    """Safe to share between threads."""

    def __init__(self, model: str, folder: Path, cache: Path | None = None) -> None:
        """`model` is a path from `folder` or, failing that, a name on Hugging Face."""
        require_extra("semantic", "huggingface_hub", "onnxruntime", "tokenizers")
        # Its official builds report to Microsoft, and the API's switch comes too late for the first event.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            network, vocabulary = _files(model, folder, cache)
            tokenizer = Tokenizer.from_file(str(vocabulary))
            tokenizer.truncation, tokenizer.padding = Truncation(_MOST_TOKENS), None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.embed(Item(id="", text="trial"))
        except Exception as error:
            raise FilterdError(f"The model {model} cannot be loaded. {describe(error)[:300]}") from None

    def embed(self, item: Item) -> NDArray[np.int8]:
        """One at a time: in a batch, a quantised model's result would depend on the other items."""
        tokens = self._tokenizer.encode(_telling_words(f"{item.title} {item.text[:_MOST_CHARACTERS]}"))
        given = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {name: np.array([given[name]], np.int64) for name in self._inputs}
        vector = np.atleast_2d(self._session.run(None, inputs)[0][0]).mean(axis=0)
        return np.asarray(np.round(127 * vector / np.abs(vector).max()), np.int8)


def _telling_words(text: str) -> str:
    """Without figures, punctuation and function words, half the tokens carry nearly as much of the topic."""
    return " ".join(word for word in _WORD.findall(text) if word.lower() not in ENGLISH_FUNCTION_WORDS)


def _files(model: str, folder: Path, cache: Path | None) -> tuple[Path, Path]:
    if (local := folder / Path(model).expanduser()).is_dir():
        found = [local / name for name in _NETWORKS if (local / name).exists()]
    elif model.startswith(("/", "~", ".")):
        raise FilterdError("There is no such folder.")
    else:
        return _downloaded(model, cache)
    if not found:
        raise FilterdError(f"The folder has none of {', '.join(_NETWORKS)}.")
    return found[0], local / "tokenizer.json"


def _downloaded(model: str, cache: Path | None) -> tuple[Path, Path]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if cache:
        # The downloader has a cache of its own, by default under ~/.cache, where the system unit cannot write.
        os.environ.setdefault("HF_XET_CACHE", str(cache / "xet"))
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)

    def fetch(name: str, revision: str | None = None) -> Path:
        # Asking the hub again could swap the weights under the embeddings already stored.
        cached = try_to_load_from_cache(model, name, cache, revision)
        return Path(
            cached
            if isinstance(cached, str)
            else hf_hub_download(model, name, cache_dir=cache, revision=revision)
        )

    kept = [name for name in _NETWORKS if isinstance(try_to_load_from_cache(model, name, cache), str)]
    for name in kept or _NETWORKS:
        try:
            network = fetch(name)
            # The cache names a model's folder after its revision.
            revision = network.parents[name.count("/")].name
            for weights in _weights_files(network):
                fetch(str(Path(name).with_name(weights)), revision)
            return network, fetch("tokenizer.json")
        except errors.LocalEntryNotFoundError:
            raise FilterdError("Hugging Face did not hand it over. Check the name and the network.") from None
        except errors.EntryNotFoundError:
            continue
    raise FilterdError(f"It lacks tokenizer.json, a file of weights, or all of {', '.join(_NETWORKS)}.")


def _weights_files(network: Path) -> set[str]:
    """A network of over 2 GB, and many a smaller one, keeps its weights in files beside it."""
    with network.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        spans = [(found.end(), found[1][0]) for found in _WEIGHTS_FILE.finditer(data)]
        return {Path(data[start : start + length].decode()).name for start, length in spans}
