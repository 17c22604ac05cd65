"""What is installed, and what one algorithm is."""

from typing import TYPE_CHECKING, Any

from snellen.contracts.kinds import KINDS
from snellen.engine.targets import missing_requirement
from snellen.registry.catalogue import catalogue

if TYPE_CHECKING:
    from snellen.contracts.hooks import Study
    from snellen.engine.messages import Description


def installed(kind: str | None = None) -> list[dict[str, Any]]:
    """A row for each algorithm, and one for each broken plugin. No algorithm is imported."""
    found, rows = catalogue(), []
    for entry in sorted(found.algorithms, key=lambda entry: (KINDS.index(entry.kind), entry.name)):
        if kind in (None, entry.kind):
            problem = missing_requirement(entry)
            rows.append(
                {
                    "name": entry.name,
                    "kind": entry.kind,
                    "summary": entry.summary,
                    "distribution": found.origins[entry.name].distribution,
                    "status": "unavailable" if problem else "ready",
                    "problem": problem,
                }
            )
    for plugin in found.broken:
        rows.append(
            {
                "name": plugin.distribution,
                "kind": None,
                "summary": plugin.target,
                "distribution": plugin.distribution,
                "status": "broken",
                "problem": plugin.problem,
            }
        )
    return rows


def describe(algorithm: str, kind: str | None = None) -> tuple["Description", list["Study"]]:
    """Build an algorithm in a worker, and return what it is and the studies for its kind."""
    from snellen.engine.pool import Pool
    from snellen.workflows.loading import specify

    found = catalogue()
    with Pool(1) as pool:
        description = pool.describe(specify(algorithm, kind), found.lookup())
    return description, [study for study in found.studies if study.kind == description.subject.kind]
