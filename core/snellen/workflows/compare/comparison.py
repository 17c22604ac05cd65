"""``snellen.compare``: algorithms and finished runs, side by side on the same stimuli."""

import functools
import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.masking import MASK, masked
from snellen.contracts.results import RECORDS, Provenance, Results
from snellen.registry.inventory import inventory
from snellen.workflows import arguments
from snellen.workflows.compare import answer_tables, gates
from snellen.workflows.compare.repeating import Repeat
from snellen.workflows.compare.requirements import Requirement
from snellen.workflows.compare.selection import Selector
from snellen.workflows.compare.sequential import within_budget
from snellen.workflows.datasheet import Datasheet
from snellen.workflows.keywords import Keywords
from snellen.workflows.loading import specify
from snellen.workflows.run import comparability
from snellen.workflows.run.characterisation import expand, prepare, with_requirements
from snellen.workflows.run.output import Output
from snellen.workflows.run.privacy import Privacy

# One algorithm of one run.
Entry = tuple[Results, str]


@arguments.takes_settings
def compare(
    *contenders: Any,
    baseline: str | os.PathLike[str] | Results | None = None,
    labels: Sequence[str] = (),
    metrics: str | Iterable[str] = (),
    fail_inconclusive: bool = False,
    gate_timings: bool = False,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    resume: bool = False,
    progress: bool = True,
    **settings: Unpack[Keywords],
) -> Datasheet:
    """Compare algorithms by paired differences, or gate one against a baseline.

    Args:
        contenders: Whatever :func:`characterise` takes, or finished runs: their folders or their results;
            or tables of predictions for the same rows.
            A finished run is not run again, and the others are shown its stimuli.
        baseline: A finished run, or such a table. The one contender must then be no worse; see ``Datasheet.passed``.
        labels: What to call the algorithms, in order.
        metrics: The figures to judge, such as ``"rms_error at noise 5"``; the headline ones by default.
        fail_inconclusive: Whether a gate fails when it cannot tell.
        gate_timings: Whether a gate judges timings too.
        out, overwrite, resume, progress: As for :func:`characterise`.
        {settings}

    Returns:
        Every algorithm's results, with the answer first in ``decisions``.
    """
    named, chosen = expand(contenders, settings)
    metrics = arguments.converted("metrics", metrics, list[str])
    selectors = [Selector.parse(text) for text in metrics]
    labels = arguments.converted("labels", labels, list[str])
    tables = [answer_tables.is_table(contender) for contender in (*named, baseline)]
    stored = [None if table else _stored(contender) for contender, table in zip(named, tables, strict=False)]
    base = None if tables[-1] else baseline
    base = base if isinstance(base, Results | None) else _read("baseline", base)
    options = []
    if any(tables):
        finished = next(filter(None, (base, *stored)), None)
        given = (_replay(finished.provenance) if finished else {}) | {
            k: v for k, v in chosen.items() if v != {}
        }
        every = [
            answer_tables.scored(contender, given, progress) if table else run
            for contender, table, run in zip((*named, baseline), tables, (*stored, base), strict=True)
        ]
        stored, base = every[:-1], every[-1]
        if None not in stored:
            options = answer_tables.options_of(next(filter(None, itertools.compress(every, tables))))
            chosen = {name: chosen[name] for name in chosen.keys() & {"pictures", "requirements"}}
    places = [_place(*pair) for pair in zip([*named, baseline], [*stored, base], strict=True) if pair[1]]
    source = chosen.get("data") or _source([base, *stored])
    base, *stored = _published([base, *stored], source, chosen.get("pictures"))
    runs = [run for run in (base, *stored) if run is not None]
    if any(run.provenance.names_withheld for run in runs):
        chosen["pictures"] = False  # or the scenes could not be paired
    asked = chosen.get("study", [])
    for one, other in itertools.combinations(runs, 2):
        comparability.refuse_unpaired(
            one.provenance, other.provenance, "The stored runs cannot be compared", asked
        )
    count = sum(len(run.provenance.algorithms) if run else 1 for run in stored)
    if count != 1 if base else count < 2:
        raise UsageError(
            "A gate takes one algorithm." if base else "Name two or more algorithms or finished runs."
        )
    if len(labels) > count + bool(base) or len(set(labels)) < len(labels):
        raise UsageError("Give at most one label for each algorithm, and no label twice.")
    output = Output(None if out is None else arguments.path("out", out), overwrite, resume, progress)
    if output.folder and any(_is_in(run, output.folder) for run in runs):
        raise UsageError(f"{output.folder} holds a run that is being compared. Choose another --out.")
    requirements = [Requirement.parse(text) for text in chosen.pop("requirements", [])]
    fresh = [contender for contender, run in zip(named, stored, strict=True) if run is None]
    if fresh and "data" not in chosen and source and source.exists():
        chosen["data"] = source

    if base and len(base.provenance.algorithms) > 1 and fresh:
        _counterpart(base, masked(specify(fresh[0])))
    if ignored := [
        name
        for name, value in chosen.items()
        if not fresh and name not in ("study", "pictures") and value != {}
    ]:
        raise UsageError(f"Finished runs are not run again, so they take no {', '.join(ignored)}.")

    options += [f"--label={label}" for label in labels] + [f"--metric={text}" for text in metrics]
    options += ["--fail-inconclusive"] * fail_inconclusive + ["--gate-timings"] * gate_timings
    options += [] if fresh else [f"--study={name}" for name in asked]
    repeat = Repeat(stored, base, places, options)

    def conclude(new: Results) -> Results:
        made = iter(new.provenance.algorithms)
        entries = [
            (run or new, record.name)
            for run in stored
            for record in (run.provenance.algorithms if run else [next(made)])
        ]
        if base:
            entries.append((base, _counterpart(base, entries[0][1])))
        results = _merged(entries, _labels(entries, labels, gated=bool(base)), new if fresh else runs[0])
        if asked:
            kept = {name: [r for r in getattr(results, name) if r.study in (*asked, "")] for name in RECORDS}
            results = attrs.evolve(results, **kept)  # type: ignore[arg-type]
        if base:
            decision = gates.gate(results, selectors, strict=fail_inconclusive, timings=gate_timings)
        else:
            decision = gates.comparison(results, selectors)
        decision = attrs.evolve(decision, notes=decision.notes + _cautions(entries))
        provenance = attrs.evolve(results.provenance, command=repeat.command(new))
        return with_requirements(
            attrs.evolve(results, provenance=provenance, decisions=[decision]), requirements
        )

    if not fresh:
        with output.claim():
            return output.save(conclude(Results()))
    if runs and runs[0].provenance.names_withheld and "data" not in chosen:
        raise UsageError("The stored run does not name its data. Say where it is, with --data.")
    for name, value in (runs[0].provenance.settings.get("options", {}) if runs else {}).items():
        if MASK in str(value) and name not in chosen.get("options", {}):
            raise UsageError(f"The stored run does not hold its secret. Give it again, with --set {name}=...")
    if (
        runs
        and "data" not in chosen
        and not arguments.path("data", path := _replay(runs[0].provenance).get("data", ".")).exists()
    ):
        raise UsageError(
            f"The stored run used the data in {path}, which is not here. Say where it is, with --data."
        )
    request, _ = prepare(
        fresh, (_replay(runs[0].provenance) if runs else {}) | {k: v for k, v in chosen.items() if v != {}}
    )
    if len(kinds := request.registered_kinds()) > 1:
        raise UsageError(
            f"Only algorithms of one kind can be compared, and these are: {', '.join(sorted(kinds))}."
        )
    if request.budget and not runs:
        required = [requirement.selector for requirement in requirements]
        return output.run(request, conclude, carry_out=functools.partial(within_budget, selectors, required))
    return output.run(request, conclude, baseline=runs[0].provenance if runs else None)


