"""Every built-in algorithm on one thread: on a small input, and beside its fastest peer on ten times as much.

    python tests/benchmarks/algorithms.py [--write] [NAME...]

A NAME is a row's, or a kind such as "detectors". --write puts the rows that were run into docs/performance.md.
It needs the extras `opencv` and `benchmarks`. A row that needs torch, kornia, PoseLib or a model that has not
been downloaded is left out without it.
"""

import argparse
import warnings

import page
from page import duration, figure
from races import EXEMPT, ROWS, by_kind
from timing import race, restart_fairly

import snellen
from snellen.registry.inventory import inventory


def without_a_row():
    built_in = {entry.name for entry in inventory().lookup().values() if entry.target.startswith("snellen_")}
    return built_in - {name for row in ROWS for name in row.names} - set(EXEMPT)


def measure(row):
    """The row's cells."""
    small, large = row.build(1), row.build(10)
    for call in small.calls:  # to compile and import
        call()
    (ours,), _ = race([small.ours])
    (ours_large, *peer_large), answers = race(large.calls)
    ratio = figure(peer_large[0] / ours_large) if peer_large else ""
    outcome = "; ".join(map(large.outcome, answers)) if large.outcome else ""
    return [
        *row.start,
        duration(ours / small.each),
        duration(ours_large / large.each),
        figure(ours_large / ours),
        row.peer,
        ratio,
        outcome,
    ]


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
    [b"1" * 2**24 for _ in range(40)]  # memory touched for the first time would slow whoever went first
    measured = []
    for row in (row for kind, rows in kinds.items() for row in rows if wanted & {kind, *row.names}):
        try:
            measured.append(measure(row))
        except (ImportError, snellen.UsageError) as error:
            if not row.optional:
                raise
            print(f"{row.names[0]} left out: {error}")
        else:
            print(page.line(measured[-1]), end="", flush=True)
    if arguments.write:
        page.write_races([row.start for row in ROWS], measured)


if __name__ == "__main__":
    restart_fairly()
    main()
