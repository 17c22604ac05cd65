import unittest

import numpy as np
import pytest
from harness import installed, run_study

import snellen
from snellen import study, testing
from snellen.contracts.returns import check_return

pytest.importorskip("cv2")
import planted
import plantings


def codes(findings):
    return sorted(finding.code for finding in findings)


@pytest.mark.parametrize(
    ("base", "mistakes"),
    [
        ("harris", ["shrunk", "swapped"]),
        ("harris", ["takes colour", "cells of 8"]),
        ("harris", ["squared"]),
        ("harris", ["y up", "0 to 1"]),
        ("harris", ["unseeded"]),
        ("harris", ["blind"]),
        ("flow", ["exchanged"]),
        ("flow", ["index -1"]),
    ],
)
def test_mistakes_in_points_are_named_and_nothing_else(base, mistakes):
    expected = sorted(plantings.MISTAKES[name][0] for name in mistakes)
    assert codes(plantings.findings_of_points(base, *mistakes)) == expected


@pytest.mark.parametrize(
    "mistakes", [[], ["takes BGR"], ["shuffled"], ["from one"], ["logits"], ["softmax twice"]]
)
def test_mistakes_of_a_trained_classifier_are_named_and_nothing_else(mistakes):
    expected = [plantings.OF_CLASSES[name].code for name in mistakes]
    assert codes(plantings.findings_of_classes("bayes", *mistakes)) == expected


def test_a_remedy_must_hold_in_every_test_and_beat_any_simpler_one():
    truth = np.arange(40)
    less = study.Suspicion("less", "", lambda said: [study.Remedy("", said - 1)])
    fitted = study.Suspicion("fitted", "", lambda said: [study.Remedy("", truth)], rank=2)
    here, there = (lambda said: said == truth), (lambda said: said == truth + 1)
    assert codes(study.try_suspicions(truth + 1, [fitted, less], {"": here}, "", 1).findings) == ["less"]
    assert codes(study.try_suspicions(truth + 2, [fitted, less], {"": here}, "", 1).findings) == ["fitted"]
    assert not study.try_suspicions(truth + 1, [fitted, less], {"a": here, "b": there}, "").findings


def test_an_offset_that_photographs_contradict_is_not_advised():
    class Fickle:
        def detect(self, image):
            flat = np.median(np.abs(image - np.median(image))) < 0.03  # as only drawn scenes are
            return planted.offset(image, *np.array([-0.45, 0.5]) * (1 if flat else -1))

    sheet = run_study(Fickle, "localisation", noise=[2])
    assert sheet.select("bias_y")[0].value > 0.3 and "constant-offset" not in codes(sheet.findings)
    assert not testing.diagnose(Fickle)


