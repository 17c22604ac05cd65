"""What is installed, and what one algorithm is."""

from typing import TYPE_CHECKING, Any

from snellen.contracts.errors import UsageError
from snellen.engine.building.targets import missing_requirement
from snellen.registry.discovery import Plugin, discover
from snellen.registry.inventory import inventory
from snellen.workflows.run.folders import datasheet_of

if TYPE_CHECKING:
    from snellen.contracts.hooks import Study
    from snellen.engine.messages import Description


def installed(kind: str | None = None, refresh: bool = False) -> list[dict[str, Any]]:
    """A row for each algorithm, and one for each plugin that is broken or prints. None is imported.

    A row's status is ``ready``, ``unavailable``, ``broken`` or ``warning``.
    """
    found, rows = inventory(discover(refresh)), []
    if kind is not None:
        found.lookup().kind(kind)
    for entry in sorted(
        found.algorithms, key=lambda entry: (list(found.kinds).index(entry.kind), entry.name)
    ):
        if kind in (None, entry.kind):
            problem, page = missing_requirement(entry), datasheet_of(entry.name, found)
            row = _row(found.origins[entry.name], "unavailable" if problem else "ready", problem)
            own = {"name": entry.name, "kind": entry.kind, "summary": entry.summary}
            rows.append(row | own | {"datasheet": page and str(page)})
    for plugin in found.plugins:
        if problem := plugin.problem or plugin.warning:
            rows.append(_row(plugin, "broken" if plugin.problem else "warning", problem))
    return rows


def _row(plugin: Plugin, status: str, problem: str | None) -> dict[str, Any]:
    return {
        "name": plugin.distribution,
        "kind": None,
        "summary": plugin.target,
        "distribution": plugin.distribution,
        "version": plugin.version,
        "fingerprint": plugin.fingerprint,
        "status": status,
        "problem": problem,
        "datasheet": None,
    }


def describe(algorithm: str, kind: str | None = None) -> tuple["Description", list["Study"]]:
    """Build an algorithm in a worker, and return what it is and the studies for its kind."""
    from snellen.engine.workers.pool import Pool
    from snellen.workflows.loading import refuse_misnamed, specify

    spec, found = specify(algorithm, kind), inventory()
    refuse_misnamed(spec, found)
    with Pool(1) as pool:
        try:
            description = pool.describe(spec, found.lookup())
        except UsageError as error:  # it needs a parameter, say, which its documentation explains
            documentation = pool.ask("documentation", spec, found.lookup())
            raise UsageError(f"{error}\n\n{documentation}".rstrip()) from None
    return description, [study for study in found.studies if study.kind == description.subject.kind]