def _source(runs: Sequence[Results | None]) -> Path | None:
    """The path of the stored runs' data, if any of them gives it."""
    named = (run.provenance for run in runs if run and not run.provenance.names_withheld)
    return next((arguments.path("data", record.path) for run in named for record in run.data), None)


def _published(runs: Sequence[Results | None], source: Any, pictures: bool | None) -> list[Results | None]:
    """The stored runs as they may be published. If one has pseudonyms all get them, so that scenes pair."""
    data = source if isinstance(source, Path) else None
    if any(run and run.provenance.names_withheld for run in runs):
        if pictures:
            raise UsageError("A stored run has no pictures or file names. Leave out --pictures.")
        if data and not data.exists() and None not in runs[1:]:
            raise UsageError(
                f"Only some of these runs name their files, and pairing them needs the data in {data}."
            )
        pictures = False
    return [
        run
        if not run or run.provenance.names_withheld
        else Privacy.of_stored(run, pictures, data).publish(run)
        for run in runs
    ]


def _read(name: str, path: Any) -> Results:
    return Datasheet.read(arguments.path(name, path))


def _stored(contender: Any) -> Results | None:
    if isinstance(contender, Results):
        return contender
    if isinstance(contender, os.PathLike):
        return _read("A finished run", contender)
    if not isinstance(contender, str):
        return None
    is_file = contender.endswith(".json") and "=" not in contender
    is_folder = os.path.isfile(os.path.join(contender, "results.json"))  # noqa: PTH113, PTH118
    is_path = contender.endswith(("/", os.sep)) or (os.path.isdir(contender) and os.sep in contender)  # noqa: PTH112
    if is_folder and contender in inventory().lookup():  # the algorithm is meant; ./NAME is the folder
        return None
    return _read("A finished run", contender) if is_file or is_folder or is_path else None


