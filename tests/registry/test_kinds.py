"""A plugin's kind, from the least that it can be."""

import unittest

import pytest

import snellen
from snellen import testing
from snellen.registry.inventory import inventory
from snellen.workflows import loading
from snellen.workflows.plugins.cataloguing import Catalogue
from snellen.workflows.plugins.inspection import describe, installed
from snellen.workflows.plugins.scaffolding import scaffold

SOURCE = """
import attrs
import snellen
from snellen import Algorithm, Dataset, Kind, Method, Study

@attrs.frozen(kw_only=True)
class Own(snellen.Traits):
    grams: int = attrs.field(default=5, validator=attrs.validators.gt(0))
    precise: bool = False

class Spring:
    def __init__(self, precise: bool = False):
        self.traits = Own(precise=True) if precise else snellen.Traits(colour=True)

    def weigh(self, thing):
        thing[:] = 0
        return 1.0

def tare(thing, pan, offset=2):
    return offset

class Pouring(snellen.study.Exerciser):
    own_checks = {"heavy": snellen.study.Check("It is heavy.", "Add sand.", lambda own, sample: "It floats.")}

    def exercise(self, call, has, sample):
        call("weigh", sample.image().pixels[0])
"""
SCALES = "Kind(name='scales', methods='weigh')"
SPRING = "Algorithm(name='spring', kind='scales', target='balance:Spring')"


@pytest.fixture
def offer(install, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    install("balance", SOURCE + "@snellen.hookimpl\ndef snellen_kinds(): return []")

    def offer(name, **hooks):
        functions = (f"@snellen.hookimpl\ndef snellen_{k}(): return [{v}]\n" for k, v in hooks.items())
        install(
            name,
            "import snellen\nfrom snellen import Algorithm, Dataset, Kind, Method, Study\n"
            + "".join(functions),
        )

    return offer


def test_a_name_and_a_method_are_enough(offer, tmp_path):
    offer("least", kinds=SCALES, algorithms=SPRING)
    assert [row["name"] for row in installed("scales") if row["kind"]] == ["spring"]
    assert snellen.load("balance:tare,offset=3", kind="scales").weigh(None, None) == 3
    (checkup,) = snellen.check("spring")
    assert {check.verdict for check in checkup.checks} == {"inconclusive"}
    assert "no way to make inputs for weigh()" in checkup.checks[0].reason
    with pytest.raises(unittest.SkipTest, match="weigh"):
        testing.check("spring")
    catalogue = Catalogue(tmp_path / "shelf")
    ((_, sheet),) = catalogue.fill(kind="scales", jobs=1, progress=False)
    assert "weigh()" in sheet.sections[0].notes[0] and "spring/report.html" in catalogue.page.read_text()
    file, _ = scaffold(tmp_path / "my-scales", "scales")
    assert hasattr(snellen.load(f"{file}:MyScales"), "weigh")
    compile((tmp_path / "my-scales/tests/test_algorithm.py").read_text(), "test", "exec")


def test_a_kind_has_its_own_traits_and_checks_and_may_take_over_by_a_trait(offer):
    own = "methods='weigh', traits='balance:Own', checks='balance:Pouring'"
    kinds = f"Kind(name='scales', {own}), Kind(name='fine', {own}, takes_over={{'scales': 'precise'}})"
    offer("most", kinds=kinds, algorithms=SPRING)
    description = describe("spring")[0]
    traits = description.subject.traits
    assert (type(traits), traits.grams, traits.colour, traits.finds) == (snellen.Traits, 5, True, "corners")
    assert description.record.traits["grams"] == 5 and description.subject.methods == {"weigh"}
    assert describe("balance:Spring,precise=true")[0].subject.kind == "fine"
    assert "heavy" in testing.checks_for("scales")
    with pytest.raises(AssertionError, match=r"It floats\.\n.*\nRemedy: Add sand"):
        testing.check("spring", "heavy")
    assert [finding.code for finding in testing.diagnose("spring")] == ["mutates-input"]


@pytest.mark.parametrize(
    ("traits", "error"), [({"find": "blobs"}, TypeError), ({"finds": "dots"}, ValueError)]
)
def test_a_misspelt_trait_or_a_bad_value_is_refused(traits, error):
    with pytest.raises(error):
        snellen.Traits(**traits)


def test_a_kind_that_is_absent_or_contested_is_named(offer):
    offer("alone", algorithms=SPRING.replace("scales", "detecter"))
    offer(
        "partly",
        studies="Study(name='drift', kind='clock', target='x:Y')",
        datasets="Dataset(name='logs', target='x:Y', kinds=['clock', 'operator'])",
    )
    for name in "one", "two":
        offer(name, kinds=SCALES)
    offer("usurper", kinds=SCALES.replace("scales", "matcher"))
    said = {row["name"]: (row["status"], row["problem"]) for row in installed()}
    assert said["alone"][0] == "broken" and "Did you mean detector" in said["alone"][1]
    assert said["partly"][0] == "warning" and "drift" in said["partly"][1] and "'clock'" in said["partly"][1]
    assert "so does two" in said["one"][1] and "so does one" in said["two"][1]
    found = inventory()
    assert "so does snellen" in said["usurper"][1] and found.kinds["matcher"].required.name == "match"
    assert "logs" in [layout.name for layout in found.datasets] and "scales" not in found.kinds
    with pytest.raises(snellen.UsageError, match="Unknown kind 'detecter'"):
        snellen.load("spring")


def test_each_built_in_kind_s_reference_is_of_that_kind():
    known = inventory().lookup()
    references = {kind.name: kind.reference for kind in known.kinds.values() if kind.reference}
    assert references and all(known[name].kind == kind for kind, name in references.items())


def test_a_detectors_helpers_named_find_and_measure_do_not_hide_its_kind():
    class Helped:
        def detect(self, image):
            return snellen.Features(self.find(image))

        def find(self, image):
            return [[1.0, 2.0]]

        measure = find

    assert loading.factory_for(Helped, None).kind.name == "detector"
