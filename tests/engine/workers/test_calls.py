"""How a trial groups its calls, how long each may take, and what counts as its time and its memory."""

import subprocess
import sys

import numpy as np
import pytest
from harness import installed, tasks_in

import snellen
from snellen import study
from snellen.contracts.spec import parse
from snellen.engine.messages import Assignment
from snellen.engine.store import Artefacts
from snellen.engine.workers import memory
from snellen.engine.workers.heartbeat import Beat, Phase
from snellen.engine.workers.limits import Limits
from snellen.engine.workers.stopwatch import Spent, discounted

SEEN = []


class Single:
    traits = snellen.Traits(pixels="uint8")

    def detect(self, image):
        SEEN.append(1)
        return snellen.Features([[image[0, 0], 0]])


class Stacking(Single):
    def detect_batch(self, images):
        SEEN.append(len(images))
        return [snellen.Features([[level, 0]]) for level in np.stack(images)[:, 0, 0]]


class Forgetful(Stacking):
    def detect_batch(self, images):
        return super().detect_batch(images)[1:]


class Overriding(Stacking):
    def detect(self, image):
        return snellen.Features([[2 * image[0, 0], 0]])


class Seeded(Stacking):
    def __init__(self, seed=0):
        pass


@pytest.fixture
def trial_of(tmp_path):
    def trial_of(algorithm):
        SEEN.clear()
        spec, known = parse(f"{__name__}:{algorithm.__name__}"), installed().lookup()
        tasks = tasks_in(tmp_path)
        subject = tasks.describe(spec, known).subject
        assignment = Assignment(spec, known, snellen.Settings(), tmp_path, subject)
        return tasks._trial(assignment, snellen.Job("job"), snellen.Context(subject), Artefacts(tmp_path), ())

    return trial_of


def flat(levels, side=8):
    return [snellen.Image(np.full((side, side), level, np.uint8)) for level in levels]


def levels_of(results):
    return [found.xy[0, 0] for found in results]


def test_a_batch_holds_at_most_16_inputs_of_one_size(trial_of):
    trial = trial_of(Stacking)
    assert levels_of(trial.map("detect", flat(range(19)) + flat([19, 20], 9) + flat([21]))) == list(range(22))
    assert SEEN == [16, 3, 2, 1] and trial.calls == trial.successes == 22


def test_a_batch_with_too_few_results_gives_way_to_single_calls(trial_of):
    trial = trial_of(Forgetful)
    assert levels_of(trial.map("detect", flat([4, 5, 6]))) == [4, 5, 6] and trial.calls == 3


def test_a_subclass_that_overrides_only_the_plain_method_gets_no_batches(trial_of):
    assert levels_of(trial_of(Overriding).map("detect", flat([4, 5]))) == [8, 10]


def test_the_checksum_of_the_stimuli_does_not_depend_on_batches(trial_of):
    trials = [trial_of(algorithm) for algorithm in (Single, Stacking, Seeded)]
    for trial in trials:
        next(trial.map("detect", flat([1, 2, 3])))
        list(trial.map("detect", flat([4, 4])))
    assert len({trial.stimuli for trial in trials}) == 1


def test_large_photographs_come_one_at_a_time_and_are_read_only_when_needed():
    photographs = (snellen.Image(np.broadcast_to(np.uint8(0), (3000, 4000))) for _ in range(10))
    assert len(next(study.batches(photographs, 250))) == 1 and len(list(photographs)) == 8


def test_a_first_call_may_take_as_long_as_building(trial_of):
    trial, limits, allowed = trial_of(Single), Limits(timeout=2, memory=1), []
    for _ in range(2):
        trial.watch("detect", lambda: allowed.append(limits.seconds(trial._heartbeat.read())))
    assert allowed == [limits.seconds(Beat(0, Phase.BUILD, 0, 0)), 2] == [30, 2]
    assert limits.seconds(Beat(0, Phase.CALL, 5, 4)) == 8


@pytest.mark.parametrize(
    ("wall", "threads", "polls", "seconds", "doubt"),
    [
        (90, [Spent(30, 60)], False, 30, 0),  # it shares its core with two others
        (90, [Spent(1, 0)], False, 90, 0),  # it sleeps
        (90, [Spent(10, 20)], False, 70, 0),  # both
        (90, [Spent(0, 0), Spent(30, 60)], False, 30, 0),  # it waits for a program that shares a core
        (90, [Spent(30, 60)] * 3, False, 90, 90),  # its own threads share one
        (90, [Spent(30, 60)], True, 90, 60),  # it spins while a GPU works
    ],
)
def test_only_waiting_behind_other_processes_is_taken_off(wall, threads, polls, seconds, doubt):
    timing = discounted(wall, threads, polls=polls)
    assert (timing.seconds, timing.doubt, timing.wall) == (seconds, doubt, wall)


FORKS = """
import os, sys
held = b"x" * 100_000_000
children = [os.fork() or os._exit(len(sys.stdin.read())) for _ in range(3)]
print(os.getpid(), *children, flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux divides a page between its sharers")
def test_memory_that_forked_children_share_counts_once():
    with subprocess.Popen(
        [sys.executable, "-c", FORKS], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        family = list(map(int, parent.stdout.readline().split()))
        assert 100e6 < memory.held_together(family) < 150e6 and memory.resident(family) > 400e6
