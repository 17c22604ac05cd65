"""Carrying out a request: each algorithm in turn, in workers of its own."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.results import (
    FORMAT,
    RECORDS,
    AlgorithmRecord,
    DataRecord,
    Provenance,
    Results,
    Skipped,
)
from snellen.contracts.spec import Spec
from snellen.engine.cluster.client import Cluster
from snellen.engine.forecast import Forecaster
from snellen.engine.messages import Assignment, Description, Fault
from snellen.engine.pacing import Budget, Budgeted, Pace
from snellen.engine.progress import Observer
from snellen.engine.store import Artefacts
from snellen.engine.study_state import StudyState, failure
from snellen.engine.workers.pool import Pool
from snellen.engine.workers.worker_process import OutOfTime, TaskFailed
from snellen.workflows.run import comparability, reference
from snellen.workflows.run.budgets import budget_of, too_late
from snellen.workflows.run.model_files import ModelFiles
from snellen.workflows.run.privacy import masking_errors
from snellen.workflows.run.recording import RunRecord
from snellen.workflows.run.request import Request

_UNFOLLOWED = {
    "gain": "The gain that was given does not apply to this study, whose added noise is its own.",
    "camera": "The camera that was given does not apply to this study.",
    "perturbations": "The perturbation levels that were given do not apply to this study.",
}


class Run(RunRecord):
    """One request's execution.

    Args:
        store: A folder for its artefacts and its journal. No job in that journal is run again, so a second
            ``Run`` in one store, with a larger ``upto``, extends the first.
        earlier: The run that it must equal in everything, as it continues that one.
        baseline: A run whose stimuli it must repeat.
        budget: Its time, in place of the request's, which counts from the start of the command.
    """

    def __init__(
        self,
        request: Request,
        store: Path,
        observer: Observer,
        earlier: Provenance | None = None,
        baseline: Provenance | None = None,
        budget: Budget | None = None,
    ) -> None:
        super().__init__(request, store, earlier, baseline)
        self._known, self._budget = request.inventory.lookup(), budget or budget_of(request)
        label = ", ".join(map(str, request.specs))
        self._observer = Forecaster(
            observer, label, len(request.specs), request.budget, request.settings.effort
        )

    def results(self, only: str | None = None) -> Results:
        """Run everything or, to replay a failure, ``only`` the job with that key."""
        with masking_errors(self._privacy.masked), self._observer:
            return self._privacy.publish(self._results(only))

    def _results(self, only: str | None) -> Results:
        self._refuse_mistakes_early()
        with self._cluster() as cluster:
            parts = [part for spec in self._request.specs for part in self._characterise(spec, only, cluster)]
        records = {name: [record for part in parts for record in getattr(part, name)] for name in RECORDS}
        self._refuse_unpaired()  # a budget may have cut this run shorter
        for row in (row for part in parts for row in part.references):
            if row not in records.setdefault("references", []):  # algorithms may share a reference
                records["references"].append(row)
        return Results(format=FORMAT, provenance=self._provenance(finished=True), **records)

    def verify(self) -> None:
        """Run nothing, but refuse as :meth:`results` would if this is not the earlier run."""
        if self._earlier:  # no worker of a cluster is asked
            self._earlier = attrs.evolve(
                self._earlier, versions=comparability.on_client(self._earlier.versions)
            )
        with masking_errors(self._privacy.masked):
            for spec in self._request.specs:
                self._characterise(spec, None, None, verify=True)
        if self._earlier and self._request.data and self._earlier.names_withheld != self._privacy.withholds:
            raise UsageError("The finished run made the other choice of --pictures. Use --overwrite.")

    @contextlib.contextmanager
    def _cluster(self) -> Iterator[Cluster | None]:
        request = self._request
        if not request.scheduler:
            yield None
            return
        with contextlib.closing(
            Cluster(request.scheduler, request.timeout, request.memory, request.data)
        ) as cluster:
            self._workers = cluster
            yield cluster

    def _refuse_mistakes_early(self) -> None:
        """A mistake in a later algorithm's name or parameters must not cost the earlier ones' work."""
        beside = self._request.chosen_reference() if self._request.with_reference else None
        for spec in [*self._request.specs[1:], *([beside] if beside else [])]:
            if str(spec) not in self._known:
                with (
                    Pool(1, self._request.timeout, self._request.memory) as pool,
                    contextlib.suppress(TaskFailed, OutOfTime),
                ):
                    pool.describe(spec, self._known, self._budget.share(4).end if self._budget else math.inf)

    def _describe(self, pool: Pool, spec: Spec, until: float) -> Description:
        return pool.describe(spec, self._known, until)

    def _pace(self, budget: Budget | None) -> Pace:
        return Budgeted(budget) if budget else Pace()

    def _characterise(
        self, spec: Spec, only: str | None, cluster: Cluster | None, verify: bool = False
    ) -> list[Results]:
        request, name = self._request, str(spec)
        ignored = [self._store, *([request.data] if request.data else [])]
        self._files = ModelFiles(ignored, relative=not Path(spec.name).is_absolute())
        left = len(request.specs) - len(self._algorithms)
        budget = self._budget.share(left) if self._budget and not (only or verify) else None
        until = budget.jobs_dropped if budget else math.inf
        with request.pool() as pool:
            try:
                description = self._describe(pool, spec, until)
            except OutOfTime:
                kinds = request.registered_kinds() or request.inventory.kinds
                late = {study.name: 0 for kind in kinds for study in request.studies_for(kind)}
                self._algorithms.append(AlgorithmRecord(name=name, upto=late))
                return [too_late(name, ["any"], "it was built")]
            except TaskFailed as error:
                self._algorithms.append(AlgorithmRecord(name=name))
                self._refuse_changes()
                unbuilt = attrs.evolve(failure(name, "", error.fault), replay=request.command([spec]))
                return [Results(failures=[unbuilt])]
            self._record(description)
            self._versions = description.versions | self._versions
            subject = description.subject
            if len(request.specs) == 1:
                request.refuse_foreign_studies([subject.kind])
            studies = request.studies_for(subject.kind)
            self._studies |= {f"{subject.kind} {study.name}": study.version for study in studies}
            absent = set(request.studies) - {study.name for study in studies} or ([] if studies else ["any"])
            reason = f"No such study is installed for the kind {subject.kind}."
            skipped = Results(
                skipped=[Skipped(algorithm=name, study=study, reason=reason) for study in sorted(absent)]
            )
            try:
                data_key = self._open_data(pool, subject.kind, until) if studies else None
            except OutOfTime:
                late = {study.name: 0 for study in studies}
                self._algorithms[-1] = attrs.evolve(self._algorithms[-1], upto=late)
                return [skipped, too_late(name, late, "the data was read")]
            if verify or not studies:
                self._refuse_changes()
                return [skipped]
            only = only and self._privacy.job(only)
            assignment = Assignment(
                spec,
                self._known,
                request.settings,
                self._store,
                subject,
                data_key,
                request.inventory.perturbations,
            )
            faults: list[Fault] = []
            if any(study.headline or study.kind != subject.kind for study in studies):
                assignment, faults = self._with_inferred_traits(pool, assignment, until)
            beside = reference.choose(request, pool, assignment, until)
            possible = {} if beside else reference.candidates(request, assignment)
            self._observer.after = reference.USUAL_SECONDS * bool(beside or possible)
            states = pool.run(
                assignment,
                description,
                studies,
                self._journal,
                self._observer,
                self._pace(
                    reference.without_its_share(budget) if budget and (beside or possible) else budget
                ),
                only,
                cluster,
                self._refuse_changes,
            )
            if beside := beside or reference.by_figures(possible, states):
                theirs = reference.Reference(beside, request, pool, assignment, description, states)
                found = theirs.run(self._privacy.masked, budget, cluster)
                self._algorithms[-1] = attrs.evolve(
                    self._algorithms[-1], reference=found.name, reference_note=found.note
                )
                skipped.references.extend(found.figures)
        if only and not any(only in state.outcomes or state.fault for state in states):
            raise UsageError(f"With these settings there is no job {only!r} to replay.")
        studied = [self._results_of(spec, state) for state in states]
        if faults and not any(
            own.failures for own in studied
        ):  # else the studies tell it, with a replay of one job
            first = failure(subject.name, "first call", faults[0], count=len(faults))
            skipped.failures.append(attrs.evolve(first, replay=request.command([spec])))
        if request.settings.real_only and not skipped.failures:
            _refuse_without_truth(states)
        upto = {state.study.name: state.limit or 0 for state in states if state.cut}
        self._algorithms[-1] = attrs.evolve(self._algorithms[-1], upto=upto)
        return [skipped, *studied]

    def _with_inferred_traits(
        self, pool: Pool, assignment: Assignment, until: float
    ) -> tuple[Assignment, list[Fault]]:
        """With the traits that its kind finds it to have; or, if it finds none, the faults that may have hidden them."""
        subject, infers = assignment.subject, self._known.kinds[assignment.subject.kind].infers
        try:
            found, faults = pool.ask("infer", assignment, until=until) if infers else ({}, [])
        except OutOfTime:
            return assignment, []
        except TaskFailed as error:
            return assignment, [error.fault]
        self._algorithms[-1] = attrs.evolve(self._algorithms[-1], traits=self._algorithms[-1].traits | found)
        subject = attrs.evolve(subject, traits=attrs.evolve(subject.traits, **found))
        return attrs.evolve(assignment, subject=subject), [] if found else faults

    def _open_data(self, pool: Pool, kind: str, until: float) -> str | None:
        """The key of the user's data among the artefacts, if there is any."""
        request, layouts = self._request, self._request.layouts_for(kind)
        key = "data for " + " ".join(layout.name for layout in layouts)
        if key in self._data:
            return key
        if request.data:
            self._data[key] = pool.open_data(
                layouts, request.data, request.settings, self._store, key, self._observer, until
            )
            if request.data.is_file():
                notes, artefacts = self._data[key].notes, Artefacts(self._store)
                self._privacy.learn_listed(lambda: (t for t in artefacts.texts(key) if t not in notes))
        elif table := request.table:
            if not self._known.kinds[kind].takes_arrays:
                raise UsageError(f"This {kind} does not take (X, y). Give it the path of its data.")
            Artefacts(self._store).put(key, table)
            self._data[key] = DataRecord(
                path="(X, y)", layout="arrays", digest=table.digest, notes=list(table.notes)
            )
        return key if key in self._data else None

    def _results_of(self, spec: Spec, state: StudyState) -> Results:
        request, results = self._request, state.results(str(spec))
        notes = [
            note
            for setting, note in _UNFOLLOWED.items()
            if getattr(request.settings, setting) and setting not in state.study.follows
        ]
        return attrs.evolve(
            results,
            failures=[
                attrs.evolve(f, replay=request.command([spec], f.study, f.job)) for f in results.failures
            ],
            sections=[attrs.evolve(section, notes=section.notes + notes) for section in results.sections],
        )


def _refuse_without_truth(states: list[StudyState]) -> None:
    if all(state.skipped and not (state.cut or state.fault or state.hopeless_jobs) for state in states):
        tried = [f"\n  {state.study.name}: {state.skipped}" for state in states if state.study.real]
        raise UsageError(
            "--real-only leaves nothing to run, as none of these studies can use your data's own truth."
            + "".join(tried)
        )
