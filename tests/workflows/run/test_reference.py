import csv

import attrs
import pytest

import snellen
from snellen.contracts.studies import Subject
from snellen.data import problems
from snellen.engine.pacing import Budget
from snellen.engine.workers.pool import Pool
from snellen.kinds.classifier import reference as of_classifier
from snellen.kinds.detector import reference as of_detector
from snellen.kinds.estimator import reference as of_estimator
from snellen.kinds.representation import reference as of_representation
from snellen.registry.inventory import inventory
from snellen.report.overview import overviews
from snellen.stats import StereoRig
from snellen.workflows.run import reference

SCALES = """
from attrs import frozen
import snellen
from snellen import study

@snellen.hookimpl
def snellen_kinds():
    return [snellen.Kind(name="scale", methods="weigh", reference="kitchen-scale")]

@snellen.hookimpl
def snellen_algorithms():
    return [
        snellen.Algorithm(name=f"{name}-scale", kind="scale", target="scales:Scale", parameters={"off": off})
        for name, off in (("kitchen", 3), ("postal", 1), ("broken", -1))
    ]

@snellen.hookimpl
def snellen_studies():
    return [snellen.Study(name="weighing", kind="scale", target="scales:Weighing", headline=True)]

class Scale:
    def __init__(self, off=0):
        self.off = off

    def weigh(self, grams):
        with open("calls.txt", "a") as file:
            print(self.off, grams, file=file)
        if self.off < 0:
            raise RuntimeError("no battery")
        return grams + self.off * grams / 10

ERROR = study.Metric("error", "How far off it is.", "g", "lower")

@frozen
class Weigh(study.Step[float]):
    grams: int

    @property
    def headline(self):
        return self.grams < 100

    def run(self, trial) -> float:
        return trial.call("weigh", self.grams) - self.grams

class Weighing(study.OnDrawnScenes):
    def steps(self, context, done):
        return [Weigh(str(grams), 0, grams) for grams in (10, 500, 20, 60)]

    def conclude(self, context, done):
        summary = study.Summary()
        for light in True, False:
            if errors := done.seen(Weigh, headline=light):
                figure = ERROR.over(done.scenes(Weigh, headline=light), errors, 1, {"light": light})
                summary.add(figure.headlined("Error" if light else None))
        return summary
"""


@pytest.fixture
def weigh(install, tmp_path, monkeypatch):
    install("scales", SCALES)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SNELLEN_BESIDE")
    return lambda *names, **more: snellen.characterise(
        *names, study="weighing", jobs=1, progress=False, **more
    )


def calls(folder, off):
    lines = (line.split() for line in (folder / "calls.txt").read_text().splitlines())
    return [int(grams) for own, grams in lines if own == str(off)]


def test_a_kinds_reference_gives_the_headlines_alone_and_is_not_its_own(weigh, tmp_path):
    sheet = weigh("postal-scale", "kitchen-scale", out="out")
    assert [(row.algorithm, row.value, row.source) for row in sheet.references] == [
        ("kitchen-scale", 9, "drawn")
    ]
    assert calls(tmp_path, 3) == [10, 20, 60, 10, 20, 60, 500]  # as the reference, and then for itself
    postal, kitchen = overviews(snellen.Datasheet.read("out"))
    assert postal.reference(postal.headlines[0]).value == 9
    assert not kitchen.references
    with (tmp_path / "out/measurements.csv").open(encoding="utf-8-sig") as file:
        assert [row["source"] for row in csv.DictReader(file)] == ["drawn"] * 4


def test_a_run_that_was_cut_short_is_set_beside_the_same_scenes(weigh):
    (row,) = weigh("postal-scale", upto={"weighing": 2}, budget=600).references
    assert (row.value, list(row.scenes)) == (4.5, ["10", "20"])


def test_a_failing_reference_costs_the_run_nothing(weigh):
    sheet = weigh("postal-scale", beside="broken-scale")
    assert sheet.passed
    assert (len(sheet.measurements), sheet.references, sheet.failures, sheet.skipped) == (2, [], [], [])
    assert "no battery" in overviews(sheet)[0].not_run[0]


def test_a_resumed_run_repeats_none_of_the_references_calls(weigh, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(reference, "_paired", interrupt)
        weigh("postal-scale", out="out")
    assert [row.value for row in weigh("postal-scale", out="out", resume=True).references] == [9]
    assert calls(tmp_path, 3) == [10, 20, 60]


def test_a_budget_keeps_a_share_for_it_unless_that_would_be_of_no_use():
    assert reference.without_its_share(Budget(5, 105)) == Budget(5, 97)
    assert reference.without_its_share(Budget(5, 15)) == Budget(5, 15)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"beside": "harriss"}, "Did you mean harris"),
        ({"beside": "knn"}, "of the kind classifier"),
        ({"real_only": True}, "needs --data"),
    ],
)
def test_a_mistake_is_refused_before_any_worker_starts(given, cause, monkeypatch):
    monkeypatch.delattr(Pool, "__enter__")
    with pytest.raises(snellen.UsageError, match=cause):
        snellen.characterise("corner-fit", **given)


def context(methods=(), options=(), **traits):
    return snellen.Context(
        Subject("it", "", snellen.Traits(**traits), frozenset(methods)), options=dict(options)
    )


@attrs.frozen
class Solver:
    problem: object


def test_each_built_in_reference_suits_its_algorithm_and_needs_no_extra():
    known = inventory().lookup()
    for trait, module, values in [
        ("finds", of_detector, ("corners", "blobs", "edges")),
        ("represents", of_representation, ("shapes", "textures", "photographs")),
    ]:
        for value in values:
            name = module.choose(context(**{trait: value}), None)
            assert getattr(snellen.load(name).traits, trait) == value
            assert not known[name].requires
    for problem in problems.PROBLEMS.values():
        if name := of_estimator.choose(context(), Solver(problem.name)):
            assert problems.find_problem(snellen.load(name).problem) == problem
            assert not known[name.partition(",")[0]].requires


def test_there_is_none_where_it_could_not_be_shown_the_same():
    assert not of_estimator.choose(context(), Solver(problems.Plane(StereoRig(900.0, 0.3))))
    assert of_classifier.choose(context(["fit"]), None) == "knn"
    assert not of_classifier.choose(context(["predict"]), None)
    assert not of_classifier.choose(context(["fit"], {"trained": True}), None)
    assert not of_classifier.choose(context(["fit"], takes_predictions=True), None)
