"""The caliper and the circle gauge, on parts that are drawn another way than the studies'."""

import numpy as np
import pytest
from scipy import ndimage

import snellen

_FINE = 8
Y, X = (np.mgrid[: 90 * _FINE, : 110 * _FINE] + 0.5) / _FINE - 5.5  # with a margin for the blur
PARTS = {
    "circle-gauge": np.clip(0.5 + _FINE * (20.15 - np.hypot(X - 47.3, Y - 41.2)), 0, 1),
    "caliper": np.clip(0.5 + _FINE * (20.15 - np.abs(0.8 * X + 0.6 * Y - 64.1)), 0, 1),
}


def recorded(cover):
    return ndimage.gaussian_filter(cover, _FINE).reshape(90, _FINE, 110, _FINE).mean(axis=(1, 3))[5:-5, 5:-5]


@pytest.mark.parametrize("name", PARTS)
@pytest.mark.parametrize("trouble", ["none", "smoothed noise", "vignetting", "speck"])
def test_its_errors_are_as_large_as_it_says(name, trouble):
    rng, gauge, scene = np.random.default_rng(0), snellen.load(name), 0.8 - 0.6 * recorded(PARTS[name])
    y, x = np.indices(scene.shape)
    if trouble == "vignetting":
        scene *= 1 - 0.3 * ((x - 50) ** 2 + (y - 40) ** 2) / 64**2
    if trouble == "speck":
        scene[np.hypot(x - 12, y - 14) < 4] = 0.2
    pulls = []
    for _ in range(24):
        noise = ndimage.gaussian_filter(rng.normal(0, 0.02, scene.shape), 0.8 * (trouble == "smoothed noise"))
        found = gauge.measure(scene + noise)
        pulls.append((found.value[0] - 40.3) / np.sqrt(found.covariance[0, 0]))
    assert 0.55 < np.sqrt(np.mean(np.square(pulls))) < 1.55  # 3.5 standard errors


@pytest.mark.parametrize(("name", "other"), [("caliper", "circle-gauge"), ("circle-gauge", "caliper")])
def test_it_gives_no_reading_of_what_is_not_its_part(name, other):
    square = (np.abs(X - 50) < 20) & (np.abs(Y - 40) < 20)
    taper = np.abs(X - 50) < 10 + Y / 8
    noise = [np.random.default_rng(seed).random((80, 100)) for seed in range(4)]
    for image in (
        *(recorded(1.0 * own) for own in (PARTS[other], square, taper)),
        *noise,
        np.zeros((80, 100)),
    ):
        assert not snellen.load(name).measure(image).value.size
