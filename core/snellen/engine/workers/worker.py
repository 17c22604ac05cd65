"""A worker process: it reads tasks from standard input and answers on standard output."""

import contextlib
import faulthandler
import os
import pickle
import signal
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from snellen.contracts.errors import Skip, UsageError
from snellen.engine.messages import Fault, Request, Served
from snellen.engine.workers.heartbeat import Heartbeat, Phase


def _tolerate_malformed_metadata() -> None:
    """numba reads every package's entry points, and raises if any one is malformed."""
    parse = vars(metadata.Distribution)["entry_points"].fget

    def entry_points(distribution: metadata.Distribution) -> Any:
        try:
            return parse(distribution)
        except (TypeError, ValueError):
            return metadata.EntryPoints(())

    metadata.Distribution.entry_points = property(entry_points)  # type: ignore[assignment,method-assign]


def main() -> None:
    # A plugin that prints goes to the log, and one that reads sees an empty input.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGUSR1)
    _tolerate_malformed_metadata()

    from snellen.engine.workers.tasks import Tasks

    def relay(request: Request) -> Served:
        pickle.dump(request, replies)
        replies.flush()
        served: Served = pickle.load(requests)
        return served

    heartbeat = Heartbeat(Path(sys.argv[1]))
    tasks = Tasks(heartbeat, relay)
    with contextlib.suppress(EOFError, BrokenPipeError):
        sys.path[:] = pickle.load(requests)
        while True:
            name, arguments = pickle.load(requests)
            heartbeat.beat(Phase.HARNESS)
            reply: Any
            try:
                reply = getattr(tasks, name)(*arguments)
            except (UsageError, Skip) as error:
                reply = (Skip if isinstance(error, Skip) else UsageError)(str(error))
            except BaseException as error:
                reply = Fault.of(error)
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
