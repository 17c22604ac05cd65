"""The child process that imports one plugin and prints its entries as JSON.

Run as ``python -m snellen.registry.probe MODULE``, with the caller's ``sys.path`` on standard input.
"""

import json
import os
import pkgutil
import sys
import traceback
from typing import Any

import attrs
import pluggy

from snellen.contracts import hooks
from snellen.contracts.errors import unknown


def entries(target: str) -> dict[str, list[dict[str, Any]]]:
    """What each hook of the plugin at ``target`` returns."""
    plugin = pkgutil.resolve_name(target)
    wanted = getattr(plugin, "snellen_api_version", hooks.API_VERSION)
    if wanted != hooks.API_VERSION:
        raise RuntimeError(f"it needs plugin API {wanted}, but this Snellen has {hooks.API_VERSION}")
    manager = pluggy.PluginManager("snellen")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    implemented = [caller.name for caller in manager.get_hookcallers(plugin) or []]
    if not implemented:
        raise RuntimeError("it has no function marked @snellen.hookimpl")
    found: dict[str, list[dict[str, Any]]] = {}
    for hook in implemented:
        if hook not in hooks.HOOKS:
            raise unknown("hook", hook, hooks.HOOKS)
        found[hook] = []
        for entry in (entry for returned in getattr(manager.hook, hook)() for entry in returned):
            if not isinstance(entry, hooks.HOOKS[hook]):
                raise TypeError(f"{hook} returned {entry!r}, not a snellen.{hooks.HOOKS[hook].__name__}")
            found[hook].append(attrs.asdict(entry))
    return found


def main() -> None:
    sys.path[:] = json.load(sys.stdin)
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever the plugin prints stays out of the answer
    try:
        text = json.dumps({"entries": entries(sys.argv[1])})
    except BaseException as error:
        text = json.dumps({"problem": traceback.format_exception_only(error)[-1].strip()})
    answer.write(text)
    answer.flush()
    os._exit(0)  # without waiting for any thread that the plugin started


if __name__ == "__main__":
    main()
