"""What a run has used so far: saved as it goes, and checked against the run that it continues or repeats."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.results import (
    AlgorithmRecord,
    DataRecord,
    Provenance,
)
from snellen.contracts.serialisation import plain
from snellen.engine.cluster.client import Cluster
from snellen.engine.messages import Description, FileUse, Outcome
from snellen.engine.store import Journal
from snellen.workflows.run import comparability, provenance, workspace
from snellen.workflows.run.model_files import ModelFiles
from snellen.workflows.run.request import Request

_MOST_CHANGES = 8  # in a refusal
_UNPAIRED = "The stored run cannot be compared with this one"


class _WatchedJournal(Journal):
    """Shows each outcome to ``watch`` first, so that no job is kept without the files that it used."""

    def __init__(
        self, store: Path, watch: Callable[[Outcome], None], mask: Callable[[str], str], retries: bool
    ) -> None:
        super().__init__(store, mask, retries)
        self._watch = watch

    def write(self, algorithm: str, study: str, key: str, outcome: Outcome) -> None:
        self._watch(outcome)
        super().write(algorithm, study, key, attrs.evolve(outcome, used=FileUse()))


class RunRecord:
    """The journal and the provenance of a :class:`Run`, whose arguments it takes."""

    _files: ModelFiles  # those of the algorithm in hand
    retries = True  # whether a journalled job in which a worker died is tried again

    def __init__(
        self, request: Request, store: Path, earlier: Provenance | None, baseline: Provenance | None
    ) -> None:
        self._request, self._store = request, store.resolve()
        self._earlier, self._baseline = earlier, baseline
        self._privacy = request.privacy()
        self._journal = _WatchedJournal(self._store, self._note_files, self._privacy.masked, self.retries)
        self._algorithms: list[AlgorithmRecord] = []
        self._data: dict[str, DataRecord] = {}
        self._studies: dict[str, int] = {}
        self._versions = provenance.versions(request.inventory)
        self._workers: Cluster | None = None
        self._started, self._clock = datetime.now(UTC), time.monotonic()

    def _provenance(self, finished: bool = False) -> Provenance:
        request, cuts = self._request, [record.upto for record in self._algorithms]
        upto = request.settings.upto | (cuts[0] if cuts and all(cut == cuts[0] for cut in cuts) else {})
        return Provenance(
            command=request.repeating(cuts) if finished else request.command(),
            started=self._earlier.started if self._earlier else self._started.isoformat(timespec="seconds"),
            seconds=time.monotonic() - self._clock,
            seed=request.settings.seed,
            settings=plain(request.settings) | {"studies": list(request.studies), "upto": upto},
            studies=self._studies,
            algorithms=self._algorithms,
            data=list(self._data.values()),
            versions=comparability.with_workers(
                self._versions, self._workers.versions if self._workers else {}
            ),
            machine=provenance.machine(request.jobs),
        )

    def _note_files(self, outcome: Outcome) -> None:
        if self._files.add(outcome.used, called=outcome.successes > 0):
            if earlier := self._earlier:
                started = datetime.fromisoformat(earlier.started).timestamp()
                for before in earlier.algorithms[len(self._algorithms) - 1 :][:1]:
                    _refuse(self._files.newcomers(before.files, started))
            self._algorithms[-1] = attrs.evolve(self._algorithms[-1], files=dict(self._files.digests))
            self._save()

    def _save(self) -> None:
        """A resumed run keeps its record of the algorithms that it has not reached again."""
        now = self._privacy.publish(self._provenance())
        # A resumed run must find the algorithms' files, so these keep their names.
        named = zip(now.algorithms, self._algorithms, strict=True)
        now = attrs.evolve(now, algorithms=[attrs.evolve(record, files=own.files) for record, own in named])
        if earlier := self._earlier:
            now = attrs.evolve(
                now,
                algorithms=now.algorithms + earlier.algorithms[len(now.algorithms) :],
                data=now.data + earlier.data[len(now.data) :],
                studies=earlier.studies | now.studies,
                versions=earlier.versions | now.versions,
            )
        workspace.save_provenance(self._store, now)

    def _record(self, description: Description) -> None:
        """Add the algorithm, and refuse if its files are not those of the earlier run."""
        self._files.add(description.used)
        record = self._privacy.learn_parameters(description.record)
        earlier = self._earlier.algorithms if self._earlier else []
        for before in earlier[len(self._algorithms) :][:1]:
            if (before.name, before.source_digest) == (self._privacy.text(record.name), record.source_digest):
                _refuse(self._files.changes_since(before.files))
                self._files.digests |= before.files
        self._algorithms.append(attrs.evolve(record, files=dict(self._files.digests)))

    def _refuse_unpaired(self) -> None:
        if self._baseline:
            comparability.refuse_unpaired(
                self._baseline, self._privacy.publish(self._provenance()), _UNPAIRED
            )

    def _refuse_changes(self) -> None:
        now, earlier = self._privacy.publish(self._provenance()), self._earlier
        self._refuse_unpaired()
        if earlier:
            _refuse(comparability.stimulus_changes(earlier, now) + comparability.code_changes(earlier, now))
        if not earlier or len(now.algorithms) > len(earlier.algorithms):
            self._save()


def _refuse(changes: list[str]) -> None:
    if changes:
        raise UsageError(
            f"Cannot resume: {'; '.join(changes[:_MOST_CHANGES])}. "
            "To start afresh, use --overwrite in place of --resume."
        )