def _place(named: Any, run: Results | None) -> Path | None:
    """Where a finished run is kept, if anywhere."""
    return getattr(run, "folder", None) if isinstance(named, Results) else Path(named)


def _is_in(run: Results, folder: Path) -> bool:
    return isinstance(run, Datasheet) and run.folder is not None and run.folder.resolve() == folder.resolve()


def _replay(provenance: Provenance) -> dict[str, Any]:
    """The settings that show a stored run's stimuli again."""
    settings = dict(provenance.settings)
    settings["study"] = settings.pop("studies", [])
    return settings | ({"data": provenance.data[0].path} if provenance.data else {})


def _counterpart(baseline: Results, name: str) -> str:
    names = [record.name for record in baseline.provenance.algorithms]
    if name in names or len(names) == 1:
        return name if name in names else names[0]
    raise UsageError(f"The baseline holds {', '.join(names) or 'nothing'}, and none of them is {name}.")


def _labels(entries: Sequence[Entry], given: Sequence[str], gated: bool) -> list[str]:
    labels = [*given, *(name for _, name in entries[len(given) :])]
    if gated and len(given) < 2:
        labels[1] = f"baseline {labels[1]}"
    return [f"{label} ({i + 1})" if labels.count(label) > 1 else label for i, label in enumerate(labels)]


def _merged(entries: Sequence[Entry], labels: Sequence[str], main: Results) -> Results:
    labelled = list(zip(entries, labels, strict=True))
    records: dict[str, Any] = {
        table: [
            attrs.evolve(record, algorithm=label)
            for (run, name), label in labelled
            for record in getattr(run, table)
            if record.algorithm == name
        ]
        for table in RECORDS
    }
    algorithms = [
        attrs.evolve(record, name=label, spec=record.spec or name)
        for (run, name), label in labelled
        for record in run.provenance.algorithms
        if record.name == name
    ]
    return Results(provenance=attrs.evolve(main.provenance, algorithms=algorithms), **records)


def _cautions(entries: Sequence[Entry]) -> list[str]:
    runs = [run.provenance for run, _ in entries]
    cautions = []
    if len({run.machine.get("processor") for run in runs}) > 1:
        cautions.append("The runs were made on different processors, so their timings cannot be compared.")
    shown: dict[tuple[str, str], set[str]] = {}
    for run, name in entries:
        traits = next(record.traits for record in run.provenance.algorithms if record.name == name)
        for section in (s for s in run.sections if s.algorithm == name):
            shown.setdefault((section.study, str(sorted(traits.items()))), set()).add(section.stimuli)
    changed = sorted({study for (study, _), digests in shown.items() if len(digests) > 1})
    if (
        changed
        and len({str(sorted(run.versions.items())) + str(run.machine.get("processor")) for run in runs}) > 1
    ):
        cautions.append(
            f"The stimuli of {', '.join(changed)} were not the same to the last bit, as libraries or processors differ."
        )
    return cautions
