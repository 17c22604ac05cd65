"""Runs a study in this process, so that a test can see inside it and need not start workers."""

import functools
import tempfile
from pathlib import Path

import attrs

import snellen
from snellen.contracts.serialisation import structure
from snellen.contracts.spec import parse
from snellen.engine.messages import Assignment
from snellen.engine.pulse import Pulse
from snellen.engine.store import Artefacts
from snellen.engine.tasks import Tasks
from snellen.registry.catalogue import catalogue

installed = functools.cache(catalogue)


def run_study(algorithm, study, *, data=None, effort="quick", **settings):
    """A study's answer for a name or a class, as a Datasheet. Any failed trial fails the test."""
    known = installed().lookup()
    if isinstance(algorithm, str):
        spec = parse(algorithm)
    else:  # found by its name in this module, as pickling would cut it off from the test's variables
        globals()["subject"] = algorithm
        spec = parse(f"{__name__}:subject")
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder)
        tasks = Tasks(Pulse(store / "pulse"))
        subject = tasks.describe(spec, known).subject
        entry = next(s for s in installed().studies if (s.name, s.kind) == (study, subject.kind))
        Artefacts(store).put("data", data)
        assignment = Assignment(
            spec, known, snellen.Settings(effort=effort, **settings), store, subject, "data"
        )
        history, kept = [], set()
        while (step := tasks.advance(assignment, entry, history, kept)).jobs:
            for job in step.jobs:
                outcome = tasks.run(assignment, entry, job, ())
                assert not outcome.faults, outcome.faults[0].traceback
                kept.update(outcome.kept)
                history.append((job, outcome.observation))
    summary = structure(step.summary, snellen.Summary)
    records = {name: getattr(summary, name) for name in ("measurements", "verdicts", "findings")}
    return snellen.Datasheet(**records, sections=[attrs.evolve(summary, study=study)])


def one(rows):
    assert len(rows) == 1, rows
    return rows[0]


def numbers(datasheet):
    """Every measurement that does not depend on the machine's speed."""
    timings = {(s.study, metric.name) for s in datasheet.sections for metric in s.metrics if metric.timing}
    return [row for row in datasheet.measurements if (row.study, row.metric) not in timings]
