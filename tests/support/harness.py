"""Runs a study in this process, so that a test can see inside it and need not start workers."""

import functools
import tempfile
from pathlib import Path

import attrs

import snellen
from snellen.contracts.serialisation import plain, structure
from snellen.contracts.spec import parse
from snellen.engine import observations
from snellen.engine.messages import Assignment, FileUse
from snellen.engine.store import Artefacts
from snellen.engine.workers.heartbeat import Heartbeat
from snellen.engine.workers.tasks import Tasks
from snellen.registry.inventory import inventory

installed = functools.cache(inventory)


class _NoWatch:
    """A worker's watch on files adds an audit hook, which cannot be removed and would slow every later test."""

    def __init__(self):
        self.revisions = {}

    def take(self, factory, algorithm, called):
        return FileUse()


def tasks_in(folder):
    """A worker's tasks, to be called in this process."""
    tasks = Tasks(Heartbeat(folder / "heartbeat"))
    tasks._watch = _NoWatch()
    return tasks


def run_study(algorithm, study, *, data=None, effort="quick", **settings):
    """A study's answer for a name or a class, as a Datasheet. Any failed trial fails the test."""
    return _run(algorithm, study, data, snellen.Settings(effort=effort, **settings))[0]


def run_with_prefixes(algorithm, study, *, data=None, effort="quick", **settings):
    """Its answer, and its summaries of ever more of the first jobs: None where it skips so few."""
    whole, experiment, context, done = _run(
        algorithm, study, data, snellen.Settings(effort=effort, **settings)
    )
    count, summaries = len(done.finished), []
    for length in sorted({0, 1, 2, 3, count // 4, count // 2, count - 1} & set(range(count))):
        try:
            summary = experiment.summarise(context, attrs.evolve(done, finished=done.finished[:length]))
            summaries.append(structure(plain(summary), snellen.Summary))
        except snellen.Skip:
            summaries.append(None)
    return whole, summaries


def _run(algorithm, study, data, settings):
    known = installed().lookup()
    if isinstance(algorithm, str):
        spec = parse(algorithm)
    else:  # found by its name in this module, as pickling would cut it off from the test's variables
        globals()["subject"] = algorithm
        spec = parse(f"{__name__}:subject")
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder)
        tasks = tasks_in(store)
        subject = tasks.describe(spec, known).subject
        entry = next(s for s in installed().studies if (s.name, s.kind) == (study, subject.kind))
        Artefacts(store).put("data", data)
        assignment = Assignment(
            spec,
            known,
            settings,
            store,
            subject,
            "data",
            installed().perturbations,
        )
        history, kept = [], set()
        while (step := tasks.advance(assignment, entry, history, kept)).jobs:
            for job in step.jobs:
                outcome = tasks.run(assignment, entry, job, ())
                assert not outcome.faults, outcome.faults[0].traceback
                kept.update(outcome.kept)
                history.append((job, outcome.observation))
        experiment, context = tasks._study(assignment, entry)
    done = snellen.Done([(job, observations.decode(text)) for job, text in history], [], kept)
    summary = structure(step.summary, snellen.Summary)
    records = {name: getattr(summary, name) for name in ("measurements", "verdicts", "findings")}
    return (
        snellen.Datasheet(**records, sections=[attrs.evolve(summary, study=study)]),
        experiment,
        context,
        done,
    )


def one(rows):
    assert len(rows) == 1, rows
    return rows[0]


def numbers(datasheet):
    """Every measurement that does not depend on the machine's speed."""
    timings = {(s.study, metric.name) for s in datasheet.sections for metric in s.metrics if metric.timing}
    return [row for row in datasheet.measurements if (row.study, row.metric) not in timings]


def check_kit_rules(algorithm, study, *, unpooled=(), **settings):
    """Any prefix can be summarised, and every figure but the ``unpooled`` metrics can be paired."""
    whole, prefixes = run_with_prefixes(algorithm, study, **settings)
    sizes = {(row.metric, str(row.condition)): row.n for row in whole.measurements}
    for summary in filter(None, prefixes):
        for row in summary.measurements:
            assert row.n <= sizes.get((row.metric, str(row.condition)), row.n), row
    for row in whole.measurements:
        if row.metric not in unpooled and row.value is not None:
            assert row.scenes, row
    return whole, prefixes
