"""Carrying out a request: each algorithm in turn, in workers of its own."""

import contextlib
import time
from datetime import UTC, datetime
from pathlib import Path

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.hooks import Dataset
from snellen.contracts.results import FORMAT, AlgorithmRecord, DataRecord, Provenance, Results, Skipped
from snellen.contracts.serialisation import plain
from snellen.contracts.spec import Spec
from snellen.engine.inquiry import Inquiry, failure
from snellen.engine.lane import TaskFailed
from snellen.engine.messages import Assignment
from snellen.engine.pool import Pool
from snellen.engine.progress import Observer
from snellen.workflows import provenance
from snellen.workflows.request import Request


class Run:
    """One request's execution. ``store`` is a folder for its artefacts and its journal."""

    def __init__(self, request: Request, store: Path, observer: Observer) -> None:
        self._request, self._store, self._observer = request, store.resolve(), observer
        self._known = request.catalogue.lookup()
        self._algorithms: list[AlgorithmRecord] = []
        self._data: dict[str, DataRecord] = {}
        self._versions = provenance.versions(request.catalogue)

    def results(self, only: str | None = None) -> Results:
        """Run everything or, to replay a failure, ``only`` the job with that key."""
        request, started, clock = self._request, datetime.now(UTC), time.monotonic()
        self._refuse_mistakes_early()
        parts = [part for spec in request.specs for part in self._characterise(spec, only)]
        tables = [name for name in attrs.fields_dict(Results) if name not in ("format", "provenance")]
        return Results(
            format=FORMAT,
            provenance=Provenance(
                command=request.command(),
                started=started.isoformat(timespec="seconds"),
                seconds=time.monotonic() - clock,
                seed=request.settings.seed,
                settings=plain(request.settings) | {"studies": list(request.studies)},
                algorithms=self._algorithms,
                data=list(self._data.values()),
                versions=self._versions,
                machine=provenance.machine(request.jobs),
            ),
            **{name: [record for part in parts for record in getattr(part, name)] for name in tables},
        )

    def _refuse_mistakes_early(self) -> None:
        """A mistake in a later algorithm's name or parameters must not cost the earlier ones' work."""
        for spec in self._request.specs[1:]:
            if spec.parameters or spec.name not in self._known:
                with (
                    Pool(1, self._request.timeout, self._request.memory) as pool,
                    contextlib.suppress(TaskFailed),
                ):
                    pool.describe(spec, self._known)

    def _characterise(self, spec: Spec, only: str | None) -> list[Results]:
        request, name = self._request, str(spec)
        with request.pool() as pool:
            try:
                description = pool.describe(spec, self._known)
            except TaskFailed as error:
                self._algorithms.append(AlgorithmRecord(name=name))
                unbuilt = attrs.evolve(failure(name, "", error.fault), replay=request.command([spec]))
                return [Results(failures=[unbuilt])]
            self._algorithms.append(description.record)
            self._versions = description.versions | self._versions
            kind = description.subject.kind
            studies = request.studies_for(kind)
            absent = [study for study in request.studies or ["any"] if study not in {s.name for s in studies}]
            reason = f"No such study is installed for a {kind}."
            skipped = [Skipped(algorithm=name, study=study, reason=reason) for study in absent]
            if not studies:
                return [Results(skipped=skipped)]
            data_key = self._open_data(pool, request.layouts_for(kind))
            assignment = Assignment(
                spec, self._known, request.settings, self._store, description.subject, data_key
            )
            inquiries = pool.run(assignment, studies, self._observer, only)
        if only and not any(only in inquiry.outcomes or inquiry.fault for inquiry in inquiries):
            raise UsageError(f"With these settings there is no job {only!r} to replay.")
        named = Results(skipped=skipped if request.studies else [])
        return [named, *(self._with_replays(spec, inquiry) for inquiry in inquiries)]

    def _open_data(self, pool: Pool, layouts: tuple[Dataset, ...]) -> str | None:
        request = self._request
        if request.data is None:
            return None
        key = "data for " + " ".join(layout.name for layout in layouts)
        if key not in self._data:
            self._data[key] = pool.open_data(
                layouts, request.data, request.settings, self._store, key, self._observer
            )
        return key

    def _with_replays(self, spec: Spec, inquiry: Inquiry) -> Results:
        results = inquiry.results(str(spec))
        failures = [
            attrs.evolve(f, replay=self._request.command([spec], f.study, f.job)) for f in results.failures
        ]
        return attrs.evolve(results, failures=failures)
