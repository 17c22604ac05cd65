"""Whether a quick run's headline intervals are at most a quarter wider than those of an earlier version.

    python tests/benchmarks/quick_widths.py EARLIER ALGORITHM [--seeds 5] [--study NAME,...]

EARLIER is that version's `snellen` command. One seed's widths scatter by a quarter or more, so each ratio is
the geometric mean over the seeds.
"""

import argparse
import collections
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# Conditions that tell two headlines of one metric apart. Older versions called a perturbation a change.
TELLING = ("feature", "pairs", "of", "law", "signal", "perturbation", "change")


def widths(command, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        line = [*command, "characterise", *arguments, "--effort", "quick", "--out", f"{folder}/run"]
        subprocess.run(line, check=True, capture_output=True)
        rows = json.loads(Path(folder, "run", "results.json").read_text(encoding="utf-8"))["measurements"]
    found = {}
    for row in rows:
        if row.get("headline") and row["study"] != "cost" and None not in (row.get("low"), row.get("high")):
            condition = [row["condition"][name] for name in TELLING if name in row.get("condition", {})]
            found[" ".join([row["study"], row["metric"], *condition])] = row["high"] - row["low"]
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier")
    parser.add_argument("algorithm")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--study")
    asked, ratios = parser.parse_args(), collections.defaultdict(list)
    for seed in range(1, asked.seeds + 1):
        common = asked.algorithm, "--seed", str(seed), *(["--study", asked.study] if asked.study else [])
        before = widths(shlex.split(asked.earlier), *common)
        for name, width in widths([sys.executable, "-m", "snellen"], *common, "--beside", "none").items():
            if width and before.get(name):
                ratios[name].append(width / before[name])
    means = {name: statistics.geometric_mean(own) for name, own in ratios.items()}
    for name, mean in means.items():
        print(f"{name}: ×{mean:.2f}, from ×{min(ratios[name]):.2f} to ×{max(ratios[name]):.2f}")
    sys.exit(max(means.values()) > 1.25)
