import html
import re
import shlex

import attrs
import numpy as np
import pytest
from harness import one
from known_results import ERROR, RATE, TIME, results, swept

import snellen
from snellen import study
from snellen.report import page

WOBBLE = np.random.default_rng(3).normal(0, 0.004, (6, 4, 12))  # (algorithms, levels, scenes)
MISSED = study.Metric("missed", "", "fraction", "lower", 0.02, pool=study.Rate())


def decide(*runs, **options):
    return snellen.compare(*runs, **options).decisions[0]


def pooled(name, *figures):
    run = results(name, {figure.about: [0.0] for figure in figures})
    rows = [snellen.Measurement(**fields(f) | {"algorithm": name, "study": "s"}) for f in figures]
    return attrs.evolve(run, measurements=rows)


def fields(figure):
    own = {name: getattr(figure, name) for name in attrs.fields_dict(snellen.Measurement)}
    return own | {"headline": figure.metric}


@pytest.mark.parametrize(
    ("first", "second", "outcome", "answer"),
    [
        ([0.9, 0.8, 0.7, 0.6], [0.8, 0.7, 0.6, 0.5], "winner", "a, 75% against 65%"),
        ([0.9, 0.8, 0.4, 0.2], [0.8, 0.7, 0.6, 0.5], "crossing", "a up to 2 px, then b"),
        ([0.9, 0.8, 0.3, 0.6], [0.6, 0.5, 0.4, 0.3], "winner", "a, 65% against 45%; not at 3 px"),
        ([0.9, 0.8, 0.7, 0.6], [0.9, 0.8, 0.7, 0.6], "tie", "Tie"),
    ],
)
def test_a_sweep_is_answered_as_its_curves_run(first, second, outcome, answer):
    runs = [
        swept(name, {"smear": np.array(curve)[:, None] + wobble})
        for name, curve, wobble in zip("ab", (first, second), WOBBLE, strict=False)
    ]
    question = one(decide(*runs).questions)
    assert (question.title, question.outcome, question.answer) == ("Smear", outcome, answer)
    assert question.figures[0].value == pytest.approx(np.mean(question.curves["a"]))


def test_a_run_without_strips_has_its_sweeps_found_from_the_conditions():
    def stored(name, level, wobble):
        run = swept(name, {"x": level + wobble})
        rows = [
            attrs.evolve(
                row, condition={"perturbation": "scale", "level": zoom}, headline="at 2" * (zoom == 2)
            )
            for row, zoom in zip(run.measurements, (0.3, 0.5, 2, 3), strict=True)
        ]
        return attrs.evolve(run, measurements=rows, sections=[attrs.evolve(run.sections[0], strips=[])])

    questions = decide(stored("a", 0.5, WOBBLE[0]), stored("b", 0.7, WOBBLE[1])).questions[1:]
    assert [(q.title, q.levels, q.winners) for q in questions] == [
        ("Zooming out", ["×0.5", "×0.3"], ["b"]),
        ("Zooming in", ["×2", "×3"], ["b"]),
    ]


def test_all_missed_against_none_missed_is_decided_in_five_scenes():
    runs = [pooled(name, MISSED.over(range(5), [n] * 5, 30)) for name, n in (("a", 30), ("b", 0), ("c", 30))]
    assert one(decide(*runs).questions).answer == "b, 0.0% against 100.0%"


def test_an_erratic_slow_algorithm_is_still_slower():
    time = study.timing("time", "")
    times = {"steady": [0.7, 0.72, 0.75], "erratic": [4, 5.5, 9], "other": [6, 6.1, 6.3]}
    decision = decide(*(pooled(name, time.over(range(3), own)) for name, own in times.items()))
    assert decision.sentences == ["Choose steady for speed.", "time: steady, 8.5× faster (0.723 ms)."]


def test_a_small_error_that_is_bought_with_misses_is_no_reason_to_choose():
    error = study.Metric("error", "", "px", "lower", 0.05, relative=True)
    runs = [
        pooled(name, error.over(range(12), size + wobble[0]), MISSED.over(range(12), [lost] * 12, 20))
        for name, size, lost, wobble in (("choosy", 0.1, 18, WOBBLE[0]), ("thorough", 0.3, 0, WOBBLE[1]))
    ]
    assert [choice.algorithm for choice in decide(*runs).choices] == ["thorough"]


@pytest.mark.parametrize(("better", "words"), [("lower", "by 37.5%"), ("higher", "by 60.0%")])
def test_a_percentage_is_of_the_other_algorithms_figure(better, words):
    metric, base = attrs.evolve(ERROR, better=better), np.linspace(1, 2, 12)
    difference = one(decide(results("a", {metric: base}), results("b", {metric: 1.6 * base})).differences)
    assert words in difference.sentence


def test_the_forecast_of_scenes_is_the_number_that_settles_it():
    def none_missed(n):
        return one(decide(*(pooled(name, MISSED.over(range(n), [0] * n)) for name in "ab")).differences)

    def apart(n):
        scatter = 0.1 * (np.arange(n) - (n - 1) / 2) / np.arange(n).std(ddof=1)
        return one(decide(results("a", {RATE: 0.55 + scatter}), results("b", {RATE: [0.5] * n})).differences)

    for run, n in (none_missed, 30), (apart, 3):
        needed = n + run(n).more_scenes
        assert run(round(1.1 * needed)).outcome != "inconclusive" == run(round(0.85 * needed)).outcome


def test_the_command_repeats_the_comparison_and_not_its_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, error in ("one run", 1), ("harris", 2):
        results(name, {ERROR: error + WOBBLE[error, 0], TIME: np.ones(3)}).save(name)
    compared = snellen.compare("one run", "./harris", labels=["-x y"], metrics="error")
    assert shlex.split(compared.provenance.command, comments=True) == [
        *("snellen", "compare", "./one run", "./harris", "--label=-x y", "--metric=error")
    ]


def test_the_first_screen_of_ten_has_every_answer_in_few_words():
    rng = np.random.default_rng(0)
    runs = [
        swept(
            f"<m{n}>", {f"change{k}": rng.uniform(0.2, 0.8) + rng.normal(0, 0.01, (3, 8)) for k in range(12)}
        )
        for n in range(10)
    ]
    compared = snellen.compare(*runs)
    screen = re.search(r'class="first-screen">(.*?)<h2>Charts', page.render(compared), re.DOTALL)[1]
    text = html.unescape(re.sub(r"<[^>]*>", " ", screen))
    assert "<m3>" not in screen and len(text.split()) <= 250
    assert all(question.answer in text for question in compared.decisions[0].questions)
    assert text.count("Change") == 12
