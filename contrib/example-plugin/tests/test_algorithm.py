import numpy as np
import pytest
from acme_vision.algorithm import AcmeVision

import snellen.testing


@pytest.mark.parametrize("name", snellen.testing.checks_for("detector"))
def test_it_keeps_the_contract(name):
    snellen.testing.check(AcmeVision, name)


def test_it_finds_the_centre_of_a_spot():
    y, x = np.indices((80, 100))
    image = np.exp(-((x - 60.3) ** 2 + (y - 30.6) ** 2) / 18).astype(np.float32) / 2
    assert AcmeVision().detect(image).xy[0] == pytest.approx([60.3, 30.6], abs=0.05)
