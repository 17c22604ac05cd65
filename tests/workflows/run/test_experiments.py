import numpy as np
import pytest
from known_results import RATE, results

import snellen
from snellen.workflows.compare.requirements import Requirement, check
from snellen.workflows.run.characterisation import prepare

FILE = """
algorithms = ["mine.py:Mine,size=2", "harris"]
data = "image\u0301s"
Effort = "Quick"
requirements = ["repeatability at least 0.7 at noise 5"]

[noise]
levels = [5]
gain = 0.25

[perturbations]
blur = [1, 2]
"""


def test_a_file_saved_on_windows_gives_its_settings_and_paths_are_its_own(tmp_path):
    (tmp_path / "Imagés").mkdir()
    (tmp_path / "mine.py").touch()
    (tmp_path / "e.toml").write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    request, required = prepare([tmp_path / "e.toml"], {"seed": 3, "effort": None})
    assert request.settings == snellen.Settings(
        effort="quick", noise=5, gain=0.25, seed=3, perturbations={"blur": [1, 2]}
    )
    assert request.data == tmp_path / "Imagés" and request.specs[0].name == f"{tmp_path}/mine.py:Mine"
    assert (required[0].least, required[0].selector.condition) == (0.7, {"noise": 5})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("algoritms = []", "Did you mean algorithms"),
        ("seed = 'one'", "seed must hold whole numbers"),
        ('data = "C:\\Users"', "single quotes"),
        ('data = "images\\new"', "single quotes"),
        ("noise = 2,5", "decimal point"),
        ("effort = “quick”", "straight quotation marks"),
        ("seed = 1\nSeed = 2", "gives seed twice"),
        pytest.param("a." * 10**5 + "a = 1", "nests more than 32", id="deep key"),
        pytest.param("a = " + "[" * 10**5, "nests more than 32", id="deep list"),
        ("algorithms = 'harris'\nrequirements = 'repeatability at least 0,7'", "decimal point"),
    ],
)
def test_a_mistake_is_named(tmp_path, line, cause):
    (tmp_path / "e.toml").write_text(line)
    with pytest.raises(snellen.UsageError, match=cause):
        snellen.characterise(tmp_path / "e.toml")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("rate at least 0.7 at noise 5", "supported"),
        ("rate >= 79.5%", "inconclusive"),
        ("s.rate, noise=5 <= .7", "refuted"),
        ("rate at least 0.7 at noise 6", "inconclusive"),
    ],
)
def test_a_requirement_holds_only_with_its_whole_interval(text, verdict):
    decision = check([Requirement.parse(text)], results("a", {RATE: np.linspace(0.75, 0.85, 9)}))
    assert decision.details["requirements"][0]["verdict"] == verdict and decision.passed == (
        verdict == "supported"
    )


def test_a_requirement_that_does_not_hold_gives_status_1(invoke, tmp_path):
    text = "algorithms='harris'\nstudies='localisation'\neffort='quick'\nnoise=2\nrequirements='rms_error at most 0.1'"
    (tmp_path / "e.toml").write_text(text)
    run = invoke("characterise e.toml --jobs 1")
    assert run.exit_code == 1 and "Does not hold" in run.stdout


def test_a_limit_on_a_bias_is_a_limit_on_its_size():
    run = results("a", {snellen.Metric("bias", "", "px", "zero"): np.linspace(-1.1, -0.9, 9)})
    assert [check([Requirement.parse(f"bias at most {size}")], run).passed for size in (0.3, 1.3)] == [
        False,
        True,
    ]
