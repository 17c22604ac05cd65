"""The folder of a run's working files, which outlives a run that is cut short."""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from snellen.contracts.errors import UsageError
from snellen.contracts.results import Provenance
from snellen.contracts.serialisation import plain, structure
from snellen.engine.store import Journal
from snellen.report.files import write_whole
from snellen.workflows.datasheet import refuse_to_overwrite
from snellen.workflows.folders import writing_to

STORE = ".run"
_PROVENANCE, _OWNER = "provenance.json", "owner"


def save_provenance(store: Path, provenance: Provenance) -> None:
    write_whole(store / _PROVENANCE, json.dumps(plain(provenance)))


def earlier_provenance(store: Path) -> Provenance | None:
    """What the stopped run in ``store`` had begun, if anything."""
    if not (store / _PROVENANCE).exists():
        return None
    try:
        return structure(json.loads((store / _PROVENANCE).read_bytes()), Provenance)
    except ValueError as error:
        raise UsageError(f"{store} is damaged, so the run cannot be resumed: {error}") from None


def _discard(store: Path) -> None:
    """Remove ``store`` in one step, as half of one must never be resumed."""
    rubbish = store.with_name(f"{STORE}-discarded")
    shutil.rmtree(rubbish, ignore_errors=True)
    if store.exists():
        store.rename(rubbish)
        shutil.rmtree(rubbish, ignore_errors=True)


def _refuse_if_running(store: Path) -> None:
    try:
        pid, started = json.loads((store / _OWNER).read_bytes())
        owner = psutil.Process(pid)
        running = (
            pid != os.getpid() and owner.create_time() == started and owner.status() != psutil.STATUS_ZOMBIE
        )
    except (OSError, ValueError, psutil.Error):
        return
    if running:
        raise UsageError(f"Another run (process {pid}) is writing to {store.parent}.")


@contextlib.contextmanager
def workspace(folder: Path | None, overwrite: bool, resume: bool) -> Iterator[Path]:
    if folder is None:
        with tempfile.TemporaryDirectory(prefix="snellen-") as temporary:
            yield Path(temporary)
        return
    with writing_to(folder):
        store, created = folder / STORE, [path for path in (folder, *folder.parents) if not path.exists()]
    _refuse_if_running(store)
    continued = resume and (store / _PROVENANCE).exists()
    refuse_to_overwrite(folder, overwrite or continued)
    if not (continued or overwrite) and Journal.file(store).exists():
        raise UsageError(f"{folder} holds an unfinished run. Add --resume to continue it, or --overwrite.")
    with writing_to(folder):
        if not continued:
            _discard(store)
        store.mkdir(parents=True, exist_ok=True)
        write_whole(store / _OWNER, json.dumps([os.getpid(), psutil.Process().create_time()]))
    try:
        yield store
    except (UsageError, KeyboardInterrupt) as error:
        if not Journal.file(store).exists():  # nothing was done, so nothing is left behind
            _discard(store)
            with contextlib.suppress(OSError):
                for path in created:
                    path.rmdir()
        elif isinstance(error, KeyboardInterrupt):
            error.add_note(
                f"The finished jobs are kept in {folder}. To go on, repeat the command with --resume."
            )
        raise
    finally:
        (store / _OWNER).unlink(missing_ok=True)
    _discard(store)
