"""Whether two runs showed the same stimuli to the same code."""

from collections.abc import Iterator
from typing import Any

from snellen.contracts.results import Provenance


def _changed(what: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for name in sorted(old.keys() & new.keys()):
        if old[name] != new[name]:
            yield f"{what.format(name)} was {old[name]}, and is now {new[name]}"


def stimulus_changes(old: Provenance, new: Provenance) -> list[str]:
    """The reasons why the two runs' figures cannot be paired."""
    settings = [{k: v for k, v in run.settings.items() if k != "studies"} for run in (old, new)]
    changes = [
        *_changed("the setting {}", *settings),
        *_changed("the {} study's version", old.studies, new.studies),
    ]
    digests = [{record.digest for record in run.data} for run in (old, new)]
    if old.studies and new.studies and not (digests[0] & digests[1] or digests[0] == digests[1]):
        names = [run.data[0].path if run.data else "the default data" for run in (old, new)]
        changes.append(f"the data differs ({names[0]}, against {names[1]} now)")
    return changes


def code_changes(old: Provenance, new: Provenance) -> list[str]:
    """The reasons why ``new`` cannot continue ``old``, besides its stimuli."""
    changes = list(_changed("{}'s version", old.versions, new.versions))
    if sorted(old.settings.get("studies", [])) != sorted(new.settings.get("studies", [])):
        changes.append("other studies are asked for")
    for before, now in zip(old.algorithms, new.algorithms, strict=False):
        if before.name != now.name:
            changes.append(f"the algorithm was {before.name}, and is now {now.name}")
        elif before.source_digest != now.source_digest:
            changes.append(f"the source of {now.name} has changed")
        else:
            changes += _changed(f"the parameter {{}} of {now.target}", before.parameters, now.parameters)
    return changes
