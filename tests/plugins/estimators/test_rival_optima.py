"""Registration where more than one motion fits, and by a shift alone."""

import numpy as np
import pytest
import skimage.data
from harness import run_study
from scipy import ndimage

import snellen
from snellen.data.problems import PROBLEMS


def views(scene, dx, dy, seed=0):
    rng = np.random.default_rng(seed)
    return [
        scene[y : y + 120, x : x + 160] + rng.normal(0, 2, (120, 160))
        for x, y in ((40, 40), (40 - dx, 40 - dy))
    ]


def lattice(pitch):
    y, x = np.mgrid[:200, :240] * (2 * np.pi / pitch)
    return 128 + 30 * (np.cos(x) + np.cos(y))


@pytest.mark.parametrize("pitch", [7.3, 22])
def test_a_lattice_needs_a_start_and_keeps_it(pitch):
    registration, pair = snellen.load("intensity-registration"), views(lattice(pitch), 2, -1)
    assert not registration.register(*pair).value.size
    assert registration.register(*pair, start=[0, 2.6, -1]).value == pytest.approx([0, 2, -1], abs=0.05)


def test_a_mark_on_a_lattice_overrules_a_start_that_is_one_repeat_off():
    scene = lattice(14)
    scene[90:105, 100:125] = 40
    found = snellen.load("intensity-registration").register(*views(scene, 3, 0), start=[0, 17, 0])
    assert found.value == pytest.approx([0, 3, 0], abs=0.05)


def test_it_does_not_lock_on_the_wrong_brick():
    registration, wall = (
        snellen.load("intensity-registration"),
        ndimage.zoom(skimage.data.brick() * 1.0, 0.5, order=1),
    )
    for seed, (dx, dy) in enumerate(np.random.default_rng(0).integers(-16, 17, (12, 2))):
        assert registration.register(*views(wall, dx, dy, seed)).value == pytest.approx([0, dx, dy], abs=0.1)


@pytest.mark.parametrize(
    ("name", "within"),
    [
        ("intensity-registration,motion=translation", 0.02),
        ("skimage-match-template", 0.1),
        ("skimage-phase-correlation", 0.3),
        ("opencv-match-template", 0.1),
        ("opencv-phase-correlate", 0.3),
    ],
)
def test_a_shift_is_found_to_a_fraction_of_a_pixel(name, within):
    if name.startswith("opencv"):
        pytest.importorskip("cv2")
    for seed in range(3):
        case = PROBLEMS["translation-images"].draw(np.random.default_rng(seed))
        assert snellen.load(name).estimate(case.measurements, 1.0).value == pytest.approx(
            case.truth, abs=within
        )


def test_the_datasheet_of_a_shift_gives_its_error_in_pixels():
    sheet = run_study("skimage-match-template", "accuracy", noise=(2,))
    errors = [row for row in sheet.measurements if row.headline and row.unit == "px"]
    assert [row.condition["parameter"] for row in errors] == ["tx", "ty"]
    assert all(row.limit < row.value < 0.1 for row in errors)


@pytest.mark.parametrize("rows", [slice(0), slice(-1), slice(None, None, -1), [1, 0, 2, 3, 4, 5]])
def test_pixels_that_are_missing_or_out_of_order_are_refused(rows):
    whole = np.array([(x, y, x, y) for y in range(2) for x in range(3)])
    assert np.array_equal(snellen.data.problems.images_of(whole), np.indices((2, 3))[::-1])
    with pytest.raises(snellen.UsageError, match="reading order"):
        snellen.data.problems.images_of(whole[rows])
