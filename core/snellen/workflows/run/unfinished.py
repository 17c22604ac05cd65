"""The datasheet of what an interrupted run had finished.

The folder may be a stranger's, so nothing that it names is run: the algorithm is not built, no artefact is
unpickled, and the jobs are planned afresh by the installed studies. Only observations, which are JSON, are read.
"""

import itertools
import shutil
from collections.abc import Sequence
from pathlib import Path

import attrs
from attrs import frozen

import snellen
from snellen.contracts.errors import UsageError
from snellen.contracts.masking import with_home
from snellen.contracts.results import AlgorithmRecord, Provenance
from snellen.contracts.settings import Settings
from snellen.contracts.spec import Spec
from snellen.contracts.studies import Subject
from snellen.contracts.system import command_lines
from snellen.engine.messages import Description
from snellen.engine.pacing import Budget, Finished, Pace
from snellen.engine.progress import Silent
from snellen.engine.store import Journal
from snellen.engine.workers.pool import Pool
from snellen.registry.inventory import inventory
from snellen.report import files
from snellen.workflows import arguments
from snellen.workflows.datasheet import claimed
from snellen.workflows.run import comparability
from snellen.workflows.run.execution import Run
from snellen.workflows.run.folders import writing_to
from snellen.workflows.run.privacy import COMMENT
from snellen.workflows.run.request import Request
from snellen.workflows.run.workspace import earlier_provenance, find_store, workspace


def report_unfinished(folder: Path, data: Path | None = None) -> None:
    """Write the files of the run in ``folder`` as far as it came, and leave its working files as they are.

    The results of a finished run, which this one was to replace, stay.
    """
    with claimed(folder, overwrite=True, decides=False), workspace(None, False, False) as scratch:
        store = find_store(folder)
        if not (store and (stored := earlier_provenance(store))):
            raise UsageError(f"The run in {folder} has no finished job.")
        if stored.settings.get(comparability.SEARCH):
            raise UsageError(f"{folder} holds an unfinished search. Repeat its command with --resume.")
        finished = (folder / files.RESULTS).exists() and files.read_results(folder).provenance
        if finished and finished.started != stored.started:
            return
        shutil.copyfile(Journal.file(store), Journal.file(scratch))
        results = _Summaries(_request(stored, data), scratch, stored).results()
        own = results.provenance
        upto = {"upto": own.settings["upto"]}
        seconds = sum(section.seconds for section in results.sections) / (stored.machine.get("workers") or 1)
        provenance = attrs.evolve(
            stored,
            command=own.command,
            settings=stored.settings | upto,
            algorithms=own.algorithms,
            seconds=seconds,
        )
        with writing_to(folder):
            files.write_run(attrs.evolve(results, provenance=provenance), folder)


@frozen(kw_only=True)
class _Stored(Request):
    """A request as a run recorded it. Its specs are names alone, which lead to no code."""

    line: str

    def __attrs_post_init__(self) -> None:
        pass

    def command(
        self, specs: Sequence[Spec] = (), study: str = "", job: str = "", cut: dict[str, int] | None = None
    ) -> str:
        line, mark, comment = self.line.partition(COMMENT)
        given = list(itertools.dropwhile(lambda word: not word.startswith("--"), command_lines.split(line)))
        replaced = {"--upto", *["--study"] * bool(study)}
        words = [
            word for before, word in itertools.pairwise(["", *given]) if replaced.isdisjoint((before, word))
        ]
        words += ["--study", study] * bool(study) + ["--replay", job] * bool(job)
        for name, jobs in (cut or {}).items():
            words += ["--upto", f"{name}={jobs}"]
        return (
            command_lines.join(["snellen", "characterise", *map(str, specs or self.specs), *words])
            + mark
            + comment
        )


def _request(stored: Provenance, data: Path | None) -> Request:
    if stored.data and stored.data[0].layout == "arrays":
        raise UsageError(
            "This run's data was in memory. Repeat the call with resume=True, and a budget if you wish."
        )
    if stored.data and not data:
        data = None if stored.names_withheld else arguments.path("data", stored.data[0].path)
        if not (data and data.exists()):
            raise UsageError("The run's data is needed for its summaries. Say where it is, with --data.")
    given = {name: value for name, value in stored.settings.items() if name in attrs.fields_dict(Settings)}
    try:
        words = command_lines.split(stored.command.partition(COMMENT)[0])
    except ValueError as error:
        raise UsageError(f"The run's record of its command is damaged: {error}") from None
    return _Stored(
        specs=tuple(Spec(record.name) for record in stored.algorithms if record.kind),
        inventory=inventory(),
        settings=Settings(**with_home(arguments.settings(given))),
        studies=tuple(stored.settings.get("studies", ())),
        data=data,
        pictures=False
        if stored.names_withheld or "--no-pictures" in words
        else "--pictures" in words or None,
        line=stored.command,
    )


class _Summaries(Run):
    """A run in which no job starts."""

    retries = False  # or the jobs that killed their workers would vanish

    def __init__(self, request: Request, store: Path, stored: Provenance) -> None:
        super().__init__(request, store, Silent())
        self._stored = stored

    def _refuse_mistakes_early(self) -> None:
        pass

    def _describe(self, pool: Pool, spec: Spec, until: float) -> Description:
        record = next(record for record in self._stored.algorithms if record.name == spec.name)
        self._known.kind(record.kind)
        if not record.methods:
            raise UsageError("An earlier version of Snellen began this run, and only that can end it.")
        return Description(_subject(record), record, [], "", {}, {}, [], set())

    def _record(self, description: Description) -> None:
        self._algorithms.append(description.record)

    def _pace(self, budget: Budget | None) -> Pace:
        return Finished()

    def _refuse_changes(self) -> None:
        now = self._privacy.publish(self._provenance())
        changes = comparability.stimulus_changes(self._stored, now) + comparability.study_changes(
            self._stored, now
        )
        if changes:
            raise UsageError(f"The unfinished run cannot be summarised: {'; '.join(changes)}.")


def _subject(record: AlgorithmRecord) -> Subject:
    known = attrs.fields_dict(snellen.Traits).keys() - {"added"}
    added = {name: value for name, value in record.traits.items() if name not in known}
    try:
        traits = snellen.Traits(
            **{name: record.traits[name] for name in known & record.traits.keys()}, added=added
        )
    except (TypeError, ValueError) as error:
        raise UsageError(f"The run's record of its algorithm is damaged: {error}") from None
    return Subject(record.name, record.kind, traits, frozenset(record.methods), record.parameters)
