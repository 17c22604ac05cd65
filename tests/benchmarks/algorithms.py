"""Every built-in algorithm beside its fastest peer, on one thread, on a small input and on ten times as much.

    python tests/benchmarks/algorithms.py [--write] [NAME...]

A NAME is a row's, or a kind such as "detectors". --write puts the rows that were run into docs/performance.md.
It needs the extras `opencv` and `benchmarks`. A row that needs torch, or a model that has not been downloaded,
is left out without it.
"""

import argparse
import re
import warnings
from pathlib import Path

from races import ROWS, by_kind
from timing import race, restart_fairly

import snellen
from snellen.registry.catalogue import catalogue

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
START, END = "<!-- algorithms.py writes from here -->\n", "<!-- to here -->\n"
HEAD = (
    "| Algorithm | Job, and the small input | Small | Large | Growth | Peer | Ratio, small | Ratio, large "
    "| Outcome, ours and the peer's |\n|---|---|--:|--:|--:|---|--:|--:|---|\n"
)


def without_a_row():
    built_in = {entry.name for entry in catalogue().lookup().values() if entry.target.startswith("snellen_")}
    return built_in - {name for row in ROWS for name in row.names}


def duration(seconds):
    size, unit = (1, "s") if seconds >= 0.995 else (1e-3, "ms") if seconds >= 0.995e-3 else (1e-6, "µs")
    return f"{figure(seconds / size)} {unit}"


def figure(value):
    return f"{float(f'{value:.2g}'):,g}" if value >= 9.95 else f"{value:#.2g}"


def measure(row):
    """The row's line of the table."""
    small, large = row.build(1), row.build(10)
    for call in small.calls:  # to compile and import
        call()
    (ours, *peer), _ = race(small.calls)
    (ours_large, *peer_large), answers = race(large.calls)
    ratios = [figure(peer[0] / ours), figure(peer_large[0] / ours_large)] if peer else ["", ""]
    outcome = "; ".join(map(large.outcome, answers)) if large.outcome else ""
    cells = [
        duration(ours / small.each),
        duration(ours_large / large.each),
        figure(ours_large / ours),
        row.peer,
        *ratios,
        outcome,
    ]
    return f"{row.start} {' | '.join(cells)} |\n"


def write(lines):
    """Replace what lies between the markers. A row that was not run keeps its line."""
    before, table, after = re.split(f"{START}|{END}", PAGE.read_text("utf-8"))
    old = {row: line for row in ROWS for line in table.splitlines(True) if line.startswith(row.start)}
    rows = "".join((old | lines).get(row, "") for row in ROWS)
    PAGE.write_text(f"{before}{START}\n{HEAD}{rows}\n{END}{after}", "utf-8")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    kinds = by_kind()
    if missing := without_a_row():
        raise SystemExit(f"These have no row in tests/benchmarks/races: {', '.join(sorted(missing))}.")
    wanted = set(arguments.names or kinds)
    if unknown := wanted - {*kinds, *(name for row in ROWS for name in row.names)}:
        parser.error(f"there is no row or kind named {', '.join(sorted(unknown))}")

    warnings.simplefilter("ignore")
    print(HEAD, end="")
    lines = {}
    for row in (row for kind, rows in kinds.items() for row in rows if wanted & {kind, *row.names}):
        try:
            lines[row] = measure(row)
        except (ImportError, snellen.UsageError) as error:
            if not row.optional:
                raise
            print(f"{row.start} left out: {error}")
        else:
            print(lines[row], end="", flush=True)
    if arguments.write:
        write(lines)


if __name__ == "__main__":
    restart_fairly()
    main()
