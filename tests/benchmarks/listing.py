"""How long `snellen list` takes with 50 plugins, one of which needs 5 s to import. The target is 0.4 s."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import race

PLUGIN = """
import time, snellen
time.sleep({seconds})

@snellen.hookimpl
def snellen_algorithms():
    return [snellen.Algorithm(name="{name}", kind="detector", target="{name}:Detector")]
"""

with tempfile.TemporaryDirectory() as folder:
    site = Path(folder, "site")
    for index in range(50):
        name = f"plugin{index}"
        info = site / f"{name}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[snellen]\n{name} = {name}\n")
        (site / f"{name}.py").write_text(PLUGIN.format(name=name, seconds=0 if index else 5))
    variables = os.environ | {"PYTHONPATH": str(site), "XDG_CACHE_HOME": str(Path(folder, "cache"))}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)

    def listing(*options):
        started = time.perf_counter()
        command = [sys.executable, "-m", "snellen", "list", *options]
        printed = subprocess.run(command, env=variables, capture_output=True, check=True).stdout
        return printed, time.perf_counter() - started

    printed, first = listing("--json")
    assert (
        sum(row["name"].startswith("plugin") and row["status"] == "ready" for row in json.loads(printed))
        == 50
    )
    second, later = listing()[1], race([listing], seconds=2)[0][0]
    print(
        f"snellen list: first {first:.1f} s, second {second:.2f} s, median of the next {later:.2f} s (target 0.4 s)"
    )
