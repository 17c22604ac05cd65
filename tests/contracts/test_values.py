import numpy as np
import pytest

import snellen
from snellen import ContractError, Estimate, Features, Image, Matches, Traits
from snellen.contracts import returns
from snellen.contracts.arrays import stable_order
from snellen.kinds import snellen_kinds


def check_return(name, value, arguments):
    method = next(method for kind in snellen_kinds() for method in kind.methods if method.name == name)
    return returns.check_return(method, value, arguments)


class Tensor:
    def detach(self):
        return self

    def cpu(self):
        return [[1, 2]]


def test_any_array_like_is_taken():
    assert Features(Tensor(), (3,)).xy.tolist() == [[1.0, 2.0]]
    assert Features([], [], []).covariance.shape == (0, 2, 2)
    assert len(Matches([], [])) == 0


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Features([[1, 2, 3]]), "shape"),
        (lambda: Features([[1, np.nan]]), "NaN"),
        (lambda: Features([[1, 2]], [1, 2]), "score"),
        (lambda: Features([["a", "b"]]), "real numbers"),
        (lambda: Features([[1, 2]], [1], [[[1, 2], [2, 1]]]), "positive definite"),
        (lambda: Features([[1, 2]], [1], [[[1, 0.5], [0, 1]]]), "symmetric"),
        (lambda: Matches([[1, 2]], [[1, 2]], probability=[1.5]), "between 0 and 1"),
        (lambda: Estimate([1, 2], np.eye(3)), "shape"),
        (lambda: check_return("detect", np.zeros((3, 2)), []), "not snellen.Features"),
        (lambda: check_return("predict_proba", [[0.5, 0.2]], [[0]]), "sum to 1"),
        (lambda: check_return("predict", [1, 2], [[0]]), "one label"),
        (lambda: check_return("encode", np.zeros((2, 4)), [[0]]), "one entry"),
        (lambda: check_return("apply", [np.inf], [0]), "finite"),
    ],
)
def test_a_malformed_value_names_its_cause(build, cause):
    with pytest.raises(ContractError, match=cause):
        build()


def test_strongest_keeps_the_fields_together():
    best = Features([[0, 0], [1, 1], [2, 2]], [1, 3, 2], scale=[10, 11, 12]).strongest(2)
    assert best.xy[:, 0].tolist() == [1, 2] and best.scale.tolist() == [11, 12]


def test_twelve_bits_reach_a_float_detector_whole():
    image = Image(np.arange(4096, dtype=np.uint16).reshape(64, 64), 4095)
    floats = image.convert(Traits())
    assert floats.dtype == np.float32 and floats.max() == 1 and len(np.unique(floats)) == 4096
    assert image.convert(Traits(pixels="uint8", colour=True))[-1, -1].tolist() == [255] * 3


def test_an_algorithm_cannot_change_the_stimulus():
    image = Image(np.ones((2, 3), np.uint8))
    image.convert(Traits(pixels="uint8"))[:] = 0
    assert image.pixels.all()


def test_many_ties_keep_their_order():
    values = np.random.default_rng(0).integers(-500, 500, 5000) / 3
    assert (stable_order(values) == np.argsort(values, kind="stable")).all()


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_an_estimate_of_any_size_needs_finite_numbers_and_a_positive_definite_covariance(size):
    rng = np.random.default_rng(size)
    axes, variances = np.linalg.qr(rng.normal(size=(size, size)))[0], rng.uniform(1, 2, size)
    sound = (axes * variances) @ axes.T
    sound = sound + sound.T
    assert Estimate(np.full(size, 1e308), sound).covariance == pytest.approx(sound)
    for cell in np.ndindex(size, size):
        for wrong in np.nan, np.inf, -np.inf, -9.0:
            for places in [cell], [cell, cell[::-1]]:
                spoilt = sound.copy()
                spoilt[tuple(np.transpose(places))] = wrong
                with pytest.raises(ContractError):
                    Estimate(np.ones(size), spoilt)
    least = np.outer(axes[:, 0], axes[:, 0]) * variances[0]
    with pytest.raises(ContractError, match="positive definite"):
        Estimate(np.ones(size), sound - 2.001 * least)
    with pytest.raises(ContractError, match="NaN"):
        Estimate([*np.ones(size - 1), np.inf], sound)


def test_a_target_that_is_no_text_names_its_field():
    with pytest.raises(ValueError, match='The check of a Method must be "module:Name"'):
        snellen.Method("meter", check=float)


def test_boxes_may_come_as_torchvision_gives_them():
    found = {"boxes": np.array([[1, 2, 5, 8]]), "scores": [0.5], "labels": [3]}
    for value in found, [found]:
        boxes = snellen.Boxes.recognised(value)
        assert (boxes.xyxy.tolist(), boxes.score.tolist(), boxes.label.tolist()) == (
            [[1, 2, 5, 8]],
            [0.5],
            [3],
        )
    with pytest.raises(snellen.ContractError, match="needs the keys boxes, scores and labels"):
        snellen.Boxes.recognised({"boxes": found["boxes"], "score": [0.5]})