def test_points_on_a_coarse_lattice_have_no_offset():
    def coarse(image):
        return planted.moved(image, lambda xy: (xy + 0.5) // 4 * 4 + 1.5)

    assert codes(testing.diagnose(coarse, kind="detector")) == ["pixel-locking"]


def test_a_check_that_saw_no_point_is_skipped():
    with pytest.raises(unittest.SkipTest, match="found nothing"):
        testing.check(lambda image: None, "inside-image", kind="detector")


def test_the_trait_size_multiple_pads_images_and_trims_results():
    class Cells:
        traits = snellen.Traits(size_multiple=8)

        def apply(self, image):
            return plantings.in_cells(image) * 2

    class Corner(Cells):
        apply = property()

        def detect(self, image):
            return snellen.Features([[3, 4], np.subtract(plantings.in_cells(image).shape[::-1], 1)])

    image = np.random.default_rng(0).random((13, 21), np.float32)
    assert np.array_equal(snellen.load(Cells).apply(image), image * 2)
    assert snellen.load(Corner, kind="detector").detect(image).xy.tolist() == [[3, 4]]


def test_what_opencv_returns_is_understood():
    import cv2

    keypoints = (cv2.KeyPoint(3, 4, 10, 90, 0.5), cv2.KeyPoint(5, 6, 2, 0, 0.25))
    detect = installed().lookup().kind("detector").required
    for value in (
        keypoints,
        (keypoints, np.eye(2)),
        [snellen.Features(keypoints)],
        np.array([[[3, 4]], [[5, 6]]]),
    ):
        assert check_return(detect, value, ()).xy.tolist() == [[3, 4], [5, 6]]
    for nothing in None, (), ((), None), snellen.Features(None):
        assert not len(check_return(detect, nothing, ()))
    found = snellen.Features(keypoints)
    assert (found.score[0], found.scale[0], found.orientation[0]) == (0.5, 5, np.pi / 2)
    batch = snellen.Matches(np.ones((1, 3, 2)), np.ones((3, 1, 2)), np.ones((1, 3)))
    assert batch.xy_a.shape == batch.xy_b.shape == (3, 2)


def test_a_skipped_study_names_the_parameter_that_would_let_it_run():
    with pytest.raises(snellen.Skip, match="descriptors=true"):
        run_study("opencv-sift", "matching")


def misplaced(change):
    def detect(image):
        return planted.moved(image, lambda xy: change(xy, np.array(image.shape[::-1])))

    return testing.diagnose(detect, kind="detector")


@pytest.mark.parametrize(
    ("change", "code", "line"),
    [
        (lambda xy, size: xy / size.max(), "normalised-coordinates", "xy = xy * max(width, height)."),
        (lambda xy, size: (2 * xy - size) / size.max(), "normalised-coordinates", "+ (width, height)) / 2."),
        (lambda xy, size: xy * (-1, 1) + (size[0] - 1, 0), "x-flipped", "x = width - 1 - x."),
        (lambda xy, size: xy * (1, -1) + (0, size[1]), "y-flipped", "y = height - y."),
        (lambda xy, size: xy - 3, "constant-offset", "xy = xy + (3, 3)."),
        (lambda xy, size: xy - size / 2, "constant-offset", "no fixed number mends them"),
    ],
)
def test_one_mistake_gets_one_finding_with_the_line_that_undoes_it(change, code, line):
    (finding,) = misplaced(change)
    assert finding.code == code and line in finding.message


def test_a_matcher_is_not_told_to_draw_its_points_together():
    import cv2

    class HalfSwapped:
        traits = snellen.Traits(pixels="uint8")

        def match(self, a, b):
            start = cv2.goodFeaturesToTrack(a, 200, 0.02, 6)
            end = cv2.calcOpticalFlowPyrLK(a, b, start, None)[0]
            back = cv2.calcOpticalFlowPyrLK(b, a, end, None)[0]
            kept = np.linalg.norm(back - start, axis=2) < 0.5
            return snellen.Matches(start[kept], end[kept][:, ::-1])

    assert "wrong-scale" not in codes(testing.diagnose(HalfSwapped))


def test_boxes_left_in_a_letterbox_are_not_taken_for_stretched():
    finder = snellen.load("shape-finder")

    def find(image):
        found, size = finder.find(image), np.array(image.shape[::-1])
        return snellen.Boxes((found.xyxy + np.tile(size.max() - size, 2) / 2) * 640 / size.max(), found.score)

    found = testing.diagnose(find, kind="object-detector")
    assert codes(found) == ["padding-not-removed", "wrong-scale"]
    assert "before the remedy for padding-not-removed" in found[0].message
    assert all("xyxy.reshape(-1, 2)" in own.message for own in found)


@pytest.mark.parametrize("seed", [0, 2002, 3003])
def test_whole_pixels_in_one_level_of_a_pyramid_are_found_whatever_the_seed(seed):
    assert codes(testing.diagnose("opencv-orb-matcher", seed=seed)) == ["pixel-locking"]


def test_matches_that_survive_best_at_whole_pixels_do_not_lock():
    assert not testing.diagnose("descriptor-matcher", seed=1001)
