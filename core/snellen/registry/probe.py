"""The child process that imports one plugin and writes down its entries.

Run as ``python -m snellen.registry.probe MODULE``, with the caller's ``sys.path`` on standard input. Each
line of its output is JSON: the name of a file or folder that the plugin read or, last, the answer.
"""

import json
import os
import pkgutil
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any, TextIO

import attrs
import pluggy

from snellen.contracts import hooks
from snellen.contracts.errors import unknown

_LONGEST = 300  # characters of a plugin's own text


def entries(target: str) -> dict[str, list[dict[str, Any]]]:
    """What each hook of the plugin at ``target`` returns."""
    # Without the colon, an ImportError inside the module would be reported as a missing attribute.
    plugin = pkgutil.resolve_name(target if ":" in target else f"{target}:")
    wanted = getattr(plugin, "snellen_api_version", hooks.API_VERSION)
    if wanted != hooks.API_VERSION:
        raise RuntimeError(
            f"it needs plugin API {wanted!r}, but this Snellen has API version {hooks.API_VERSION}"
        )
    manager = pluggy.PluginManager("snellen")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    implemented = [caller.name for caller in manager.get_hookcallers(plugin) or []]
    if unmarked := [hook for hook in hooks.HOOKS if hasattr(plugin, hook) and hook not in implemented]:
        raise RuntimeError(f"{unmarked[0]} is not marked @snellen.hookimpl")
    if not implemented:
        raise RuntimeError("it has no function marked @snellen.hookimpl")
    found: dict[str, list[dict[str, Any]]] = {}
    for hook in implemented:
        if hook not in hooks.HOOKS:
            raise unknown("hook", hook, hooks.HOOKS)
        record, returned = hooks.HOOKS[hook], getattr(manager.hook, hook)()
        if not returned or not hasattr(returned[0], "__iter__"):
            raise TypeError(f"{hook} must return a list of snellen.{record.__name__}")
        found[hook] = []
        for entry in returned[0]:
            if not isinstance(entry, record):
                raise TypeError(f"{hook} returned {entry!r}, not a snellen.{record.__name__}")
            found[hook].append(attrs.asdict(entry))
    return found


def _report_reads(output: TextIO) -> None:
    """Name each file as it is opened, so that the list outlives a crash or a hang."""

    def heard(event: str, arguments: tuple[Any, ...]) -> None:
        reads = event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (reads or event in ("os.listdir", "os.scandir")) and isinstance(arguments[0], str | Path):
            print(json.dumps(str(Path(arguments[0]).absolute())), file=output, flush=True)

    sys.addaudithook(heard)


def _cause(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it exited on import, with sys.exit({error.code!r})"
    summary = traceback.TracebackException.from_exception(error)
    cause = " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST]
    frames = [frame for frame in summary.stack if frame.filename != __file__ and frame.filename[0] != "<"]
    if not frames:  # one of the mistakes that `entries` itself names
        return str(error)[:_LONGEST]
    if isinstance(error, SyntaxError) or frames[-1].filename == pkgutil.__file__:
        return cause
    own = next((f for f in reversed(frames) if "attr" not in Path(f.filename).parts), frames[-1])
    return f"{cause} (at {Path(own.filename).name}, line {own.lineno})"


def main() -> None:
    sys.path[:] = json.load(sys.stdin)
    output, probe = os.fdopen(os.dup(1), "w"), os.getpid()
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), 1)  # whatever the plugin prints stays out of the answer
        _report_reads(output)
        try:
            answer: dict[str, Any] = {"entries": json.loads(json.dumps(entries(sys.argv[1])))}
            sys.stdout.flush()
            printed.seek(0)
            if words := printed.read(_LONGEST).decode(errors="replace").strip():
                answer["warning"] = f"it prints on import, which Snellen hides: {words.splitlines()[0]!r}"
        except BaseException as error:
            answer = {"problem": _cause(error)}
    if os.getpid() == probe:
        print(json.dumps(answer), file=output, flush=True)
    os._exit(0)  # without waiting for any thread that the plugin started


if __name__ == "__main__":
    main()
