"""Detectors that are called, on drawn scenes."""

import numpy as np
import pytest
from harness import check_kit_rules, one, run_study

import snellen
from snellen.kinds.object_detector.robustness import moved
from snellen.stats.boxes.matching import Objects
from snellen_plugins.object_detectors.shape_finder import ShapeFinder


def altered(change):
    class Altered(ShapeFinder):
        def find(self, image):
            found = super().find(image)
            return snellen.Boxes(change(found.xyxy), found.score, found.label)

    return Altered


@pytest.mark.parametrize("study", ["accuracy", "operating-point", "mistakes", "honesty"])
def test_any_first_steps_can_be_concluded(study):
    sheet, _ = check_kit_rules("shape-finder", study, unpooled=("threshold",))
    assert {row.source for row in sheet.measurements} == {"drawn"}
    assert not [finding for finding in sheet.findings if finding.breach]


@pytest.mark.parametrize(
    ("change", "code", "advice"),
    [
        (lambda b: np.hstack([b[:, :2], b[:, 2:] - b[:, :2]]), "box-format", "(left, top, width, height)"),
        (lambda b: np.hstack([(b[:, :2] + b[:, 2:]) / 2, b[:, 2:] - b[:, :2]]), "box-format", "(centre x"),
        (lambda b: b[:, [1, 0, 3, 2]], "axes-swapped", ""),
        (lambda b: b / (320, 240, 320, 240), "normalised-coordinates", ""),
        (lambda b: b * (2, 8 / 3, 2, 8 / 3), "wrong-scale", ""),
    ],
)
def test_one_format_is_told_from_another(change, code, advice):
    finding = one(run_study(altered(change), "accuracy").findings)
    assert finding.code == code and advice in finding.message


def test_check_passes_a_sound_detector_and_names_a_format():
    snellen.testing.check("shape-finder")
    sizes = altered(lambda b: np.hstack([b[:, :2], b[:, 2:] - b[:, :2]]))
    assert [finding.code for finding in snellen.testing.diagnose(sizes)] == ["box-format"]


def test_a_slice_that_it_misses_is_named():
    class Blind(ShapeFinder):
        def find(self, image):
            return (found := super().find(image)).take(found.label != 2)

    sheet = run_study(Blind, "slices")
    assert "the class is triangle" in sheet.findings[0].message
    assert sheet.sections[0].pictures[0].marks[0].boxes


def test_without_labels_classes_are_ignored():
    class Bare:
        def find(self, image):
            return snellen.Boxes((found := ShapeFinder().find(image)).xyxy, found.score)

    bare, named = (
        one(run_study(own, "operating-point").select("recall", threshold=0.5)) for own in (Bare, ShapeFinder)
    )
    assert bare.value >= named.value > 0.7 and bare.condition != named.condition
    alike = run_study(ShapeFinder, "operating-point", options={"ignore_classes": True})
    assert one(alike.select("recall", **bare.condition)).value == bare.value


def test_it_fails_as_the_contrast_goes_and_follows_a_zoom():
    sheet = run_study("shape-finder", "robustness")
    assert one(sheet.select("f1", perturbation="contrast", level=0.02)).value < 0.2
    assert one(sheet.select("f1", perturbation="scale", level=1.25)).value > 0.7


def test_a_zoom_moves_boxes_by_their_edges_and_excuses_those_out_of_view():
    xywh = np.array([[10.0, 10, 20, 10], [45, 10, 20, 10]])
    objects = Objects(np.zeros(2, int), np.zeros(2, int), xywh, np.full(2, 200.0), np.zeros(2, bool))
    after = moved(objects, np.array([[2, 0, 0.5], [0, 2, 0.5], [0, 0, 1]]), (100, 100))
    assert after.xywh[0] == pytest.approx([20, 20, 40, 20]) and after.crowd.tolist() == [False, True]


def test_scores_in_the_place_of_labels_break_the_contract():
    with pytest.raises(snellen.ContractError, match="exchanged"):
        snellen.Boxes([[0, 0, 1, 1]], [3], [0.9])


def test_a_detector_that_expects_bytes_is_told_so():
    class OfBytes(ShapeFinder):
        def find(self, image):
            return super().find(image / 255)

    assert [finding.code for finding in snellen.testing.diagnose(OfBytes)] == ["wrong-range"]


def test_padding_is_taken_off_its_boxes():
    found = snellen.Boxes([[5, 5, 40, 20], [31, 0, 32, 9]], label=["in", "beyond"]).within((30, 25))
    assert found.xyxy.tolist() == [[5, 5, 30, 20]] and found.label.tolist() == ["in"]
