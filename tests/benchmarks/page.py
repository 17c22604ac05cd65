"""The table in docs/performance.md. algorithms.py writes its rows, and datasheets.py their last cell."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
START, END = "<!-- The benchmarks write from here -->\n", "<!-- to here -->\n"
HEAD = (
    "| Algorithm | Job, and the small input | Small | Large | Growth | Peer | Ratio "
    "| Outcome, ours and the peer's | Datasheet |\n"
    "|---|---|--:|--:|--:|---|--:|---|--:|\n"
)


def duration(seconds):
    size, unit = (1, "s") if seconds >= 0.995 else (1e-3, "ms") if seconds >= 0.995e-3 else (1e-6, "µs")
    return f"{figure(seconds / size)} {unit}"


def figure(value):
    return f"{float(f'{value:.2g}'):,g}" if value >= 9.95 else f"{value:#.2g}"


def line(cells):
    return f"| {' | '.join(cells)} |\n"


def read():
    """Each row's cells."""
    lines = re.split(f"{START}|{END}", PAGE.read_text("utf-8"))[1].strip().splitlines()[2:]
    return [[cell.strip() for cell in text.split("|")[1:-1]] for text in lines]


def write(rows):
    before, _, after = re.split(f"{START}|{END}", PAGE.read_text("utf-8"))
    PAGE.write_text(f"{before}{START}\n{HEAD}{''.join(map(line, rows))}\n{END}{after}", "utf-8")


def write_races(order, measured):
    """``order`` has each row's first two cells. A row that was not measured stays as it is."""
    rows = {tuple(row[:2]): row for row in read()}
    for row in measured:
        rows[tuple(row[:2])] = row + rows.get(tuple(row[:2]), [""])[-1:]
    write(rows[start] for start in order if start in rows)


def write_datasheet(name, cell):
    rows = read()
    next(row for row in rows if f"`{name}`" in row[0])[-1] = cell
    write(rows)
