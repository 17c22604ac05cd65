import contextlib
import re
import unittest
from types import SimpleNamespace

import attrs
import pytest

from snellen import UsageError, testing
from snellen.study.diagnosis import checks


def failed(algorithm, kind):
    """The message of each check that fails."""
    with contextlib.suppress(unittest.SkipTest):
        try:
            testing.check(f"planted:{algorithm}", kind=kind)
        except AssertionError as error:
            return dict(part.split(": ", 1) for part in str(error).split("\n\n"))
    return {}


FAULTS = [
    ("insists_on_uint8", "detector", {"runs", "value-range"}),
    ("tuples", "detector", {"shapes"}),
    ("three_columns", "detector", {"shapes"}),
    ("nan_scores", "detector", {"finite"}),
    ("flat_covariance", "detector", {"covariances"}),
    ("Means,fault=unnormalised", "classifier", {"probabilities"}),
    ("thresholds_at_128", "operator", {"value-range"}),
    ("swapped", "detector", {"axis-order", "inside-image"}),
    ("outside", "detector", {"inside-image"}),
    ("blurs_in_place", "operator", {"input-unchanged", "read-only"}),
    ("Means,fault=centres", "classifier", {"input-unchanged", "read-only"}),
    ("noisy_codes", "representation", {"deterministic"}),
    ("Averaging", "detector", {"stateless"}),
    ("BatchesBackwards", "detector", {"batches"}),
    ("needs_writable", "detector", {"read-only"}),
    ("reads_memory", "detector", {"non-contiguous"}),
    ("needs_square", "detector", {"non-square"}),
    ("stretches", "detector", {"blank"}),
    ("needs_room", "detector", {"tiny"}),
    ("Line,fault=parabola", "estimator", {"shapes"}),
]


@pytest.mark.parametrize(("algorithm", "kind", "expected"), FAULTS)
def test_a_broken_clause_fails_its_own_check_with_a_remedy(algorithm, kind, expected, monkeypatch):
    monkeypatch.setattr(checks.Pace, "of", lambda exerciser: checks.Pace(3, 1))  # as for a slow algorithm
    messages = failed(algorithm, kind)
    assert messages.keys() == expected and all("\nRemedy: " in message for message in messages.values())


def test_every_check_has_a_planted_fault():
    assert set().union(*(expected for _, _, expected in FAULTS)) == testing.CHECKS.keys()


@pytest.mark.parametrize("algorithm", ["DeclaresRoom", "shuffled", "seeded", "one_based"])
def test_traits_jitter_seeds_and_offsets_break_no_contract(algorithm):
    assert failed(algorithm, "detector") == {}


def test_a_failure_shows_the_smallest_input_which_can_be_rebuilt():
    with pytest.raises(AssertionError, match=r"too wide \(at planted.py") as failure:
        testing.check("planted:fails_when_wide", "runs", kind="operator")
    sample = eval(re.search(r"snellen\.testing\.(Sample\(.*\))", str(failure.value))[1], vars(testing))
    assert sample.image().size == (101, 101)


def test_a_check_that_cannot_be_made_is_a_skip_and_a_mistyped_one_an_error():
    with pytest.raises(unittest.SkipTest, match="Mend shapes first"):
        testing.check("planted:tuples", "tiny", kind="detector")
    with pytest.raises(UsageError, match="Did you mean read-only"):
        testing.check("harris", "readonly")


@pytest.mark.parametrize("algorithm", ["caliper", "harris"])
def test_batches_are_not_passed_without_a_method_for_them(algorithm):
    with pytest.raises(unittest.SkipTest, match=r"no batches|not for gauges"):
        testing.check(algorithm, "batches")


def test_batches_of_what_a_matcher_extracts_are_judged_by_their_matches():
    testing.check("planted:ExtractsInBatches", "batches")
    with pytest.raises(AssertionError, match=r"input 1 of 3, extract_batch\(\) and extract\(\) differ"):
        testing.check("planted:ExtractsInBatches,step=-1", "batches")


def examined(monkeypatch, processor, clock):
    """The sizes of what an operator is shown, and the verdicts, if each call takes these seconds."""
    shown = []

    class Adds:
        def apply(self, image):
            shown.append(image.shape)
            return image + 1

    clocks = SimpleNamespace(
        process_time=lambda: processor * len(shown), perf_counter=lambda: clock * len(shown)
    )
    monkeypatch.setattr(checks, "time", clocks)
    exerciser = attrs.evolve(testing._exerciser("gaussian-blur", None, 3), build=Adds)
    return shown, list(checks.Examination(exerciser).verdicts())


def test_a_busy_machine_changes_nothing_that_is_tried(monkeypatch):
    idle = examined(monkeypatch, 0.001, 0.001)
    assert len(idle[0]) > 50 and idle == examined(monkeypatch, 0.1, 2)


@pytest.mark.parametrize(("processor", "clock"), [(1, 1), (0, 10)])
def test_a_slow_algorithm_is_told_what_was_left_out(monkeypatch, processor, clock):
    shown, verdicts = examined(monkeypatch, processor, clock)
    assert len(shown) < len(examined(monkeypatch, 0, 0)[0]) / 2
    assert (verdicts[-1].claim, verdicts[-1].verdict) == ("random-inputs", "inconclusive")
