"""A gauge that declares nothing is scored on what it measures, and on nothing else."""

import math

import pytest
import simple_gauges

import snellen
from snellen.kinds.gauge.recognition import completed, recognise

pytestmark = pytest.mark.filterwarnings("ignore")  # as they are shown parts that are not theirs

MILLIMETRES = {"pixel_size": 0.05, "unit": "mm"}


def usage_of(name, **options):
    usage = recognise(gauge := getattr(simple_gauges, name), snellen.Traits(), options, name)
    return completed(gauge, snellen.Traits(), options, usage) if usage.shown and usage.partial else usage


@pytest.mark.parametrize(
    ("name", "options", "quantity", "parts", "unit"),
    [
        ("diameter", {}, "diameter", ["bright disc"], "px"),
        ("diameter", MILLIMETRES, "diameter", ["bright disc"], "px"),
        ("diameter_mm", MILLIMETRES, "diameter", ["bright disc"], "mm"),
        ("half_millimetres", {"measures": "disc-radius", "returns": "px"}, "radius", ["bright disc"], "px"),
        (
            "half_millimetres",
            {"measures": "disc-diameter", "pixel_size": 0.5, "unit": "mm"},
            "diameter",
            ["bright disc"],
            "mm",
        ),
        ("diameter_of_bytes", {}, "diameter", ["bright disc"], "px"),
        ("dark_radius", {}, "radius", ["dark disc"], "px"),
        ("middle_row", {}, "width", ["bright upright bar"], "px"),
        ("steepest_points", {}, "width", ["bright upright bar", "dark upright bar"], "px"),
        ("widest_row", {"measures": "bar-width"}, "width", ["bright upright bar"], "px"),
        ("rays_from_the_middle", {}, "diameter", ["bright centred disc", "dark centred disc"], "px"),
        (
            "tilt_by_moments",
            {},
            "direction",
            ["bright rod", "bright upright rod", "bright level rod"],
            "degrees",
        ),
        ("lean_of_an_edge", {}, "direction", ["bright upright edge", "dark upright edge"], "radians"),
        ("opening", {}, "angle", ["bright V-shaped wedge", "dark V-shaped wedge"], "degrees"),
        (
            "side_of_a_square",
            {"measures": "disc-diameter", "returns": "px"},
            "diameter",
            ["bright disc"],
            "px",
        ),
    ],
)
def test_it_finds_the_quantity_the_parts_and_the_unit(name, options, quantity, parts, unit):
    usage = usage_of(name, **options)
    assert [(own.quantity, own.part) for own in usage.shown] == [(quantity, part) for part in parts]
    assert usage.scale.name == unit


def test_a_direction_keeps_its_sense():
    assert usage_of("tilt_by_moments").scale.factor == pytest.approx(-math.radians(1))


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("widest_row", {}, "--set measures=disc-diameter or --set measures=bar-width"),
        ("diameter_mm", {}, "--set pixel_size="),
        ("diameter_mm", {"measures": "disc-diameter"}, "--set pixel_size="),
        ("diameter", {"pixel_size": 2, "unit": "mm"}, "disc-diameter and disc-radius alike"),
        ("diameter", {"pixel_size": 1.01, "unit": "mm"}, "--set returns=px or --set returns=mm"),
        ("half_millimetres", {}, "radius in pixels, and its diameter at about 0.5 mm"),
        ("half_millimetres", {"unit": "mm"}, "--set pixel_size=0.5"),
        ("diameter_mm", {"returns": "mm"}, "--set pixel_size="),
        ("side_of_a_square", {}, "times the disc-diameter"),
        ("brightness", {}, "are not the disc-diameter"),
        ("area", {}, "your own parts"),
    ],
)
def test_what_is_unclear_is_refused_with_the_option_that_settles_it(name, options, words):
    usage = usage_of(name, **options)
    assert not usage.shown and usage.unclear and words in usage.obstacle


@pytest.mark.parametrize("gauge", [simple_gauges.diameter, simple_gauges.middle_row])
@pytest.mark.parametrize("size", [0.95, 1.03])
def test_millimetres_of_about_a_pixel_are_not_taken_for_pixels(gauge, size):
    def found(**options):
        return recognise(lambda image: size * gauge(image), snellen.Traits(), options)

    assert found().unclear and "--set returns=px, or --set returns=mm" in found().obstacle
    assert found(returns="px").scale.factor == 1
    assert found(returns="mm", pixel_size=size).scale.factor == 1 / size


def test_a_unit_in_the_name_or_the_options_is_not_taken_for_pixels_but_an_offset_is():
    assert recognise(simple_gauges.diameter, snellen.Traits(), {}, "mine.py:bore_mm").unclear
    assert usage_of("diameter", unit="mm").unclear
    assert usage_of("two_pixels_large").scale.name == "px"


@pytest.mark.parametrize(
    ("name", "most"), [("diameter", 24), ("middle_row", 24), ("opening", 24), ("diameter_of_bytes", 32)]
)
def test_the_headline_figures_wait_for_few_calls(name, most):
    calls = []
    usage = recognise(
        lambda image: calls.append(1) or getattr(simple_gauges, name)(image), snellen.Traits(), {}
    )
    assert usage.shown and len(calls) <= most


def test_two_numbers_could_be_a_deviation_or_a_variance():
    assert "Estimate(value, variance)" in recognise(lambda image: (3, 1), snellen.Traits(), {}).obstacle
