"""Carrying out a request: each algorithm in turn, in workers of its own."""

import contextlib
import time
from collections.abc import Iterator
from datetime import UTC, datetime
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
from snellen.contracts.serialisation import plain
from snellen.contracts.spec import Spec
from snellen.engine.cluster import Cluster
from snellen.engine.inquiry import Inquiry, failure
from snellen.engine.lane import TaskFailed
from snellen.engine.messages import Assignment
from snellen.engine.pool import Pool
from snellen.engine.progress import Observer
from snellen.engine.store import Artefacts, Journal
from snellen.workflows import provenance, sameness, workspace
from snellen.workflows.request import Request

_UNFOLLOWED = {
    "gain": "The gain that was given does not apply to this study, whose added noise is its own.",
    "perturbations": "The perturbation levels that were given do not apply to this study.",
}


class Run:
    """One request's execution.

    Args:
        store: A folder for its artefacts and its journal.
        earlier: The run that it must equal in everything, as it continues that one.
        baseline: A run whose stimuli it must repeat.
    """

    def __init__(
        self,
        request: Request,
        store: Path,
        observer: Observer,
        earlier: Provenance | None = None,
        baseline: Provenance | None = None,
    ) -> None:
        self._request, self._store, self._observer = request, store.resolve(), observer
        self._earlier, self._baseline = earlier, baseline
        self._known = request.catalogue.lookup()
        self._journal = Journal(self._store)
        self._algorithms: list[AlgorithmRecord] = []
        self._data: dict[str, DataRecord] = {}
        self._studies: dict[str, int] = {}
        self._versions = provenance.versions(request.catalogue)
        self._started, self._clock = datetime.now(UTC), time.monotonic()

    def results(self, only: str | None = None) -> Results:
        """Run everything or, to replay a failure, ``only`` the job with that key."""
        self._refuse_mistakes_early()
        with self._cluster() as cluster:
            parts = [part for spec in self._request.specs for part in self._characterise(spec, only, cluster)]
        records = {name: [record for part in parts for record in getattr(part, name)] for name in RECORDS}
        return Results(format=FORMAT, provenance=self._provenance(), **records)

    def verify(self) -> None:
        """Run nothing, but refuse as :meth:`results` would if this is not the earlier run."""
        for spec in self._request.specs:
            self._characterise(spec, None, None, verify=True)

    def _provenance(self) -> Provenance:
        request = self._request
        return Provenance(
            command=request.command(),
            started=self._started.isoformat(timespec="seconds"),
            seconds=time.monotonic() - self._clock,
            seed=request.settings.seed,
            settings=plain(request.settings) | {"studies": list(request.studies)},
            studies=self._studies,
            algorithms=self._algorithms,
            data=list(self._data.values()),
            versions=self._versions,
            machine=provenance.machine(request.jobs),
        )

    @contextlib.contextmanager
    def _cluster(self) -> Iterator[Cluster | None]:
        request = self._request
        if not request.scheduler:
            yield None
            return
        with contextlib.closing(
            Cluster(request.scheduler, request.timeout, request.memory, request.data)
        ) as cluster:
            yield cluster

    def _refuse_mistakes_early(self) -> None:
        """A mistake in a later algorithm's name or parameters must not cost the earlier ones' work."""
        for spec in self._request.specs[1:]:
            if str(spec) not in self._known:
                with (
                    Pool(1, self._request.timeout, self._request.memory) as pool,
                    contextlib.suppress(TaskFailed),
                ):
                    pool.describe(spec, self._known)

    def _refuse_changes(self) -> None:
        now, earlier = self._provenance(), self._earlier
        if self._baseline:
            sameness.refuse_unpaired(self._baseline, now, "The stored run cannot be compared with this one")
        if earlier and (
            changes := sameness.stimulus_changes(earlier, now) + sameness.code_changes(earlier, now)
        ):
            raise UsageError(
                f"Cannot resume: {'; '.join(changes)}. To start afresh, use --overwrite in place of --resume."
            )
        if not earlier or len(now.algorithms) > len(earlier.algorithms):
            workspace.save_provenance(self._store, now)

    def _characterise(
        self, spec: Spec, only: str | None, cluster: Cluster | None, verify: bool = False
    ) -> list[Results]:
        request, name = self._request, str(spec)
        with request.pool() as pool:
            try:
                description = pool.describe(spec, self._known)
            except TaskFailed as error:
                self._algorithms.append(AlgorithmRecord(name=name))
                self._refuse_changes()
                unbuilt = attrs.evolve(failure(name, "", error.fault), replay=request.command([spec]))
                return [Results(failures=[unbuilt])]
            self._algorithms.append(description.record)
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
            data_key = self._open_data(pool, subject.kind) if studies else None
            self._refuse_changes()
            if verify or not studies:
                return [skipped]
            assignment = Assignment(spec, self._known, request.settings, self._store, subject, data_key)
            inquiries = pool.run(
                assignment, description, studies, self._journal, self._observer, only, cluster
            )
        if only and not any(only in inquiry.outcomes or inquiry.fault for inquiry in inquiries):
            raise UsageError(f"With these settings there is no job {only!r} to replay.")
        return [skipped, *(self._results_of(spec, inquiry) for inquiry in inquiries)]

    def _open_data(self, pool: Pool, kind: str) -> str | None:
        """The key of the user's data among the artefacts, if there is any."""
        request, layouts = self._request, self._request.layouts_for(kind)
        key = "data for " + " ".join(layout.name for layout in layouts)
        if key in self._data:
            return key
        if request.data:
            self._data[key] = pool.open_data(
                layouts, request.data, request.settings, self._store, key, self._observer
            )
        elif table := request.table:
            if kind != "classifier":
                raise UsageError(f"Only a classifier takes (X, y). Give this {kind} the path of its data.")
            Artefacts(self._store).put(key, table)
            self._data[key] = DataRecord(
                path="(X, y)", layout="arrays", digest=table.digest, notes=list(table.notes)
            )
        return key if key in self._data else None

    def _results_of(self, spec: Spec, inquiry: Inquiry) -> Results:
        request, results = self._request, inquiry.results(str(spec))
        notes = [
            note
            for setting, note in _UNFOLLOWED.items()
            if getattr(request.settings, setting) and setting not in inquiry.study.follows
        ]
        return attrs.evolve(
            results,
            failures=[
                attrs.evolve(f, replay=request.command([spec], f.study, f.job)) for f in results.failures
            ],
            sections=[attrs.evolve(section, notes=section.notes + notes) for section in results.sections],
        )
