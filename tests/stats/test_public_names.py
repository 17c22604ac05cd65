from snellen import stats


def test_every_public_name_loads_and_none_is_hidden_by_a_module():
    assert [name for name in stats.__all__ if not callable(getattr(stats, name))] == ["LOSSES"]
