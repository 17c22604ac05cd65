"""A run's working files: artefacts, and the journal of observations."""

import hashlib
import json
import os
import pickle
from pathlib import Path
from typing import Any

import attrs
import cloudpickle

from snellen.engine.messages import Outcome


class Artefacts:
    """Objects kept between the jobs of one run. Only workers read them."""

    def __init__(self, store: Path) -> None:
        self._folder = store / "artefacts"

    def _path(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self._path(key).exists()

    def put(self, key: str, value: Any) -> None:
        self._folder.mkdir(exist_ok=True)
        partial = self._path(key).with_suffix(f".{os.getpid()}")
        with partial.open("wb") as file:
            cloudpickle.dump(value, file)
        partial.replace(self._path(key))

    def get(self, key: str) -> Any:
        if key not in self:
            raise KeyError(f"no job has kept an artefact {key!r}")
        with self._path(key).open("rb") as file:
            return pickle.load(file)


class Journal:
    """A line of JSON for each job, written as its outcome arrives."""

    def __init__(self, store: Path) -> None:
        self._path = store / "journal.jsonl"

    def write(self, algorithm: str, study: str, key: str, outcome: Outcome) -> None:
        line = {"algorithm": algorithm, "study": study, "job": key, "outcome": attrs.asdict(outcome)}
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
