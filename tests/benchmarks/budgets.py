"""Whether `--budget 60` ends within 66 s, with an interval for every headline figure.

    python tests/benchmarks/budgets.py [--together] [--repeat] [KIND or ALGORITHM...]

A kind stands for its algorithm in sleepers.py, and by default all of those run: a minute each or, with
--together, all at once. --repeat also runs each report's command on three workers, and compares the numbers.
On a busy machine, STRETCH=3 makes the calls and the budget three times as long, so that the load counts less.
"""

import os
import shlex
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from processes import command

import snellen

BUDGET, LATEST = (seconds * float(os.environ.get("STRETCH", 1)) for seconds in (60, 66))
KINDS = (
    "detector",
    "matcher",
    "representation",
    "classifier",
    "depth-labeller",
    "operator",
    "estimator",
    "gauge",
    "undeclared-gauge",
    "object-detector",
)


def numbers(sheet):
    timings = {(s.study, metric.name) for s in sheet.sections for metric in s.metrics if metric.timing}
    return [row for row in sheet.measurements if (row.study, row.metric) not in timings]


def measure(name):
    """Print its line, and return whether it kept to the budget with a whole headline."""
    sleeper = f"{Path(__file__).with_name('sleepers.py')}:{name.replace('-', '_')}"
    named = [sleeper, "--kind", name.removeprefix("undeclared-")] if name in KINDS else [name]
    with tempfile.TemporaryDirectory() as folder:
        try:
            cost = command("characterise", *named, "--budget", BUDGET, "--jobs", 2, "--out", f"{folder}/cut")
        except RuntimeError as error:
            print(name, error, flush=True)
            return False
        sheet = snellen.Datasheet.read(f"{folder}/cut")
        same = None
        if "--repeat" in sys.argv:
            command(*shlex.split(sheet.provenance.command)[1:], "--jobs", 3, "--out", f"{folder}/again")
            same = numbers(snellen.Datasheet.read(f"{folder}/again")) == numbers(sheet)
    headlines = [row for row in sheet.measurements if row.headline]
    bare = [row.headline for row in headlines if row.low is None and row.high is None]
    jobs = ", ".join(f"{section.study} {section.jobs}/{section.planned}" for section in sheet.sections)
    lost = [study for study, count in sheet.provenance.algorithms[0].upto.items() if f"{study} " not in jobs]
    print(
        f"{name}: {cost.seconds:.1f} s; {len(headlines)} headlines, without an interval: {bare}; jobs: {jobs}; "
        f"skipped: {lost}" + ("" if same is None else f"; repeats: {same}"),
        flush=True,
    )
    return cost.seconds <= LATEST and headlines and not bare and same is not False


if __name__ == "__main__":
    names = [word for word in sys.argv[1:] if not word.startswith("--")] or KINDS
    with ThreadPoolExecutor(len(names) if "--together" in sys.argv else 1) as threads:
        failed = [name for name, good in zip(names, threads.map(measure, names), strict=True) if not good]
    sys.exit(f"Not met: {', '.join(failed)}." if failed else 0)
