"""What runs on a Dask worker: the same guarded processes as at home, beside copies of the user's files."""

import asyncio
import contextlib
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from snellen.contracts.errors import UsageError
from snellen.engine.cluster import remote_files
from snellen.engine.store import Artefacts
from snellen.engine.workers.limits import Limits, limits_for
from snellen.engine.workers.worker_process import TaskFailed, WorkerProcess

_ABANDONED_SECONDS = 6 * 3600  # a client that was killed cannot say goodbye


@frozen
class Session:
    """One run's identity on the workers, and the client's folder and limits."""

    name: str
    cwd: str
    timeout: float
    memory: float | None
    sharing: dict[str, int] = attrs.field(factory=dict)  # by worker: the threads on its machine


@frozen
class Lacking:
    """The answer of a worker that must first be given the run's files, or these artefacts."""

    address: str
    artefacts: list[str]


class _Site:
    """A session's folder and processes on this worker."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="snellen-"))
        self.algorithm: str | None = None  # the one that has been checked here
        self.processes: list[WorkerProcess] = []
        self.idle: list[WorkerProcess] = []
        self.used = time.monotonic()
        (self.folder / "artefacts").mkdir()

    def close_processes(self) -> None:
        for process in self.processes:
            process.close()
        self.processes, self.idle, self.algorithm = [], [], None

    @contextlib.contextmanager
    def process(self, session: Session, limits: Limits) -> Iterator[WorkerProcess]:
        with _lock:
            if not self.idle:
                files = self.folder / "files"
                cwd = remote_files.within(files, session.cwd)
                cwd.mkdir(parents=True, exist_ok=True)
                home = {remote_files.VARIABLE: str(files)}
                self.processes.append(
                    WorkerProcess(self.folder / str(len(self.processes)), limits, cwd, home)
                )
                self.idle.append(self.processes[-1])
            process, idle, self.used = self.idle.pop(), self.idle, time.monotonic()
        try:
            yield process
        finally:
            idle.append(process)


_sites: dict[str, _Site] = {}
_lock = threading.RLock()


def _site(name: str) -> _Site:
    with _lock:
        if name not in _sites:
            for old in [
                old for old, site in _sites.items() if time.monotonic() - site.used > _ABANDONED_SECONDS
            ]:
                close(old)
            _sites[name] = _Site()
        return _sites[name]


def close(name: str) -> None:
    with _lock:
        if site := _sites.pop(name, None):
            site.close_processes()
            shutil.rmtree(site.folder, ignore_errors=True)


def lacking_files(name: str, files: dict[str, tuple[int, int]], shared: list[str]) -> list[str]:
    """Which of ``files``, given with size and time, must be sent. ``shared`` ones on a shared disk are linked."""
    lacking, linkable = [], set(shared)
    for path, identity in files.items():
        copy = remote_files.within(_site(name).folder / "files", path)
        if copy.exists():
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):
            if path in linkable and ((status := Path(path).stat()).st_size, status.st_mtime_ns) == tuple(
                identity
            ):
                copy.symlink_to(path)
                continue
        lacking.append(path)
    return lacking


def receive(name: str, pieces: list[tuple[str, int, bytes, bool]]) -> None:
    """Write (path, offset, bytes, whether it is the last piece). A bare name is an artefact's."""
    folder = _site(name).folder
    for path, offset, data, last in pieces:
        target = (
            remote_files.within(folder / "files", path)
            if Path(path).is_absolute()
            else folder / "artefacts" / path
        )
        partial = target.with_name(f".{target.name}.partial")
        with partial.open("ab" if offset else "wb") as file:
            file.write(data)
        if last:
            partial.replace(target)


def _ask(session: Session, worker: Any, task: str, *arguments: Any) -> Any:
    """A process's answer, or its exception as a value, so that Dask does not log it as its own."""
    threads = session.sharing.get(worker.address) or max([worker.state.nthreads, *session.sharing.values()])
    with _site(session.name).process(
        session, limits_for(session.timeout, session.memory, threads)
    ) as process:
        try:
            return process.ask(task, *arguments)
        except (TaskFailed, UsageError) as error:
            return error


async def inspect(
    session: Session, algorithm: str, expected: dict[str, str], *arguments: Any, dask_worker: Any
) -> Any:
    """Build the algorithm in fresh processes, and return the digests of its code and of the studies'."""
    site = _site(session.name)
    site.close_processes()
    digests = await asyncio.to_thread(_ask, session, dask_worker, "digests", *arguments)
    site.algorithm = algorithm if digests == expected else None
    return digests


async def versions(session: Session, *, dask_worker: Any) -> Any:
    """The versions in the process that has just built the algorithm."""
    return await asyncio.to_thread(_ask, session, dask_worker, "versions")


def run(session: Session, assignment: Any, study: Any, job: Any, fatal: Any) -> Any:
    """One job's outcome with the artefacts that it kept, as files' names and bytes."""
    import distributed

    worker, site = distributed.get_worker(), _sites.get(session.name)
    if site is None or site.algorithm != assignment.subject.name:
        return Lacking(worker.address, [])
    artefacts = Artefacts(site.folder)
    if absent := [
        key for key in (assignment.data_key, *job.needs) if key and not artefacts.path(key).exists()
    ]:
        return Lacking(worker.address, absent)
    here = attrs.evolve(assignment, store=site.folder)
    outcome = _ask(session, worker, "run", here, study, job, fatal)
    return outcome, {key: artefacts.path(key).read_bytes() for key in getattr(outcome, "kept", ())}
