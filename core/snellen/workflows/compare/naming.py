"""What a decision calls a run's figures, and the things that they were measured on."""

from collections import Counter

from attrs import frozen

from snellen.contracts.results import Measurement, Results
from snellen.registry.inventory import inventory
from snellen.report.first_screen.scorecard import row_of
from snellen.report.overview import overviews
from snellen.workflows.compare.selection import identity, title


@frozen
class Naming:
    """``titles`` are the datasheet's names of the headline figures, and ``case`` is such as "scene"."""

    titles: dict[tuple[str, str, str], str]
    case: str

    @classmethod
    def of(cls, results: Results) -> "Naming":
        rows = {identity(row): row_of(own, row) for own in overviews(results) for row in own.headlines}
        names = Counter(row.name for row in rows.values())
        titles = {
            key: f"{row.name} ({row.gloss})"
            if row.gloss and (row.figure.condition or names[row.name] > 1)
            else row.name
            for key, row in rows.items()
            if row.standing.metric.plain
        }
        uses = Counter(titles.values())
        kinds = {record.kind for record in results.provenance.algorithms if record.kind}
        known = inventory().kinds if kinds else {}
        return cls(
            {key: text for key, text in titles.items() if uses[text] == 1},
            next((kind.case for kind in known.values() if kind.name in kinds), "scene"),
        )

    def title(self, row: Measurement) -> str:
        return self.titles.get(identity(row)) or title(row)
