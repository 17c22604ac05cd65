"""The studies of a gauge on drawn parts."""

import math
import re

import numpy as np
import pytest
import simple_gauges
from harness import check_kit_rules, one, run_study

import snellen
from snellen.data import Optics
from snellen.kinds.gauge import accuracy
from snellen.kinds.gauge.parts import HEIGHT, Part, Presentation, lens_of


def gauge(function):
    return type("Gauge", (), {"measure": staticmethod(function)})


def figure(sheet, metric, **condition):
    rows = [row for row in sheet.measurements if row.metric == metric]
    return one([row for row in rows if all(row.condition.get(k) == v for k, v in condition.items())])


def test_a_drawn_disc_has_its_area_and_a_bar_the_bound_of_two_edges():
    lens, rng = lens_of(Optics(1.5)), np.random.default_rng(0)
    disc = Part.draw(Presentation("disc-radius"), rng)
    assert disc.cover(lens).sum() == pytest.approx(math.pi * disc.truth**2, rel=1e-5)
    bar = Part.draw(Presentation("bar-width", pose="upright"), rng)
    by_width = bar.slopes(lens)[0]
    edge = HEIGHT / (2 * math.sqrt(math.pi * (1.5**2 + 1 / 12)))  # the information of one, at unit contrast
    assert by_width @ by_width == pytest.approx(edge / 2, rel=0.01)
    least = bar.bound(bar.slopes(lens), np.ones(by_width.shape), 255) * (255 * np.ptp(bar.levels)) ** 2
    assert 2 / edge < least < 1.2 * 2 / edge


def test_a_planted_bias_and_scale_error_are_found_in_both_units():
    circle = snellen.load("circle-gauge")
    planted = gauge(lambda image: 1.01 * circle.measure(image).value + 0.5)
    options = {"measures": "disc-diameter", "pixel_size": 0.05, "unit": "mm"}
    sheet, _ = check_kit_rules(planted, "accuracy", options=options, noise=(2,))
    usual = {"part": "bright disc", "noise": 2}
    assert figure(sheet, "linearity", **usual).value == pytest.approx(0.01, abs=2e-4)
    pixels, millimetres = (figure(sheet, "bias", unit=unit, **usual) for unit in (None, "mm"))
    assert pixels.low < 0.5 + 0.01 * 48 < pixels.high
    assert (millimetres.value, millimetres.unit) == (pytest.approx(0.05 * pixels.value), "mm")
    scatter = figure(sheet, "scatter", unit=None, **usual)
    assert scatter.low < scatter.limit < scatter.high


def test_an_overconfident_variance_is_refuted():
    assert one(run_study(gauge(simple_gauges.overconfident), "accuracy").verdicts).verdict == "refuted"


@pytest.mark.parametrize("scale", [1, 1.01])
def test_error_bars_are_to_be_widened_only_if_bias_is_not_the_cause(scale):
    circle = snellen.load("circle-gauge")

    def three_times_too_sure(image):
        found = circle.measure(image)
        return snellen.Estimate(scale * found.value, found.covariance / 9)

    options = {"measures": "disc-diameter", "returns": "px"}
    found = one(run_study(gauge(three_times_too_sure), "accuracy", options=options, noise=(8,)).findings)
    assert found.code == "overconfident"
    assert ("bias" in found.brief) == (scale != 1)
    factor = re.search(r"(?:deviations by|would be) ([\d.]+)", found.message)[1]
    assert float(factor) == pytest.approx(3, rel=0.2)


def test_a_quick_run_settles_a_true_variance():
    assert one(run_study("caliper", "accuracy", noise=(8,)).verdicts).verdict == "supported"


def test_a_fixed_threshold_that_raises_in_the_dark_gives_no_reading():
    sheet, _ = check_kit_rules(gauge(simple_gauges.middle_row), "robustness")
    assert figure(sheet, "miss_rate", perturbation="none").value == 0
    assert figure(sheet, "miss_rate", perturbation="brightness", level=-0.5).value == 1
    assert "IndexError" in sheet.sections[0].weaknesses[0]


def test_one_that_needs_bytes_is_told_to_declare_them():
    found = one(run_study(gauge(simple_gauges.diameter_of_bytes), "diagnosis").findings)
    assert (found.code, found.breach) == ("wrong-range", False)


@pytest.mark.parametrize(("options", "recognising"), [({"measures": "disc-diameter"}, 10), ({}, 24)])
def test_the_headlines_take_few_calls(monkeypatch, options, recognising):
    calls = []
    counted = gauge(lambda image: calls.append(1) or simple_gauges.diameter(image))
    every = accuracy.Accuracy.steps
    monkeypatch.setattr(
        accuracy.Accuracy,
        "steps",
        lambda *given: [
            step for step in every(*given) if step.headline and step.scene in ("", "part-0", "part-1")
        ],
    )
    headlines = [row for row in run_study(counted, "accuracy", options=options).measurements if row.headline]
    assert len(headlines) == 4 and all(row.low is not None for row in headlines)
    assert len(calls) <= recognising + 2 * 6


def test_the_reference_of_a_gauge_that_declares_nothing_follows_its_figures(monkeypatch):
    monkeypatch.delenv("SNELLEN_BESIDE", raising=False)
    sheet = snellen.characterise(
        f"{simple_gauges.__file__}:diameter", kind="gauge", study="accuracy", effort="quick", jobs=1
    )
    assert sheet.provenance.algorithms[0].reference == "circle-gauge"
