"""A run's working files: artefacts, and the journal of observations.

On resuming, a half-written line is dropped, and an artefact counts only once its job is in the journal. A job
in which a worker died is tried again, as whatever stopped the run may have killed it.
"""

import hashlib
import json
import os
import pickle
import pickletools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import attrs
import cloudpickle

from snellen.contracts.errors import UsageError
from snellen.contracts.serialisation import structure
from snellen.engine.cluster.remote_files import located
from snellen.engine.messages import Outcome


class StoreError(UsageError):
    """The run's working files cannot be written, which is no fault of the algorithm's."""

    def __init__(self, error: OSError) -> None:
        super().__init__(f"Cannot write the run's working files: {error}. Mend that, then add --resume.")


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """A path is found again on whichever machine reads it."""
        return (located, (str(value),)) if isinstance(value, Path) else super().reducer_override(value)


class Artefacts:
    """Objects kept between the jobs of one run. Only workers read them. ``kept`` lists those put here."""

    def __init__(self, store: Path) -> None:
        self.folder = store / "artefacts"
        self.kept: list[str] = []

    def path(self, key: str) -> Path:
        return self.folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()

    def put(self, key: str, value: Any) -> None:
        partial = self.path(key).with_suffix(f".{os.getpid()}")
        try:
            self.folder.mkdir(exist_ok=True)
            with partial.open("wb") as file:
                _Pickler(file, pickle.HIGHEST_PROTOCOL).dump(value)
            partial.replace(self.path(key))
        except OSError as error:
            partial.unlink(missing_ok=True)
            raise StoreError(error) from None
        self.kept.append(key)

    def get(self, key: str, reader: Callable[[IO[bytes]], pickle.Unpickler] = pickle.Unpickler) -> Any:
        if not self.path(key).exists():
            raise KeyError(f"no job has kept an artefact {key!r}")
        with self.path(key).open("rb") as file:
            return reader(file).load()

    def texts(self, key: str) -> Iterator[str]:
        """The texts in an artefact. None of its code runs, so the main process may ask for these."""
        with self.path(key).open("rb") as file:
            yield from (value for _, value, _ in pickletools.genops(file) if isinstance(value, str))


class Journal:
    """A line of JSON for each job, written as its outcome arrives, from which a run can be resumed.

    Args:
        mask: Takes the secrets out of an algorithm's name and its faults.
        retries: Whether a job in which a worker died is forgotten, and so tried again.

    Attributes:
        artefacts: The keys kept by the jobs taken so far. An artefact whose job was cut short is not one.
    """

    def __init__(self, store: Path, mask: Callable[[str], str] = str, retries: bool = True) -> None:
        self.path, self._mask, self._retries = self.file(store), mask, retries
        self.artefacts: set[str] = set()
        self._earlier: dict[tuple[str, ...], Outcome] = {}
        self._by_key: dict[tuple[str, str], Outcome] = {}
        if self.path.exists():
            self._read()

    @staticmethod
    def file(store: Path) -> Path:
        return store / "journal.jsonl"

    def _read(self) -> None:
        whole = 0
        with self.path.open("r+b") as file:
            for line in file:
                try:
                    *name, content = json.loads(line if line.endswith(b"\n") else b"")
                    outcome = structure(content, Outcome)
                except (ValueError, TypeError):
                    break
                whole += len(line)
                # Whatever stopped the run may have killed this worker first, so such a job is tried again.
                if not self._retries or all(fault.kind in ("error", "contract") for fault in outcome.faults):
                    self._earlier[tuple(name)] = self._by_key[name[0], name[-1]] = outcome
            file.truncate(whole)

    def recall(self, algorithm: str, study: str, key: str, shared: bool = False) -> Outcome | None:
        """The outcome that this job had before the run was stopped: if it is ``shared``, in any study."""
        name = self._mask(algorithm)
        outcome = self._by_key.get((name, key)) if shared else self._earlier.get((name, study, key))
        self.artefacts.update(outcome.kept if outcome else ())
        return outcome

    def write(self, algorithm: str, study: str, key: str, outcome: Outcome) -> None:
        self.artefacts.update(outcome.kept)
        mask = self._mask
        faults = [
            attrs.evolve(f, message=mask(f.message), traceback=mask(f.traceback)) for f in outcome.faults
        ]
        line = json.dumps([mask(algorithm), study, key, attrs.asdict(attrs.evolve(outcome, faults=faults))])
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                file.write(line + "\n")
        except OSError as error:
            raise StoreError(error) from None
