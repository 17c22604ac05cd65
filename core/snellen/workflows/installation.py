"""Installing and removing plugins, and the first look at what a new one offers.

What follows an installation runs in new processes: this one's libraries may just have been replaced, and
it cannot see an editable package that was added after it started.
"""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen
from packaging.utils import canonicalize_name

from snellen.contracts.errors import UsageError, unknown
from snellen.registry import installer
from snellen.registry.catalogue import BUILT_IN, catalogue
from snellen.workflows import folders
from snellen.workflows.inspection import installed

_SNELLEN = (sys.executable, "-P", "-m", "snellen")
_STOPPING_SECONDS = 10
_FAILED, _BAD_USAGE = 1, 2  # exit statuses


def install(requirements: Sequence[str], editable: bool = False) -> list[dict[str, Any]]:
    """Install packages, and return the rows of ``snellen list`` that are new or have changed."""

    def state(row: dict[str, Any]) -> tuple[str, ...]:
        return row["distribution"], row["name"].rpartition("/")[2], row["fingerprint"], row["status"]

    before = set(map(state, installed()))
    installer.install(requirements, editable)
    listing = subprocess.run([*_SNELLEN, "list", "--json"], stdout=subprocess.PIPE, check=False)
    if listing.returncode:
        raise UsageError("Snellen no longer starts after this installation, for the reason above.")
    return [row for row in json.loads(listing.stdout) if state(row) not in before]


def uninstall(names: Sequence[str]) -> list[str]:
    """Remove plugins, each named by its distribution or by one of its algorithms. Returns the former."""
    found = catalogue()
    owners: dict[str, str] = {
        canonicalize_name(n): plugin.distribution for n, plugin in found.origins.items()
    }
    owners |= {canonicalize_name(plugin.distribution): plugin.distribution for plugin in found.plugins}
    distributions = []
    for name in names:
        if (owner := owners.get(canonicalize_name(name))) is None:
            raise unknown("plugin", name, set(owners.values()) - {BUILT_IN})
        if owner == BUILT_IN:
            raise UsageError(f"{name} is part of Snellen itself. Only plugins can be uninstalled this way.")
        distributions.append(owner)
    installer.uninstall(distributions := list(dict.fromkeys(distributions)))
    return distributions


@frozen
class Visit:
    """A first look at one algorithm: whether nothing failed, and whether time ran out."""

    name: str
    passed: bool
    late: bool
    datasheet: Path | None


def visit(names: Sequence[str], shelf: Path, seconds: float) -> Iterator[Visit]:
    """Check the algorithms, and then add their quick datasheets to a catalogue, until time is up."""
    deadline = time.monotonic() + seconds
    checks = [_snellen(deadline, "check", name) for name in names]
    for name, checked in zip(names, checks, strict=True):
        folder, status = folders.default_folder([name], shelf), checked
        if checked != _BAD_USAGE:  # as when a parameter has no default
            status = _snellen(deadline, "characterise", name, "--effort", "quick", "--out", str(folder))
        page = folder / "report.html"
        yield Visit(name, _FAILED not in (checked, status), status is None, page if page.is_file() else None)


def write_index(names: Sequence[str], shelf: Path) -> None:
    """Enter datasheets that are already written in their catalogue's index, and say where that is."""
    subprocess.run([*_SNELLEN, "characterise", "--new", *names, "--out", str(shelf)], check=False)


def _snellen(deadline: float, *arguments: str) -> int | None:
    """A command's exit status, or None if it had to be stopped."""
    if time.monotonic() >= deadline:
        return None
    with subprocess.Popen([*_SNELLEN, *arguments]) as child:
        try:
            return child.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            return None
        finally:
            child.terminate()  # on which it stops its workers
            try:
                child.wait(_STOPPING_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
