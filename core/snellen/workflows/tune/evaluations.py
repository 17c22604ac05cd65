"""The runs of a search: each is made once, kept in case the search is resumed, and held to the budget."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

from snellen.contracts.errors import UsageError
from snellen.contracts.results import Results
from snellen.contracts.serialisation import plain, structure
from snellen.contracts.settings import derive_seed
from snellen.engine.messages import Outcome
from snellen.engine.pacing import Budget
from snellen.engine.progress import Observer, Silent
from snellen.engine.store import Journal
from snellen.workflows.run.budgets import budget_of
from snellen.workflows.run.comparability import SEARCH
from snellen.workflows.run.execution import Run
from snellen.workflows.run.request import Request
from snellen.workflows.run.workspace import earlier_provenance, save_provenance, workspace

Point = dict[str, Any]

_FEWEST_RUNS = 6  # that a budget must hold: the start, three settings, and the start and the winner afresh
_JUDGING = 2  # runs, for which the search must leave time
_SLACK = 1.2  # by which a run may be slower than the slowest so far


class Evaluations:
    """Runs of one request with changed parameters. All stop at the jobs where the budget stopped the first."""

    def __init__(self, request: Request, store: Path) -> None:
        self._budget, self._request = budget_of(request), attrs.evolve(request, budget=None)
        self._earlier = earlier_provenance(store)
        if self._earlier and not self._earlier.settings.get(SEARCH):
            raise UsageError("The unfinished run in --out is no search. Choose another --out.")
        self._store, self._journal = store, Journal(store)
        self._upto = request.settings.upto
        self._slowest = 0.0

    @property
    def cut(self) -> bool:
        return self._upto != self._request.settings.upto

    def start(self, observer: Observer) -> Results:
        """The parameters as given, in every study that was asked for."""
        if self._earlier:
            earlier = attrs.evolve(self._earlier, settings=self._earlier.settings | {SEARCH: False})
            with workspace(None, overwrite=False, resume=False) as store:
                Run(self._request, store, Silent(), earlier).verify()
        budget = self._budget and self._budget.share(_FEWEST_RUNS)
        results = self._results({}, False, self._request.studies, budget, observer)
        record = results.provenance
        save_provenance(self._store, attrs.evolve(record, settings=record.settings | {SEARCH: True}))
        self._upto = record.settings["upto"]
        return results

    def affords(self, searching: bool) -> bool:
        """Whether there is time for another run and, while ``searching``, for judging the winner after it."""
        needed = _SLACK * self._slowest * (1 + _JUDGING * searching)
        return not self._budget or time.monotonic() + needed < self._budget.end

    def at(self, point: Point, fresh: bool, studies: Iterable[str], timed: bool) -> Results | None:
        """The results for ``point``. If it is ``timed``, None for a setting too slow for what is left."""
        budget = self._budget.share(1 if fresh else 1 + _JUDGING) if self._budget and timed else None
        results = self._results(point, fresh, studies, budget, Silent())
        return None if self._fell_short(results) else results

    def _fell_short(self, results: Results) -> bool:
        return any(
            self._upto.get(name) != jobs for name, jobs in results.provenance.algorithms[0].upto.items()
        )

    def _results(
        self, point: Point, fresh: bool, studies: Iterable[str], budget: Budget | None, observer: Observer
    ) -> Results:
        request, studies = self._request, tuple(studies)
        spec, seed = request.specs[0], request.settings.seed
        upto = {name: jobs for name, jobs in self._upto.items() if name in studies or not studies}
        key = json.dumps([plain(point), fresh, studies, upto], sort_keys=True)
        if (kept := self._journal.recall("", SEARCH, key)) and kept.observation:
            results = structure(json.loads(kept.observation), Results)
        else:
            seed = derive_seed(seed, "held out") % 10**6 if fresh else seed
            changed = attrs.evolve(
                request,
                specs=(attrs.evolve(spec, parameters=spec.parameters | point),),
                studies=studies,
                settings=attrs.evolve(request.settings, seed=seed, upto=upto),
            )
            with workspace(None, overwrite=False, resume=False) as store:
                results = Run(changed, store, observer, budget=budget).results()
            if point and self._fell_short(results):
                return results
            self._journal.write("", SEARCH, key, Outcome(json.dumps(plain(results))))
        self._slowest = max(self._slowest, results.provenance.seconds)
        return results
