"""One worker process and its watchdog, so that a crash, hang or leak belongs to exactly one task."""

import contextlib
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Protocol

import psutil

from snellen.contracts.results import FailureKind
from snellen.contracts.system.leash import Leashed
from snellen.engine.messages import Fault, Outcome, Request, Served
from snellen.engine.workers.heartbeat import Beat, Heartbeat, Phase
from snellen.engine.workers.limits import Limits
from snellen.engine.workers.memory import held_together, resident

_POLL_SECONDS = 0.05
_CHILDREN_SECONDS = 1.0  # listing a process's children reads the whole process table
_PAGES_SECONDS = 0.25  # and telling what they share reads all their page tables
_LOG_TAIL = 4_000
_WINDOWS_FAULTS = 0xC0000000  # from which a status is an exception's code, such as an access violation's
_GONE = object()

_ENVIRONMENT = {
    # One thread a worker: the cores are shared between workers, and sums then round alike for any number.
    **dict.fromkeys(
        (
            "OMP_NUM_THREADS",
            "OPENBLAS_NUM_THREADS",
            "MKL_NUM_THREADS",
            "VECLIB_MAXIMUM_THREADS",
            "NUMEXPR_NUM_THREADS",
            "NUMBA_NUM_THREADS",
            "OPENCV_FOR_THREADS_NUM",
        ),
        "1",
    ),
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "utf-8",  # of its log
    # glibc otherwise returns each image buffer to the kernel, which can triple an algorithm's time.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(512 << 20),
}


class TaskFailed(Exception):
    """A task raised an exception or, if ``beat`` is given, killed its worker at that point."""

    def __init__(self, fault: Fault, beat: Beat | None = None) -> None:
        super().__init__(fault.message)
        self.fault, self.beat = fault, beat

    def __reduce__(self) -> tuple[Any, ...]:
        return TaskFailed, (self.fault, self.beat)


class OutOfTime(Exception):
    """A task was abandoned, as the run's budget had run out. That is nobody's failure."""


class Asker(Protocol):
    """A process, here or on a cluster."""

    def ask(self, task: str, *arguments: Any, until: float = math.inf) -> Any: ...


