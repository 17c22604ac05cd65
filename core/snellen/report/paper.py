"""Tables as papers print them: a row for each algorithm, and a column for each figure that names one."""

from collections.abc import Iterator

from snellen.contracts.results import Measurement, Results, TextTable
from snellen.report import numbers

_SOURCES = {"drawn": " on drawn scenes", "sample": " on the bundled samples"}


def paper_tables(results: Results) -> Iterator[TextTable]:
    """One for each study that has such figures.

    Their conditions may name, for the caption, an ``estimator``, and a unit other than scenes in ``interval_over``.
    """
    studies: dict[str, dict[str, dict[str, Measurement]]] = {}
    for row in (row for row in results.measurements if row.column):
        studies.setdefault(row.study, {}).setdefault(row.algorithm, {})[row.column] = row
    for study, algorithms in studies.items():
        columns = list({column: None for own in algorithms.values() for column in own})
        firsts = [next(iter(own.values())) for own in algorithms.values()]
        units = dict.fromkeys(
            f"{row.n:,} {row.condition.get('interval_over', 'scenes')}" for row in firsts if row.n > 1
        )
        title = f"{study.capitalize()}{_SOURCES.get(firsts[0].source, '')}{', in %' * (firsts[0].unit == 'fraction')}"
        rows = [row for own in algorithms.values() for row in own.values()]
        for key, value in firsts[0].condition.items():
            if isinstance(value, str) and key not in ("interval_over", "split"):  # the columns name the split
                named = {str(row.condition.get(key)) for row in rows}
                title += f", {key}: {' or '.join(sorted(named))}"
        if units:
            title += f", with 95% intervals over {' or '.join(units)}"
        if any(row.condition.get("interval_over") == "images" for row in firsts):
            title += ", which hold only for these scenes"
        yield TextTable(
            title=title,
            columns=["Method", *columns],
            rows=[
                [name, *(_cell(own.get(column)) for column in columns)] for name, own in algorithms.items()
            ],
        )


def _cell(row: Measurement | None) -> str:
    if row is None or row.value is None:
        return "–"
    value, low, high = (
        f"{100 * own:.1f}" if own is not None and row.unit == "fraction" else numbers.number(own, row.unit)
        for own in (row.value, row.low, row.high)
    )
    return value if row.low is None else f"{value} [{low}, {high}]"
