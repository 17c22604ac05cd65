import numpy as np
import pytest

import snellen
from snellen import stats
from snellen_plugins.operators import ALGORITHMS


@pytest.mark.parametrize(
    "name", [*(entry.name for entry in ALGORITHMS), "derivative,axis=y", "gaussian-blur,sigma=0"]
)
def test_float32_gives_the_output_whose_variance_is_stated(name):
    operator, image = (
        snellen.load(name),
        np.random.default_rng(0).uniform(-0.1, 1, (300, 250)).astype(np.float32),
    )
    expected = stats.uncertain(image, 0.01)
    for stage in getattr(operator, "stages", [operator]):
        expected = stage.formula(expected)
    output = operator.apply(image)
    assert output.dtype == np.float32 and not np.shares_memory(output, image)
    assert np.allclose(output, expected.value, atol=3e-5)  # a pixel may change its bin in a histogram
    image[-1, -1] = np.nan
    with pytest.raises(snellen.UsageError, match="NaN"):
        operator.apply(image)


@pytest.mark.parametrize(
    "name",
    ["derivative", "derivative,axis=y,sigma=1", "derivative,order=2", "gradient-magnitude", "logarithm"],
)
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_bad_pixel_is_refused_wherever_it_is(name, bad):
    operator = snellen.load(name)
    for place in np.ndindex(3, 35):
        image = np.ones((3, 35), np.float32)
        image[place] = bad
        with pytest.raises(snellen.UsageError, match="NaN"):
            operator.apply(image)


@pytest.mark.parametrize("shape", [(2, 2), (3, 41), (37, 2)])
@pytest.mark.parametrize("scale", [1, 1e30])
def test_the_gradient_is_numpys_even_where_its_square_overflows_float32(shape, scale):
    image = np.random.default_rng(0).random(shape, np.float32).T * np.float32(scale)
    expected = np.hypot(*np.gradient(image.astype(float)))
    assert snellen.load("gradient-magnitude").apply(image) == pytest.approx(expected, rel=1e-6)
