"""A child process that cannot outlive us, even if it hangs and we are killed; nor can those that it starts."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    # From winnt.h: the class, size and flags' place of JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits.
    _EXTENDED_LIMITS, _WORDS, _FLAGS, _KILL_ON_JOB_CLOSE = 9, 36, 4, 0x2000
    _SET_QUOTA_AND_TERMINATE = 0x101

    def _tie(pid: int) -> Callable[[], object]:
        """Windows ends a job's processes when its last handle is closed."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        job, limits = wintypes.HANDLE(kernel.CreateJobObjectW(None, None)), (wintypes.DWORD * _WORDS)()
        limits[_FLAGS] = _KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        process = wintypes.HANDLE(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        kernel.AssignProcessToJobObject(job, process)
        kernel.CloseHandle(process)
        return lambda: kernel.CloseHandle(job)

else:
    _APART: dict[str, Any] = {"start_new_session": True}

    def _tie(pid: int) -> Callable[[], object]:
        """A shell waits on a pipe that only we hold open, and ends the child's process group when that closes."""
        line = ["/bin/sh", "-c", f"read _; kill -s KILL -- -{pid}"]
        quiet = subprocess.DEVNULL
        guard = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd="/", **_APART)

        def end() -> None:
            with contextlib.suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
            guard.kill()
            guard.communicate()

        return end


class Leashed(subprocess.Popen[bytes]):
    """It has a process group of its own, so Ctrl-C reaches us alone."""

    def __init__(self, words: Sequence[Any], **options: Any) -> None:
        super().__init__(words, **options, **_APART)
        self._end_family = _tie(self.pid)

    def end(self) -> None:
        """Kill it with all that it started, and wait for it. Call this once."""
        self._end_family()
        self.kill()
        self.wait()
