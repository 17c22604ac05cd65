import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen import UsageError
from snellen.contracts.spec import Spec, parse


def test_values_are_toml_or_bare_words_and_parentheses_nest():
    spec = parse("bow,descriptor=(sift,step=4),words=1000,sizes=[1,2],mode=soft,on=False,name='a,b',k=.5")
    assert spec.parameters == {
        "descriptor": Spec("sift", {"step": 4}),
        "words": 1000,
        "sizes": [1, 2],
        "mode": "soft",
        "on": False,
        "name": "a,b",
        "k": 0.5,
    }


def test_a_real_path_may_hold_commas_and_brackets(tmp_path):
    file = tmp_path / "mine, (old.py"
    file.touch()
    assert parse(f"{file}:Name,a=1") == Spec(f"{file}:Name", {"a": 1})


@pytest.mark.parametrize("text", ["", "a,b", "a,b=", "a,b=1,b=2", "a,b=(c", "a,b=c)", "b=1", "a,b=[1,,]"])
def test_a_mistake_is_refused(text):
    with pytest.raises(UsageError):
        parse(text)


words = st.text(st.characters(exclude_categories=["Cs", "Cc"]))
values = st.integers(-(10**9), 10**9) | st.floats(allow_nan=False) | st.booleans() | words


@given(values | st.lists(values, max_size=3))
def test_a_spec_survives_being_printed(value):
    spec = Spec("name", {"a": value, "b": Spec("inner", {"c": value})})
    assert parse(str(spec)) == spec
