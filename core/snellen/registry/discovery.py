"""Finding entry points, and probing each in a child process unless its answer is remembered.

A plugin is broken if it raises, exits, crashes, hangs, misspells a hook, needs another API version, repeats a
name or has malformed metadata. One that prints on import only gets a warning.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

from attrs import field, frozen

from snellen.contracts.system.leash import Leashed
from snellen.registry.answers import digest, recall_answer, remember_answer

IMPORT_SECONDS = 20
_TICK_SECONDS = 0.25
# A failure may have a passing cause, so it is remembered only if it was slow, and not for long.
_SLOW_SECONDS, _PROBLEM_SECONDS = 2, 3600


@frozen
class Plugin:
    """One entry point: what its hooks returned, or the problem that it had.

    Attributes:
        warning: Something amiss that does not stop it from working.
        fingerprint: Changes whenever its distribution is installed again.
    """

    distribution: str
    version: str
    target: str
    entries: dict[str, list[dict[str, Any]]] = field(factory=dict)
    problem: str | None = None
    warning: str | None = None
    fingerprint: str = ""


def discover(refresh: bool = False) -> list[Plugin]:
    """Every installed plugin, sound or broken. With ``refresh``, no remembered answer is used."""
    points: dict[tuple[str, str], tuple[Plugin, str]] = {}
    broken: dict[str, Plugin] = {}
    folders = set()
    for distribution in metadata.distributions():
        folders.add(_folder(distribution))
        try:
            for point in distribution.entry_points.select(group="snellen"):
                if not point.pattern.match(point.value):
                    raise ValueError(f"{point.value!r} does not name a module")
                plugin = _unasked(distribution, point.module + (f":{point.attr}" if point.attr else ""))
                key = digest(
                    sys.prefix, str(distribution.locate_file("")), plugin.distribution, plugin.target
                )
                points.setdefault((plugin.distribution, point.name), (plugin, key))
        except Exception as error:  # no package's metadata may stop us
            name = _folder(distribution).partition("-")[0].removesuffix(".egg")
            cause = f"{error}" if isinstance(error, ValueError) else "entry_points.txt has a line without ="
            broken[name] = Plugin(
                name, "", "", problem=f"malformed metadata in {_folder(distribution)}: {cause}"
            )
    environment = digest(sorted(folders))

    def ask(plugin: Plugin, key: str) -> Plugin:
        state = environment + plugin.fingerprint
        answer = (None if refresh else recall_answer(key, state)) or _probe_and_keep(
            plugin.target, key, state
        )
        return Plugin(
            plugin.distribution, plugin.version, plugin.target, **answer, fingerprint=plugin.fingerprint
        )

    with ThreadPoolExecutor(max(4, os.cpu_count() or 1)) as pool:
        plugins = list(pool.map(lambda point: ask(*point), points.values()))
    return sorted([*plugins, *broken.values()], key=lambda plugin: plugin.distribution)


def _folder(distribution: metadata.Distribution) -> str:
    """Such as ``numpy-2.1.0.dist-info``: the one name that needs no metadata to be read."""
    return str(getattr(getattr(distribution, "_path", None), "name", "unnamed"))


def _unasked(distribution: metadata.Distribution, target: str) -> Plugin:
    fields = distribution.metadata
    if not fields or "Name" not in fields:
        raise ValueError("it states no name")
    version = fields["Version"] if "Version" in fields else ""  # noqa: SIM401 (no get() before Python 3.12)
    folder = getattr(distribution, "_path", None)
    installed = folder.stat().st_mtime_ns if isinstance(folder, Path) else 0
    return Plugin(fields["Name"], version, target, fingerprint=digest(version, installed))


def _probe_and_keep(target: str, key: str, state: str) -> dict[str, Any]:
    started = time.time()
    answer, read = _probe(target)
    if "entries" in answer:
        remember_answer(key, state, answer, read, started, None)
    elif time.time() - started > _SLOW_SECONDS:
        kept = {"problem": f"{answer['problem']} (`snellen list --refresh` tries it again)"}
        remember_answer(key, state, kept, read, started, started + _PROBLEM_SECONDS)
    return answer


def _probe(target: str) -> tuple[dict[str, Any], list[str]]:
    """The plugin's answer, and the files that it read."""
    # Files and not pipes, which a process that the plugin starts could hold open.
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as output:
        request.write(json.dumps(list(map(str, sys.path))).encode())
        request.seek(0)
        child = Leashed(
            [sys.executable, "-P", "-m", "snellen.registry.probe", target],
            stdin=request,
            stdout=output,
            stderr=subprocess.DEVNULL,
        )
        status = _wait(child)
        output.seek(0)
        lines = []
        for line in output:
            with contextlib.suppress(ValueError):  # cut short by a crash
                lines.append(json.loads(line))
    read = [line for line in lines if isinstance(line, str)]
    if answer := next((line for line in lines if isinstance(line, dict)), None):
        return answer, read
    if status is None:
        return {"problem": f"it hung on import: no answer in {IMPORT_SECONDS} s"}, read
    if status < 0:
        return {"problem": f"it crashed on import, with signal {-status} ({signal.strsignal(-status)})"}, read
    return {"problem": f"it exited on import, with status {status}"}, read


def _wait(child: Leashed) -> int | None:
    """Its exit status, or None if it hung. Ticks are counted, so a machine that sleeps blames no plugin."""
    try:
        for _ in range(round(IMPORT_SECONDS / _TICK_SECONDS)):
            with contextlib.suppress(subprocess.TimeoutExpired):
                return child.wait(_TICK_SECONDS)
        return None
    finally:
        child.end()
