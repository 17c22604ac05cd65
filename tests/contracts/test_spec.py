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


def test_a_word_is_never_cut_short_at_what_toml_takes_for_a_comment():
    assert parse("a,b=12#c").parameters == {"b": "12#c"}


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


def test_a_plus_joins_a_representation_to_a_classifier():
    text = "bow,descriptor=(sift,step=4),words=1000+knn,k=20"
    bow = Spec("bow", {"descriptor": Spec("sift", {"step": 4}), "words": 1000})
    assert parse(text) == Spec("knn", {"k": 20}, representation=bow)
    assert str(parse(text)) == text
    assert parse("hog + knn") == parse("hog+knn")


def test_a_plus_inside_a_number_or_quotes_joins_nothing():
    spec = parse('a,x=1e+3,y=+2,z="p+q",mode=triangle+b,C=1E+2')
    assert spec.representation.parameters == {"x": 1000.0, "y": 2, "z": "p+q", "mode": "triangle"}
    assert spec.parameters == {"C": 100.0}


def test_files_on_either_side_of_a_plus_may_hold_one(tmp_path):
    file = tmp_path / "c++.py"
    file.touch()
    assert parse(f"{file}:A+{file}:B") == Spec(f"{file}:B", representation=Spec(f"{file}:A"))
    assert parse(f"hog+{file}:B,k=1") == Spec(f"{file}:B", {"k": 1}, representation=Spec("hog"))


@pytest.mark.parametrize("text", ["hog+", "+knn", "pca+hog+knn"])
def test_a_plus_needs_one_name_on_each_side(text):
    with pytest.raises(UsageError):
        parse(text)
