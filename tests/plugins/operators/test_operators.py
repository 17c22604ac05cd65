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
