"""Finding entry points, probing each in a child process, and remembering the answers."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from typing import Any

from attrs import field, frozen

from snellen.contracts.cache import recall, remember
from snellen.contracts.hooks import API_VERSION

IMPORT_SECONDS = 20


@frozen
class Plugin:
    """One entry point: what its hooks returned, or the problem that it had."""

    distribution: str
    version: str
    target: str
    entries: dict[str, list[dict[str, Any]]] = field(factory=dict)
    problem: str | None = None


def discover() -> list[Plugin]:
    """Every installed plugin, sound or broken."""
    points: dict[tuple[str, str], tuple[metadata.Distribution, str]] = {}
    broken = []
    for distribution in metadata.distributions():
        declared = b""
        try:
            declared = (distribution.read_text("entry_points.txt") or "").encode()
            if b"[snellen]" in declared:
                for point in distribution.entry_points.select(group="snellen"):
                    target = point.module + (f":{point.attr}" if point.attr else "")
                    points.setdefault((_name(distribution), point.name), (distribution, target))
        except Exception as error:  # another package's metadata must not stop us
            if b"[snellen]" in declared:
                broken.append(Plugin(_name(distribution), "", "", problem=f"malformed metadata: {error}"))
    with ThreadPoolExecutor(max(4, os.cpu_count() or 1)) as pool:
        plugins = list(pool.map(lambda point: _plugin(*point), points.values()))
    return sorted(plugins + broken, key=lambda plugin: plugin.distribution)


def _name(distribution: metadata.Distribution) -> str:
    return distribution.name or "unnamed"


def _plugin(distribution: metadata.Distribution, target: str) -> Plugin:
    key = _cache_key(distribution, target)
    if key and (text := recall(key)):
        answer = json.loads(text)
    else:
        answer = _probe(target)
        if key and "entries" in answer:  # a problem is not kept: installing another package may mend it
            remember(key, json.dumps(answer))
    return Plugin(_name(distribution), distribution.version or "", target, **answer)


def _cache_key(distribution: metadata.Distribution, target: str) -> str | None:
    """Where this installed copy's answer is kept; None if its source can change without a reinstall."""
    record = distribution.read_text("RECORD")  # holds a hash of every installed file
    origin = (distribution.read_text("direct_url.json") or "").replace(" ", "")
    if not record or '"editable":true' in origin:
        return None
    identity = f"{API_VERSION} {sys.prefix} {distribution.locate_file('')} {target} {record}"
    return f"plugins/{hashlib.sha256(os.fsencode(identity)).hexdigest()[:32]}.json"


def _probe(target: str) -> dict[str, Any]:
    # A file and not a pipe, which a process that the plugin starts could hold open.
    with tempfile.TemporaryFile() as output:
        try:
            child = subprocess.run(
                [sys.executable, "-P", "-m", "snellen.registry.probe", target],
                input=json.dumps(list(map(str, sys.path))).encode(),
                stdout=output,
                stderr=subprocess.DEVNULL,
                timeout=IMPORT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return {"problem": f"it hung on import: no answer in {IMPORT_SECONDS} s"}
        output.seek(0)
        if text := output.read():
            return dict(json.loads(text))
    if child.returncode < 0:
        return {"problem": f"it crashed on import, with signal {-child.returncode}"}
    return {"problem": f"it exited on import, with status {child.returncode}"}
