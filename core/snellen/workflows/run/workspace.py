"""The folder of a run's working files, which outlives a run that is cut short."""

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from snellen.contracts.errors import UsageError
from snellen.contracts.results import Provenance
from snellen.contracts.serialisation import plain, structure
from snellen.contracts.system import command_lines
from snellen.engine.store import Artefacts, Journal
from snellen.report.ownership import is_plain_file, numbered, remove_if_empty, write_whole
from snellen.workflows.run.folders import writing_to

STORE = ".run"
_PROVENANCE, _MARK = "provenance.json", "made-by-snellen"
_ARTEFACT = re.compile(r"[0-9a-f]{64}(\.\d+)?")


def save_provenance(store: Path, provenance: Provenance) -> None:
    write_whole(store / _PROVENANCE, json.dumps(plain(provenance)).encode())


def earlier_provenance(store: Path | None) -> Provenance | None:
    """What the stopped run in ``store`` had begun, if anything."""
    if store is None or not (store / _PROVENANCE).exists():
        return None
    try:
        return structure(json.loads((store / _PROVENANCE).read_bytes()), Provenance)
    except ValueError as error:
        raise UsageError(f"{store} is damaged, so the run cannot be resumed: {error}") from None


def find_store(folder: Path) -> Path | None:
    """The working files of the unfinished run in ``folder``. An editor's ``.run`` is not that."""
    return next(filter(_is_store, sorted(folder.glob(f"{STORE}*"))), None)


def is_unfinished(folder: Path) -> bool:
    """Whether ``folder`` holds the finished jobs of a run that has not ended."""
    return bool((store := find_store(folder)) and is_plain_file(Journal.file(store)))


def _is_store(path: Path) -> bool:
    if path.is_symlink() or not re.fullmatch(rf"{re.escape(STORE)}(-\d+)?", path.name):
        return False
    with contextlib.suppress(UsageError, OSError):  # 0.3.0 left no mark, but it did name itself
        return is_plain_file(path / _MARK) or "snellen" in (earlier_provenance(path) or Provenance()).versions
    return False


def _discard(store: Path) -> None:
    """Remove what a run put in ``store``. The journal goes first, as without it nothing is resumed."""
    artefacts = Artefacts(store).folder
    kept = [] if artefacts.is_symlink() else [p for p in artefacts.glob("*") if _ARTEFACT.fullmatch(p.name)]
    for path in (Journal.file(store), *kept, store / _PROVENANCE, store / _MARK):
        if is_plain_file(path):
            path.unlink()
    remove_if_empty([artefacts, store])


@contextlib.contextmanager
def workspace(
    folder: Path | None, overwrite: bool, resume: bool, keep: Callable[[], bool] = lambda: False
) -> Iterator[Path]:
    """A place for the working files, in ``folder`` if there is one. The caller holds that folder's lock.

    They are removed when the run ends well, unless ``keep`` then says otherwise.
    """
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="snellen-") as temporary:
            yield Path(temporary)
        return
    store = find_store(folder)
    if not (store and resume and (store / _PROVENANCE).exists()):
        if store and not overwrite and Journal.file(store).exists():
            raise UsageError(
                f"{folder} holds an unfinished run. Add --resume to continue it, or --overwrite."
            )
        with writing_to(folder):
            if store:
                _discard(store)
            store = next(path for path in numbered(folder / STORE) if not os.path.lexists(path))
            store.mkdir(mode=0o700)  # the working files hold parts of the data, and its names
            (store / _MARK).touch()
    try:
        yield store
    except (UsageError, KeyboardInterrupt) as error:
        if not Journal.file(store).exists():  # nothing was done, so nothing is left behind
            _discard(store)
        elif isinstance(error, KeyboardInterrupt):
            error.add_note(
                f"The finished jobs are kept in {folder}. To go on, repeat the command with --resume. "
                f"For their datasheet: snellen report {command_lines.quote(str(folder))}"
            )
        raise
    if not keep():
        _discard(store)
