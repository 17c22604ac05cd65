import numpy as np
import pytest
from known_results import ERROR, RATE, results
from thin_line import NAME

import snellen
from snellen.workflows.compare.requirements import Requirement
from snellen.workflows.compare.selection import Selector
from snellen.workflows.tune.objective import Objective
from snellen.workflows.tune.search import Range
from snellen.workflows.tune.tuning import conduct


def tuned(measure, seed=0, constraints=()):
    def evaluate(point, fresh):
        return results("a", measure(point.get("x", 0.1)))

    required = [Requirement.parse(text) for text in constraints]
    goal = Objective.of(Selector.parse("error"), required, evaluate({}, False), seed)
    return conduct(goal, [Range.of("x", "0:1", 0.1)], evaluate, 16, seed).decisions[0]


def test_pure_noise_gives_no_gain():
    rng = np.random.default_rng(0)
    gains = [tuned(lambda x: {ERROR: rng.lognormal(0, 0.3, 24)}, seed).details["gain"] for seed in range(100)]
    assert np.mean(gains) <= 0.05


def test_a_setting_that_suits_only_the_tuning_scenes_is_no_gain():
    def measure(x):  # each setting has its own luck with each scene, whatever the noise
        return {ERROR: np.random.default_rng(int(x * 1e6)).lognormal(0, 0.3, 24)}

    assert not tuned(measure).details["gain"]


@pytest.mark.parametrize(("constraints", "best"), [((), 0.7), (["rate at least 60%"], 0.39)])
def test_it_finds_a_planted_optimum_inside_the_constraints(constraints, best):
    rng = np.random.default_rng(0)
    decision = tuned(
        lambda x: {
            ERROR: (0.1 + (x - 0.7) ** 2) * rng.lognormal(0, 0.01, 24),
            RATE: rng.normal(1 - x, 0.01, 24),
        },
        constraints=constraints,
    )
    assert decision.passed and decision.details["gain"]
    assert decision.details["parameters"]["x"] == pytest.approx(best, abs=0.07)
    assert "Sensitivity to x: at 0.0 it is worse" in decision.sentences[-1]


def test_ranges_are_whole_logarithmic_or_listed_as_written():
    assert {Range.of("n", "1:3", 2).at(x) for x in np.linspace(0, 1, 20)} == {1, 2, 3}
    assert Range.of("s", "1:2", 1.0).at(0.5) == 1.5 and Range.of("t", "1e-4:1", 0.1).at(0.5) == 0.01
    assert Range.of("b", "true|false", True).at(1) is False
    with pytest.raises(snellen.UsageError, match="LOW:HIGH"):
        Range.of("s", "2:1", 1.0)


def test_the_command_improves_a_poor_start(invoke):
    quick = "--effort quick --noise 0.2 --study accuracy --trials 2 --jobs 1"
    run = invoke(f"tune '{NAME},step=20' --vary step=1:2 --for efficiency {quick}")
    assert run.exit_code == 0 and "Use " in run.stdout and "the winner is better than the start" in run.stdout
