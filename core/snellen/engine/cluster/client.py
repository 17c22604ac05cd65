"""Running jobs on a Dask cluster whose workers need share no disk with this machine.

Each worker is sent the files once, apart from data that it already sees at the same path, size and time.
"""

import contextlib
import functools
import json
import math
import os
import threading
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.hooks import Study
from snellen.engine.cluster import remote
from snellen.engine.messages import Assignment, Description, Fault
from snellen.engine.store import Artefacts, StoreError
from snellen.engine.workers.worker_process import OutOfTime, TaskFailed, WorkerProcess

_CONNECT_SECONDS = 10
_WORKERS_SECONDS = 300  # a batch system may take a while to start, or to replace, its workers
_PIECE = 16 << 20
_ATTEMPTS = 3  # each is several for Dask, which moves a task on when its worker is lost
_NO_CERTIFICATES = (
    "A tls:// address needs certificates. Name their files in DASK_DISTRIBUTED__COMM__TLS__CA_FILE, "
    "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY."
)


class Cluster:
    """One run's connection. Jobs run on the workers; planning and summarising stay on this machine."""

    def __init__(self, address: str, timeout: float, memory: float | None, data: Path | None) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        if address.endswith(".json"):
            address = _address_in(Path(address))
        try:
            if (
                address.startswith("tls://")
                and not distributed.Security().get_connection_args("client")["ssl_context"]
            ):
                raise UsageError(_NO_CERTIFICATES)
            self._client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise UsageError(f"No Dask scheduler answers at {address}: {error}") from None
        self._session = remote.Session(uuid.uuid4().hex, str(Path.cwd()), timeout, memory)
        self._data = list(_files_under(data.resolve())) if data else []
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._ready: set[str] = set()
        self._versions: dict[str, set[str]] = defaultdict(set)
        self._local_lock = threading.Lock()
        self._stopped = threading.Event()

    def close(self) -> None:
        self.stop()
        with contextlib.suppress(Exception):
            self._client.run(remote.close, self._session.name, on_error="ignore")
        self._client.close()

    @property
    def versions(self) -> dict[str, str]:
        """The workers' libraries. Where they differ, each version is listed."""
        return {library: ", ".join(sorted(found)) for library, found in self._versions.items()}

    def stop(self) -> None:
        """End every wait for a job."""
        self._stopped.set()

    def processes(
        self, assignment: Assignment, description: Description, studies: Sequence[Study], local: WorkerProcess
    ) -> list["Cluster"]:
        """Check that every worker has this algorithm and these studies. Returns a process for each thread."""
        self._assignment, self._description, self._local = assignment, description, local
        self._inspection = [assignment.spec, assignment.known, [study.target for study in studies]]
        self._digests = local.ask("digests", *self._inspection)
        self._ready.clear()
        self._stopped.clear()
        threads = self._await_workers()
        on_host = Counter(urlsplit(address).hostname for address in Counter(threads).elements())
        sharing = {address: on_host[urlsplit(address).hostname] for address in threads}
        self._session = attrs.evolve(self._session, sharing=sharing)
        for address in threads:
            self._provide(remote.Lacking(address, []))
        return [self] * sum(threads.values())

    def _await_workers(self) -> dict[str, int]:
        for _ in range(_WORKERS_SECONDS):
            if threads := self._client.nthreads():
                return dict(threads)
            if self._stopped.wait(1):
                raise KeyboardInterrupt
        raise UsageError(f"The Dask scheduler has had no workers for {_WORKERS_SECONDS} s.")

    def ask(self, task: str, *arguments: Any, until: float = math.inf) -> Any:
        """As :meth:`WorkerProcess.ask`."""
        if task != "run":
            with self._local_lock:
                return self._local.ask(task, *arguments, until=until)
        while isinstance(answer := self._submit(arguments, until), remote.Lacking):
            self._provide(answer)
        outcome, kept = answer
        if isinstance(outcome, Exception):
            raise outcome
        artefacts = Artefacts(self._assignment.store)
        for key, content in kept.items():
            try:  # it counts only once the journal has its job, so it need not be written in one step
                artefacts.path(key).parent.mkdir(exist_ok=True)
                artefacts.path(key).write_bytes(content)
            except OSError as error:
                raise StoreError(error) from None
        return outcome

    def _submit(self, arguments: Sequence[Any], until: float) -> Any:
        import distributed

        for _ in range(_ATTEMPTS):
            future = self._client.submit(functools.partial(remote.run, self._session, *arguments), pure=False)
            try:
                while not self._stopped.is_set():
                    try:
                        return future.result(timeout=0.5)
                    except TimeoutError:
                        if time.monotonic() > until:
                            future.cancel()
                            raise OutOfTime from None
                        self._await_workers()
                future.cancel()
                raise KeyboardInterrupt
            except distributed.KilledWorker:
                continue
            except (OSError, CancelledError) as error:
                raise UsageError(f"The cluster was lost ({error}). Add --resume to go on.") from None
        raise TaskFailed(Fault("crash", "Every Dask worker that took this job was lost."))

    def _provide(self, lacking: remote.Lacking) -> None:
        """Give a worker what it lacks. If it is lost meanwhile, the job simply goes to another."""
        address, artefacts = lacking.address, Artefacts(self._assignment.store)
        for key in lacking.artefacts:
            if not artefacts.path(key).exists():
                raise TaskFailed(Fault("error", f"No job has kept an artefact {key!r}."))
        with self._locks[address]:
            try:
                if address not in self._ready:
                    self._set_up(address)
                self._send(
                    address, [(artefacts.path(key).name, artefacts.path(key)) for key in lacking.artefacts]
                )
            except UsageError:
                raise
            except Exception as error:
                self._stopped.wait(1)  # for the scheduler to notice a loss
                if address in self._client.nthreads():
                    raise UsageError(
                        f"The worker at {address} cannot run Snellen's jobs: {error!r}"
                    ) from None

    def _on(self, address: str, function: Any, *arguments: Any) -> Any:
        return self._client.run(function, *arguments, workers=[address])[address]

    def _set_up(self, address: str) -> None:
        session, name = self._session, self._assignment.subject.name
        files = {
            str(p): (p.stat().st_size, p.stat().st_mtime_ns) for p in (*self._description.files, *self._data)
        }
        lacking = self._on(address, remote.lacking_files, session.name, files, list(map(str, self._data)))
        self._send(address, [(path, Path(path)) for path in lacking])
        theirs = self._on(address, remote.inspect, session, name, self._digests, *self._inspection)
        if isinstance(theirs, Exception):
            raise UsageError(f"The worker at {address} cannot build {name} and its studies: {theirs}")
        if different := [part for part, digest in self._digests.items() if theirs.get(part) != digest]:
            raise UsageError(
                f"The worker at {address} has different code for {', '.join(different)}. Install there the "
                "version that is installed here."
            )
        for library, version in self._on(address, remote.versions, session).items():
            self._versions[library].add(version)
        self._ready.add(address)

    def _send(self, address: str, files: Iterable[tuple[str, Path]]) -> None:
        pieces, size = [], 0
        for name, path in files:
            length = path.stat().st_size
            with path.open("rb") as file:
                for offset in range(0, max(length, 1), _PIECE):
                    pieces.append((name, offset, file.read(_PIECE), offset + _PIECE >= length))
                    size += len(pieces[-1][2])
                    if size >= _PIECE:
                        self._on(address, remote.receive, self._session.name, pieces)
                        pieces, size = [], 0
        if pieces:
            self._on(address, remote.receive, self._session.name, pieces)


def _address_in(file: Path) -> str:
    """Dask's own client would wait for ever for a file that is not there."""
    try:
        return str(json.loads(file.read_bytes())["address"])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise UsageError(f"{file} is not the file of a running Dask scheduler: {error}") from None


def _files_under(path: Path) -> Iterator[Path]:
    """Every file of the data, but for hidden ones."""
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path, followlinks=True):
        here = Path(folder)
        folders[:] = [
            f for f in folders if f[0] != "." and not here.resolve().is_relative_to((here / f).resolve())
        ]
        yield from (here / name for name in names if name[0] != "." and (here / name).is_file())