class WorkerProcess:
    """Runs one task at a time in a worker, which it replaces whenever it dies."""

    def __init__(
        self, files: Path, limits: Limits, cwd: Path | None = None, environment: dict[str, str] | None = None
    ) -> None:
        self._limits, self._cwd, self._environment = limits, cwd, _ENVIRONMENT | (environment or {})
        self._environment["SNELLEN_SCRATCH"] = str(
            files.parent
        )  # which is removed even if the worker is killed
        self._log, self._heartbeat_file = files.with_suffix(".log"), files.with_suffix(".heartbeat")
        self._heartbeat = Heartbeat(self._heartbeat_file)
        self._process: Leashed | None = None
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self._closed = False

    def start(self) -> subprocess.Popen[bytes]:
        """Start the worker, if none is running, without waiting for it."""
        with self._lock:
            if self._closed:
                raise KeyboardInterrupt
            if self._process is None:
                self._log.write_bytes(b"")
                with self._log.open("ab") as log:
                    self._process = Leashed(
                        [
                            sys.executable,
                            "-P",
                            "-u",
                            "-m",
                            "snellen.engine.workers.worker",
                            self._heartbeat_file,
                        ],
                        stdin=subprocess.PIPE,
                        stdout=subprocess.PIPE,
                        stderr=log,
                        env=os.environ | self._environment,
                        cwd=self._cwd,
                    )
                self._replies = queue.SimpleQueue()
                threading.Thread(
                    target=_read, args=(self._process.stdout, self._replies), daemon=True
                ).start()
                _send(self._process, [str(Path(entry).absolute()) for entry in sys.path])
            return self._process

    def ask(
        self,
        task: str,
        *arguments: Any,
        until: float = math.inf,
        watch: Callable[[Beat], None] = lambda beat: None,
        serve: Callable[[Request], Served] = lambda request: Served(None),
    ) -> Any:
        """The answer of one of the worker's :class:`Tasks`. ``serve`` answers what a helper asks meanwhile.

        Raises:
            TaskFailed: If it raised, crashed or passed a limit.
            OutOfTime: If there is no answer when :func:`time.monotonic` reaches ``until``.
            UsageError, Skip: As raised in the worker.
        """
        if time.monotonic() > until:
            raise OutOfTime
        process = self.start()
        self._heartbeat.beat(Phase.HARNESS)
        os.truncate(self._log, 0)
        _send(process, (task, arguments))
        while isinstance(reply := self._await(process, watch, until), Request):
            _send(process, serve(reply))
        if any(
            fault.kind == "memory" for fault in (reply.faults if isinstance(reply, Outcome | Served) else [])
        ):
            self.retire()
        if isinstance(reply, Fault):
            raise TaskFailed(reply)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _await(self, process: subprocess.Popen[bytes], watch: Callable[[Beat], None], until: float) -> Any:
        latest, since = self._heartbeat.read(), time.monotonic()
        family, listed, weighed = [process.pid], since, since
        while True:
            reply = None
            with contextlib.suppress(queue.Empty):
                reply = self._replies.get(timeout=_POLL_SECONDS)
                if reply is not _GONE:
                    return reply
            if reply is _GONE or process.poll() is not None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(1)
                raise self._death("crash", _cause_of_exit(process.returncode))
            now, beat = time.monotonic(), self._heartbeat.read()
            if now > until:
                self.retire()
                raise OutOfTime
            if beat != latest:
                latest, since = beat, now
                watch(beat)
            if now - since > (limit := self._limits.seconds(beat)):
                if sys.platform != "win32":
                    process.send_signal(signal.SIGUSR1)  # writes where it is stuck to the log
                    time.sleep(2 * _POLL_SECONDS)
                raise self._death(
                    "timeout", f"No answer in {limit:g} s. If it needs longer, raise --timeout."
                )
            if now - listed > _CHILDREN_SECONDS:
                family, listed = _family(process.pid), now
            over = resident(family) > self._limits.memory
            if over and len(family) > 1:
                if now - weighed < _PAGES_SECONDS:
                    continue
                # Twice, as shares shift when a child starts or ends between two readings.
                over = all(held_together(family) > self._limits.memory for _ in range(2))
                weighed = time.monotonic()
            if over:
                allowed = self._limits.memory / 1e9
                raise self._death(
                    "memory", f"It used over {allowed:.3g} GB. If it needs more, raise --memory."
                )

    def _death(self, kind: FailureKind, message: str) -> TaskFailed:
        beat = self._heartbeat.read()
        self.retire()
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - _LOG_TAIL))
            lines = log.read().lstrip(b"\0").decode(errors="replace").splitlines()
        ours = (str(Path(__file__).parents[1]), "<frozen runpy>", "Extension modules:")
        text = "\n".join(line for line in lines if not any(mark in line for mark in ours))
        return TaskFailed(Fault(kind, message, text.strip()), beat)

    def retire(self) -> None:
        """Kill the worker and every process that it started."""
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                return
            for pid in _family(process.pid):
                with contextlib.suppress(psutil.Error):
                    psutil.Process(pid).kill()
            process.end()
            with contextlib.suppress(OSError):
                assert process.stdin
                process.stdin.close()

    def close(self) -> None:
        """Retire the worker for good. A task in progress ends at once."""
        with self._lock:
            self._closed = True
            self.retire()


def _send(process: subprocess.Popen[bytes], message: Any) -> None:
    assert process.stdin
    data = pickle.dumps(message)
    with contextlib.suppress(OSError, ValueError):  # a dead worker is reported by the watchdog
        process.stdin.write(data)
        process.stdin.flush()


def _read(stream: IO[bytes], replies: queue.SimpleQueue[Any]) -> None:
    with stream, contextlib.suppress(Exception):
        while True:
            replies.put(pickle.load(stream))
    replies.put(_GONE)


def _family(pid: int) -> list[int]:
    try:
        return [pid, *(child.pid for child in psutil.Process(pid).children(recursive=True))]
    except psutil.Error:
        return []


def _cause_of_exit(status: int | None) -> str:
    if status is None:
        return "The worker stopped answering."
    if status >= _WINDOWS_FAULTS:
        return f"The worker crashed, with the status {status:#x}."
    if status >= 0:
        return f"The worker exited with status {status}."
    hint = ", as the system does when memory runs out" if status == -9 else ""
    return f"The worker was killed by signal {-status} ({signal.strsignal(-status)}){hint}."
