"""How close each passage is in meaning to a query. Vectors are kept by content, so each is made once."""

import functools
import importlib.util
import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs

from memorybank.bank.cache import content_key
from memorybank.bank.files import read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.search.index import with_database
from memorybank.words.patterns import regex

# Find the user's embedding model, and run it with ONNX Runtime. No repository has a say in which it is.

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_NEEDED = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MOST_TOKENS = 256
_LEAST_FLUENCY, _JOINED_WHEN_FLUENT = 0.15, 0.6
_CHOOSE = (
    "--model takes a hub name, or a folder that begins with ./, ~ or /, with ONNX weights and a tokenizer."
)


def _configured() -> str:
    import tomllib

    path = platformdirs.user_config_path("memorybank", appauthor=False) / "config.toml"
    try:
        name = tomllib.loads(read_text(path).text).get("embedding_model", DEFAULT_MODEL)
    except tomllib.TOMLDecodeError as error:
        raise MbError(f"{path} is not valid TOML: {error}.", "Mend the file.") from None
    if not isinstance(name, str):
        raise MbError(f"{path}: 'embedding_model' must be text.", "Mend the file.")
    return str(path.parent / name) if name.startswith(".") else name


def _from_hub(name: str, files: Sequence[str]) -> Path:
    """The first of the files that the model has. One that was downloaded before needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    for file in files:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
    for file in files:
        try:
            return Path(hf_hub_download(name, file))
        except LocalEntryNotFoundError:
            raise OSError("it is not downloaded, and the hub cannot be reached") from None
        except EntryNotFoundError:
            continue
    raise OSError(f"it has no {files[-1]}")


def _locate(name: str, files: Sequence[str]) -> Path:
    # A hub name is never tried as a folder, or a clone could bring a model of that name along.
    if not (name.startswith((".", "~")) or os.path.isabs(name)):
        return _from_hub(name, files)
    for file in files:
        if (path := Path(name).expanduser() / file).is_file():
            return path.absolute()
    raise OSError(f"it has no {files[-1]}")


class Embedder:
    """Every failure is an MbError: these libraries raise many types, and some just `Exception`."""

    def __init__(self, name: str | None = None) -> None:
        if missing := [module for module in _NEEDED if not importlib.util.find_spec(module)]:
            raise MbError(
                f"--semantic needs {missing[0]}.", "In mb's checkout, run: pip install '.[semantic]'"
            )
        self.name = name or os.environ.get("MB_EMBEDDING_MODEL") or _configured()
        try:
            self._files = _locate(self.name, [_TOKENIZER]), _locate(self.name, _WEIGHTS)
            stamps = (f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in self._files)
            self.key = content_key(*stamps)
        except Exception as error:
            raise self._failure(error) from None

    def _failure(self, error: Exception) -> MbError:
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        return MbError(f"The model {self.name} cannot be used: {cause}.", _CHOOSE)

    @functools.cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        settings = json.loads(self._files[0].read_bytes()) | {"padding": None, "truncation": None}
        tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
        # From version 1 of the library, only a compiled tokenizer encodes.
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer

    @functools.cached_property
    def _session(self) -> Any:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        settings = onnxruntime.SessionOptions()
        settings.log_severity_level = 4
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(str(self._files[1]), settings, providers=["CPUExecutionProvider"])

    def fluency(self, text: str) -> float:
        """How well the model reads the text, up to 1. It spells an unknown language letter by letter."""
        words = re.findall(r"[^\W\d_]+", text)
        tokens = len(self._tokenizer.encode(" ".join(words)).ids) - len(self._tokenizer.encode("").ids)
        joined = 1 - tokens / max(1, sum(map(len, words)))
        return min(1.0, max(_LEAST_FLUENCY, joined / _JOINED_WHEN_FLUENT))

    def embed(self, text: str) -> bytes:
        """A vector of length 1, as 16-bit floats. Texts go one by one, so that none affects another's."""
        try:
            import numpy

            ids = list(self._tokenizer.encode(text).ids)
            del ids[_MOST_TOKENS - 1 : -1]
            tokens = numpy.array([ids], dtype=numpy.int64)
            known = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
            inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
            output = self._session.run(None, inputs)[0][0]
            vector = output.mean(axis=0) if output.ndim == 2 else output
            return bytes((vector / (numpy.linalg.norm(vector) or 1)).astype(numpy.float16).tobytes())
        except Exception as error:
            raise self._failure(error) from None


# How close each passage is in meaning to a query. Vectors are kept by content, so each is made once.

_FORMAT = "1"
_MARKUP = regex(r"[*`#|>]|\[[ xX]\]|^\s*[-+] ")
"""Emphasis, heading and table marks, a task's box and a bullet."""
_SAVED_TOGETHER = 100


def _plain(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", text).split())


def _change(database: sqlite3.Connection, statement: str, rows: Iterable[tuple[object, ...]]) -> None:
    database.execute("BEGIN IMMEDIATE")
    database.executemany(statement, rows)
    database.execute("COMMIT")


def _vectors(
    database: sqlite3.Connection,
    texts: Mapping[str, str],
    embedder: Embedder,
    size: int,
    progress: Callable[[int, int], None],
) -> list[bytes]:
    """The vector of each text, in order. `texts` are by their keys, and a sound vector has `size` bytes."""
    database.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
    sound = "SELECT key, vector FROM vectors WHERE typeof(vector) = 'blob' AND length(vector) = ?"
    known = dict(database.execute(sound, (size,)))
    new = [key for key in texts if key not in known]
    # A little at a time, so that an interrupted first run keeps its work.
    for start in range(0, len(new), _SAVED_TOGETHER):
        progress(start, len(new))
        made = {key: embedder.embed(_plain(texts[key])) for key in new[start : start + _SAVED_TOGETHER]}
        _change(database, "INSERT OR REPLACE INTO vectors VALUES (?, ?)", made.items())
        known |= made
    if gone := known.keys() - texts.keys():
        _change(database, "DELETE FROM vectors WHERE key = ?", [(key,) for key in gone])
    return [known[key] for key in texts]


def likeness_to(
    query: str,
    texts: Iterable[str],
    embedder: Embedder,
    workspace: Workspace,
    progress: Callable[[int, int], None],
) -> dict[str, float]:
    """From 0 for a text no closer than the average to at most 1 for the closest."""
    import numpy

    asked = embedder.embed(query)
    by_key = {content_key(text): text for text in texts}

    def work(database: sqlite3.Connection) -> list[bytes]:
        return _vectors(database, by_key, embedder, len(asked), progress)

    vectors = with_database(workspace, "vectors", _FORMAT + embedder.key, work)
    target = numpy.frombuffer(asked, numpy.float16).astype(numpy.float32)
    matrix = numpy.frombuffer(b"".join(vectors), numpy.float16).reshape(-1, len(target))
    cosines = numpy.nan_to_num(matrix @ target)
    average = cosines.sum() / (len(cosines) + 1)  # as if with one unrelated text, so that a lone one counts
    above_average = (cosines - average).clip(min=0)
    scaled = above_average * embedder.fluency(query) / (above_average.max(initial=0) or 1)
    return dict(zip(by_key.values(), scaled.tolist(), strict=True))
