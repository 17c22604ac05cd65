import pytest

import snellen

SOURCE = """
from __future__ import annotations
import snellen

class Outer:
    def __init__(self, inner: snellen.Detector | str = "random-points", factor: float = 1.0):
        self.inner = inner

    def detect(self, image):
        return self.inner.detect(image)

def plain(image, count=2):
    return snellen.Features([[0, 0]] * count)
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "random.py").write_text(SOURCE)  # a name that the standard library has too
    return tmp_path / "random.py"


def test_a_parameter_takes_another_algorithm(file):
    assert snellen.load(f"{file}:Outer").inner.count == 1000
    assert snellen.load(f"{file}:Outer,inner=(harris,sigma=2)").inner.sigma == 2


def test_a_plain_function_needs_its_kind(file):
    assert len(snellen.load(f"{file}:plain,count=3", kind="detector").detect(None)) == 3
    with pytest.raises(snellen.UsageError, match="--kind"):
        snellen.load(f"{file}:plain")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("haris", "Did you mean harris"),
        ("harris,sigm=2", "Did you mean sigma"),
        ("harris,sigma=wide", "must be of type float"),
        ("harris,shi_tomasi=no", "must be of type bool"),
        ("nowhere.py:A", "no file"),
        ("nowhere:A", "no module"),
        ("json:JSONDecoder", "not an algorithm"),
    ],
)
def test_a_mistake_is_named(name, message):
    with pytest.raises(snellen.UsageError, match=message):
        snellen.load(name)
