"""Whether two runs showed the same stimuli to the same code."""

from collections.abc import Collection, Iterator
from typing import Any

from snellen.contracts.errors import UsageError
from snellen.contracts.results import Provenance
from snellen.contracts.serialisation import plain
from snellen.contracts.settings import Settings

SEARCH = "search"  # among the settings that the working files of `tune` record
_OTHER_ROWS = (
    " in more than the answers. The tables need the same rows, labels and groups; for rows in another order, "
    "they need a column that names them, which --set id=NAME chooses"
)
_CLIENT = " on the client"


def _changed(what: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for name in sorted(old.keys() & new.keys()):
        if name == "camera" and old[name] != new[name]:
            was, now = (
                {key: (run[name] or {}).get(key) for key in old[name] or new[name]} for run in (old, new)
            )
            yield from (
                change.replace("None", "not stated") for change in _changed("the camera's {}", was, now)
            )
        elif old[name] != new[name]:
            yield f"{what.format(name)} was {old[name]}, and is now {new[name]}"


def stimulus_changes(old: Provenance, new: Provenance, pairing: bool = False) -> list[str]:
    """How the two runs' settings and data differ. For ``pairing``, the answers that the data holds may differ."""
    # A run from before a setting existed was made at its default.
    settings = [
        plain(Settings()) | run.settings | {"studies": None, "upto": None}
        for run in (old, new)
        if run.settings
    ]
    changes = list(_changed("the setting {}", *settings)) if len(settings) == 2 else []
    answers = pairing and all(run.data and run.data[0].samples_digest for run in (old, new))
    digests = [{own.samples_digest if answers else own.digest for own in run.data} for run in (old, new)]
    if old.studies and new.studies and not (digests[0] & digests[1] or digests[0] == digests[1]):
        names = [run.data[0].path if run.data else "the default data" for run in (old, new)]
        changes.append(f"the data differs ({names[0]}, against {names[1]} now)" + _OTHER_ROWS * answers)
    return changes


def _unevenly_cut(old: Provenance, new: Provenance) -> set[str]:
    """The studies of both runs that did not stop at one point for every algorithm."""
    limits = [run.settings.get("upto", {}) | record.upto for run in (old, new) for record in run.algorithms]
    names = {key.partition(" ")[2] for key in old.studies if key in new.studies}
    return {name for name in names if len({limit.get(name) for limit in limits}) > 1}


def refuse_unpaired(old: Provenance, new: Provenance, what: str, asked: Collection[str] = ()) -> None:
    """Refuse two runs whose figures cannot be paired, in the studies ``asked`` for or else in all."""
    if changes := stimulus_changes(old, new, pairing=True):
        raise UsageError(f"{what}: {'; '.join(changes)}.")
    if uneven := sorted(name for name in _unevenly_cut(old, new) if name in asked or not asked):
        raise UsageError(
            f"{what}, as these studies were not cut short at the same point: {', '.join(uneven)}. "
            "Name the algorithms in place of their runs, or make the runs with the same --upto."
        )
    changed, same = [], []
    for key in (key for key in old.studies if key in new.studies):
        name = key.partition(" ")[2]
        if old.studies[key] == new.studies[key]:
            same.append(name)
        elif name in asked or not asked:
            changed.append(f"{name} (version {old.studies[key]} against {new.studies[key]})")
    if changed:
        raise UsageError(
            f"{what}, as these studies have changed their stimuli or their figures: {', '.join(changed)}. "
            "Make the older run again with what is installed now"
            + (f", or compare the rest with --study {','.join(same)}" if same else ".")
        )


def with_workers(client: dict[str, str], workers: dict[str, str]) -> dict[str, str]:
    """The workers' versions, which made the observations, and the client's beside any that differ."""
    return client | workers | {k + _CLIENT: v for k, v in client.items() if workers.get(k, v) != v}


def on_client(versions: dict[str, str]) -> dict[str, str]:
    """The inverse of :func:`with_workers`."""
    return versions | {k.removesuffix(_CLIENT): v for k, v in versions.items() if k.endswith(_CLIENT)}


def study_changes(old: Provenance, new: Provenance) -> list[str]:
    return list(_changed("the {} study's version", old.studies, new.studies))


def code_changes(old: Provenance, new: Provenance) -> list[str]:
    """The reasons why ``new`` cannot continue ``old``, besides its stimuli."""
    changes = list(_changed("{}'s version", old.versions, new.versions))
    changes += study_changes(old, new)
    if old.settings.get(SEARCH):
        changes.append("it is a search, which `snellen tune` continues")
    if sorted(old.settings.get("studies", [])) != sorted(new.settings.get("studies", [])):
        changes.append("other studies are asked for")
    for before, now in zip(old.algorithms, new.algorithms, strict=False):
        if before.name != now.name:
            changes.append(f"the algorithm was {before.name}, and is now {now.name}")
        elif before.secrets_check != now.secrets_check:
            changes.append(f"a secret parameter of {now.name} has changed")
        elif before.source_digest != now.source_digest:
            changes.append(f"the source of {now.name} has changed")
        else:
            changes += _changed(f"the parameter {{}} of {now.target}", before.parameters, now.parameters)
    return changes
