"""The main process's account of one study of one algorithm."""

import hashlib
import re
from collections import deque

import attrs
from attrs import define, field

from snellen.contracts.hooks import Study
from snellen.contracts.results import Failure, LearntModel, Results, Section, Skipped, Summary
from snellen.contracts.studies import Job
from snellen.engine.messages import Fault, Outcome

_MOST_FAILURES = 20  # distinct ones for each study; the rest are counted together
_DROPPED = (
    "A job that was still running is left out. If the algorithm is slowest where it errs, that flatters it by "
    "one job."
)


@define(eq=False)
class StudyState:
    """A study's jobs, their outcomes, and at last its summary or the reason why it has none.

    Attributes:
        limit: How many of its jobs may run, if not all.
        planned, order: Its jobs as it named them, and as they run: in each round, those for headlines first.
        cause: Why it would be cut short, as the start of a sentence.
        dropped: Whether a job was abandoned as it ran.
        interim: The summary of its first job alone, if that asks for one. A dropped job takes its worker with it,
            and another may not start in time to make one then.
        begun: When each job in flight began, by its key.
        spent: The seconds for which its jobs have held workers.
        by_sort: The seconds of each finished job, by :func:`sort_of`.
    """

    study: Study
    limit: int | None = None
    cause: str = ""
    divisible: bool = False
    dropped: bool = False
    begun: dict[str, float] = field(factory=dict)
    spent: float = 0.0
    by_sort: dict[str, list[float]] = field(factory=dict)
    planned: list[Job] = field(factory=list)
    order: list[Job] = field(factory=list)
    waiting: deque[Job] = field(factory=deque)
    outcomes: dict[str, Outcome] = field(factory=dict)
    first_round: int = 0  # how many jobs; later rounds may depend on the algorithm's answers
    running: int = 0
    summary: Summary | None = None
    interim: Summary | None = None
    interim_asked: bool = False
    skipped: str | None = None
    fault: Fault | None = None
    ended: bool = False
    successes: int = 0
    hopeless_jobs: int = 0  # in which something failed and no call went well
    _rounds: int = 0
    _seconds: dict[tuple[int, bool, bool], list[float]] = field(factory=dict)

    @property
    def cut(self) -> bool:
        """Whether it has, or would have had, jobs beyond its limit."""
        return self.limit is not None and (self.limit == 0 or self.limit < len(self.order))

    @property
    def interim_due(self) -> bool:
        return not self.interim_asked and any(
            job.interim and job.key in self.outcomes for job in self.order[:1]
        )

    def fall_back(self, cause: str) -> None:
        """End a study for whose summary there is no time: with the interim one, if it has that."""
        self.limit, self.cause, self.summary = int(self.interim is not None), cause, self.interim
        self.end() if self.interim else self.give_up()

    def admit(self, jobs: list[Job]) -> list[Job]:
        """Take in a round, and return those of its jobs that are within the limit."""
        before = len(self.order)
        self._rounds += bool(jobs)
        self.first_round = self.first_round or len(jobs)
        self.planned += jobs
        self.order += sorted(jobs, key=lambda job: not job.headline)
        if self.cut and not self.divisible:
            self.limit = 0
        return self.order[before : self.limit]

    def taken(self) -> list[Job]:
        """The jobs within the limit, in the order planned, so that no number depends on which worker was faster."""
        keys = {job.key for job in self.order[: self.limit]}
        return [job for job in self.planned if job.key in keys]

    def kept(self) -> set[str]:
        """The keys of its own jobs' artefacts."""
        return {key for job in self.taken() for key in self.outcomes[job.key].kept}

    def record(self, job: Job, outcome: Outcome) -> None:
        self.outcomes[job.key] = outcome
        self.successes += outcome.successes if outcome.observation is not None else 0
        self.hopeless_jobs += bool(outcome.faults) and not (outcome.successes and outcome.observation)

    def timed(self, job: Job, seconds: float) -> None:
        """Note how long a job took, without compilation."""
        self.spent += seconds
        self.by_sort.setdefault(sort_of(job), []).append(seconds)
        self._seconds.setdefault((self._rounds, job.headline, job.alone), []).append(seconds)

    def like_the_next(self) -> list[float]:
        """The seconds of the finished jobs that are of the same round and sort as the next."""
        job = self.waiting[0] if self.waiting else self.order[-1] if self.order else None
        return self._seconds.get((self._rounds, job.headline, job.alone), []) if job else []

    def stop_before(self, job: Job, cause: str) -> None:
        """Cut it short. Later jobs do not count even if they have finished, as they may be only the quick ones."""
        position = [own.key for own in self.order].index(job.key) if self.divisible else 0
        self.limit, self.cause = position if self.limit is None else min(position, self.limit), cause
        within = {job.key for job in self.order[: self.limit]}
        self.waiting = deque(job for job in self.waiting if job.key in within)

    def give_up(self) -> None:
        """End a study that was cut too short to say anything."""
        why = " One of its jobs needed longer than was left, so raise --budget." * self.dropped
        self.end(f"{self.cause} before it had enough for a figure.{why}")

    def end(self, reason: str | None = None) -> None:
        self.ended, self.skipped = True, reason
        self.waiting.clear()

    def history(self) -> list[tuple[Job, str | None]]:
        return [(job, self.outcomes[job.key].observation) for job in self.taken()]

    def results(self, algorithm: str) -> Results:
        name, failures = self.study.name, self._failures(algorithm)
        if self.summary is None:
            skipped = [Skipped(algorithm=algorithm, study=name, reason=self.skipped)] if self.skipped else []
            return Results(failures=failures, skipped=skipped)
        summary, taken = self.summary, self.taken()
        first = taken[: self.first_round]
        checksums = str([self.outcomes[job.key].stimuli for job in first if self.outcomes[job.key].stimuli])
        section = Section(**{name: getattr(summary, name) for name in attrs.fields_dict(Section)})
        section = attrs.evolve(
            section,
            algorithm=algorithm,
            study=name,
            title=self.study.title,
            version=self.study.version,
            trials=sum(self.outcomes[job.key].calls for job in taken),
            jobs=len(taken),
            planned=len(self.planned),
            seconds=sum(outcome.seconds for outcome in self.outcomes.values()),
            stimuli=hashlib.sha256(checksums.encode()).hexdigest()[:16],
        )
        if self.cut:
            more = [
                f"{self.cause} after {len(taken):,} of the {len(self.planned):,} jobs that it had planned."
            ]
            short = f"{self.cause}, so there are fewer scenes or figures than usual."
            section = attrs.evolve(
                section,
                notes=section.notes + more + [_DROPPED] * self.dropped,
                subsample=f"{section.subsample} {short}".strip(),
            )
        timed = {metric.name for metric in summary.metrics if metric.timing}
        return Results(
            measurements=[
                attrs.evolve(
                    m, algorithm=algorithm, study=name, source="machine" if m.metric in timed else m.source
                )
                for m in summary.measurements
            ],
            verdicts=[attrs.evolve(v, algorithm=algorithm, study=name) for v in summary.verdicts],
            findings=[attrs.evolve(f, algorithm=algorithm, study=name) for f in summary.findings],
            models=[
                LearntModel(algorithm=algorithm, study=name, name=k, content=v)
                for k, v in summary.models.items()
            ],
            failures=failures,
            sections=[section],
        )

    def _failures(self, algorithm: str) -> list[Failure]:
        """One record for each way of failing: messages that differ only in their numbers are one."""
        faults = [
            (j.key, f) for j in self.planned if j.key in self.outcomes for f in self.outcomes[j.key].faults
        ]
        groups: dict[tuple[str, str], list[tuple[str, Fault]]] = {}
        for key, fault in [("", self.fault), *faults] if self.fault else faults:
            pattern = fault.message if fault.kind == "crash" else re.sub(r"\d+", "0", fault.message)
            if (fault.kind, pattern) not in groups and len(groups) >= _MOST_FAILURES:
                pattern, fault = "", attrs.evolve(fault, message=f"Various others, such as {fault.message}")
            groups.setdefault((fault.kind, pattern), []).append((key, fault))
        return [
            failure(algorithm, self.study.name, group[0][1], group[0][0], len(group))
            for group in groups.values()
        ]


def sort_of(job: Job) -> str:
    """What jobs that do the same on other scenes have in common."""
    return job.key.rpartition("-")[0]


def failure(algorithm: str, study: str, fault: Fault, job: str = "", count: int = 1) -> Failure:
    return Failure(algorithm=algorithm, study=study, job=job, count=count, **attrs.asdict(fault))
