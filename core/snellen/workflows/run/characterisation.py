"""``snellen.characterise``: from algorithms to their datasheets."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs

from snellen.contracts import clock
from snellen.contracts.masking import Mask, with_home
from snellen.contracts.results import Results
from snellen.contracts.settings import Settings
from snellen.contracts.spec import Spec
from snellen.registry.inventory import inventory
from snellen.workflows import arguments
from snellen.workflows.choices import SETTINGS
from snellen.workflows.compare.requirements import Requirement, check
from snellen.workflows.datasheet import Datasheet
from snellen.workflows.keywords import Keywords
from snellen.workflows.loading import specify
from snellen.workflows.run.experiment_files import is_experiment, read_experiment
from snellen.workflows.run.output import Output
from snellen.workflows.run.privacy import masking_errors
from snellen.workflows.run.request import Request
from snellen.workflows.toml_text import key_of


@arguments.takes_settings
@clock.command()
def characterise(
    *algorithms: Any,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    replay: str | None = None,
    progress: bool = True,
    **settings: Unpack[Keywords],
) -> Datasheet:
    """Run the studies on each algorithm, in worker processes, and return the results.

    Args:
        algorithms: Names such as ``"harris,sigma=2"`` or ``"file.py:Name"``, or live classes, instances
            and functions; or an experiment file, whose settings those given here override.
        out: A folder for the report, the CSV and the JSON. Without it nothing is written.
        overwrite: Whether ``out`` may replace a finished run.
        resume: Whether to continue the unfinished run in ``out``.
        replay: A job's key, to run that job alone and return only its failures.
        progress: Whether to show a forecast and a progress bar.
        {settings}

    Returns:
        A :class:`Datasheet`. For example, ``characterise("harris", effort="quick").select("rms_error")`` is a
        list of :class:`Measurement`.

    Raises:
        UsageError: If the request or the data is wrong. An algorithm's failures are results.
    """
    folder = None if out is None or replay else arguments.path("out", out)
    request, required = prepare(algorithms, settings)
    request = attrs.evolve(request, with_reference=not replay)
    output = Output(folder, overwrite, resume, progress, decides=bool(required))
    return output.run(
        request, lambda results: with_requirements(results, [] if replay else required), only=replay
    )


def prepare(algorithms: Sequence[Any], given: Mapping[str, Any]) -> tuple[Request, list[Requirement]]:
    """The request and the requirements that :func:`characterise`'s arguments spell."""
    named, chosen = expand(algorithms, given)
    with masking_errors(Mask(named, chosen.get("options"), chosen.get("beside"))):
        return _request(named, chosen)


def _request(named: Sequence[Any], chosen: Mapping[str, Any]) -> tuple[Request, list[Requirement]]:
    found, own = inventory(), {SETTINGS[keyword].name: value for keyword, value in chosen.items()}
    settings = {name: with_home(own.pop(name)) for name in attrs.fields_dict(Settings) if name in own}
    spelt = {key_of(entry.name): entry.name for entry in found.perturbations}
    levels = settings.get("perturbations", {}).items()
    settings["perturbations"] = {spelt.get(key_of(name), name): given for name, given in levels}
    own["studies"] = tuple(dict.fromkeys(own.get("studies", ())))
    if not isinstance(own.get("data"), Path | None):
        own["table"] = own.pop("data").screened(chosen.get("options", {}))
    request = Request(
        specs=_specs(named, chosen.get("kind")), inventory=found, settings=Settings(**settings), **own
    )
    return request, [Requirement.parse(text) for text in request.requirements]


def expand(algorithms: Sequence[Any], given: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The algorithms with any experiment file replaced by its own, and the settings that were really given."""
    named, chosen = list[Any](), dict[str, Any]()
    for algorithm in (
        item for entry in algorithms for item in (entry if isinstance(entry, list | tuple) else [entry])
    ):
        own, settings = read_experiment(Path(algorithm)) if is_experiment(algorithm) else ([algorithm], {})
        named += own
        chosen |= settings
    for name, value in arguments.settings(given).items():
        if isinstance(value, dict):
            chosen[name] = chosen.get(name, {}) | value
        elif name == "requirements":
            chosen[name] = chosen.get(name, ()) + value
        elif value != ():
            chosen[name] = value
    return named, chosen


def with_requirements(results: Results, requirements: Sequence[Requirement]) -> Results:
    if not requirements:
        return results
    return attrs.evolve(results, decisions=[*results.decisions, check(requirements, results)])


def _specs(algorithms: Sequence[Any], kind: str | None) -> tuple[Spec, ...]:
    """A spec for each algorithm. Live objects of one class are told apart by a number."""
    specs, uses = [], Counter[str]()
    for spec in (specify(algorithm, kind) for algorithm in algorithms):
        uses[spec.name] += 1
        again = spec.pickled is not None and uses[spec.name] > 1
        specs.append(attrs.evolve(spec, name=f"{spec.name}-{uses[spec.name]}") if again else spec)
    return tuple(specs)
