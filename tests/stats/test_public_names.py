import importlib

import pytest

from snellen import stats

# The manual of 0.3.0 tells users to import these.
RELEASED = """boundary_benchmark calibration_tests candidate_odds class_rates descriptor_matches error_model
local_structure mismatch_model parzen pixel_matching region_overlap retrieval temperature two_view uniqueness"""


def test_every_public_name_loads_and_none_is_hidden_by_a_module():
    assert [name for name in stats.__all__ if not callable(getattr(stats, name))] == ["LOSSES"]


@pytest.mark.parametrize("name", RELEASED.split())
def test_a_released_module_keeps_its_place(name):
    assert importlib.import_module(f"snellen.stats.{name}").__doc__
