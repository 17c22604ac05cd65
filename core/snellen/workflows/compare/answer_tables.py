"""Tables of predictions, named in the place of algorithms or finished runs."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.results import RECORDS, Results
from snellen.contracts.system import command_lines
from snellen.data.files.tables.reading import table_stem
from snellen.workflows.run.characterisation import characterise
from snellen.workflows.run.privacy import COMMENT, Privacy

_STAND_IN = "predictions"  # the algorithm that repeats a table's answers


def is_table(contender: Any) -> bool:
    if not isinstance(contender, str | os.PathLike) or not os.path.isfile(contender):  # noqa: PTH113 (it never raises)
        return False
    return Path(contender).suffix == ".npz" or table_stem(Path(contender)) is not None


def scored(table: Any, settings: Mapping[str, Any], progress: bool) -> Results:
    """The table's own run, under the file's name. The comparison withholds names, so that all get one key."""
    path, own = Path(table), {name: value for name, value in settings.items() if name != "requirements"}
    own.update(data=path, pictures=True)
    run = characterise(_STAND_IN, progress=progress, **own)
    if not run.measurements:
        raise UsageError(" ".join([f"{table} gave no figures.", *(row.reason for row in run.skipped[:1])]))
    name = path.name if path.is_absolute() else path.as_posix()
    name = _STAND_IN if Privacy([], path, settings.get("pictures")).withholds else name
    records: dict[str, Any] = {
        part: [attrs.evolve(record, algorithm=name) for record in getattr(run, part)] for part in RECORDS
    }
    algorithms = [attrs.evolve(record, name=name, spec=_STAND_IN) for record in run.provenance.algorithms]
    return Results(provenance=attrs.evolve(run.provenance, algorithms=algorithms), **records)


def options_of(run: Results) -> list[str]:
    """The settings with which a table was scored, as they are typed."""
    words = command_lines.split(run.provenance.command.partition(COMMENT)[0])[3:]
    del words[(place := words.index("--data")) : place + 2]
    return [word for word in words if word != "--pictures"]
