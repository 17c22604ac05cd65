"""What users once misread, in the terminal and on the page."""

import io

import attrs
import numpy as np
import pytest
from known_results import ERROR, RATE, results, swept
from rich.console import Console

import snellen
from snellen.contracts.results import AlgorithmRecord, Section, Skipped
from snellen.report import numbers, page
from snellen.report.terminal import print_summary

WOBBLE = np.linspace(0.99, 1.01, 8)
POSITION = attrs.evolve(ERROR, name="rms_error", plain="Position error", gloss="at noise σ=$noise")


def printed(run, width=400):
    print_summary(run, Console(file=(terminal := io.StringIO()), width=width))
    return terminal.getvalue()


@pytest.mark.parametrize(("plain", "said"), [("Bias", "low bias"), ("Points lost", "few points lost")])
def test_low_is_not_read_as_part_of_the_next_purpose(plain, said):
    less = attrs.evolve(ERROR, plain=plain)
    runs = (results(n, {less: e * WOBBLE, RATE: r * WOBBLE}) for n, e, r in (("a", 1, 0.9), ("b", 3, 0.5)))
    assert snellen.compare(*runs).decisions[0].sentences[0] == f"Choose a for rate and {said}."


@pytest.mark.parametrize("stem", ["opencv-sift-matcher", "experiments/2024/a-long-folder/checkpoint-number"])
@pytest.mark.parametrize("count", [2, 3, 9])
def test_no_name_is_broken_at_80_columns(stem, count):
    names = [f"{stem}-{n}" for n in range(count)]
    runs = (results(name, {POSITION: (n + 1) * WOBBLE}) for n, name in enumerate(names))
    text = printed(snellen.compare(*runs), 80)
    assert names[0] in text and "Position error (at" in text
    assert all(stem in word for word in text.split() if stem[:6] in word)


def test_a_dash_has_its_reason():
    both = [results(name, {ERROR: WOBBLE}) for name in "ab"]
    other = attrs.evolve(
        results("c", {}), skipped=[Skipped(algorithm="c", study="s", reason="It returns no descriptors.")]
    )
    assert "c has a dash where it skipped s: It returns no descriptors." in printed(
        snellen.compare(*both, other)
    )


def test_a_classifier_needs_more_samples_and_not_scenes():
    def classifier(name, values):
        run = results(name, {ERROR: values})
        records = [AlgorithmRecord(name=name, kind="classifier")]
        return attrs.evolve(run, provenance=attrs.evolve(run.provenance, algorithms=records))

    new, old = classifier("new", WOBBLE * ([0.7, 1.5, 1.3, 0.9] * 2)), classifier("old", WOBBLE)
    for text in printed(snellen.compare(new, baseline=old)), printed(snellen.compare(new, old)):
        assert "more independent samples would settle" in text and "scene" not in text


def test_a_gate_uses_the_datasheet_s_names_and_only_the_terminal_gives_the_raw_ones():
    new, old = (
        attrs.evolve(run, measurements=[attrs.evolve(run.measurements[0], headline="Corners: RMS error")])
        for run in (results("a", {POSITION: 2 * WOBBLE}), results("b", {POSITION: WOBBLE}))
    )
    gate = snellen.compare(new, baseline=old)
    assert gate.decisions[0].sentences[0].startswith("Position error (at noise σ=5): worse by")
    assert "--for: rms_error (position error)." in printed(gate)
    assert "rms_error" not in page.render(gate).partition("<main>")[2].partition("</main>")[0]


@pytest.mark.parametrize(
    ("sources", "places"),
    [
        (("yours", "drawn"), ("on your data", "in simulation")),
        (("drawn", "drawn"), ("in the first study", "in the second study")),
    ],
)
def test_opposite_verdicts_on_one_claim_say_where_each_was_reached(sources, places):
    run, studies = results("a", {ERROR: WOBBLE}), ("first", "second")
    run = attrs.evolve(
        run,
        measurements=[
            attrs.evolve(run.measurements[0], study=s, source=on)
            for s, on in zip(studies, sources, strict=True)
        ],
        sections=[Section(algorithm="a", study=study, metrics=[ERROR]) for study in studies],
        verdicts=[
            snellen.Verdict(algorithm="a", study=study, claim="variance", verdict=verdict, reason="So.")
            for study, verdict in zip(studies, ("refuted", "supported"), strict=True)
        ],
    )
    for text in printed(run), page.render(run):
        assert f"refuted {places[0]}." in text and f"supported {places[1]}." in text
    assert f"on its output is refuted {places[0]}." in printed(run)
    assert all(f"on its output, {place}" in page.render(run) for place in places)


def test_counts_are_shown_as_grey_levels():
    assert (numbers.quantity(2.5, "counts"), numbers.setting(5, "counts")) == (
        "2.50 grey levels",
        "5 grey levels",
    )


def test_a_sweep_on_fewer_samples_than_the_scorecard_says_so():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    data = rng.normal(size=(200, 2)) + 6 * labels[:, None], labels
    options = {"study": ["accuracy", "robustness"], "beside": "none", "jobs": 1, "progress": False}
    assert ", on only 40 of the test cases." in printed(snellen.characterise("knn,k=1", data=data, **options))


@pytest.mark.parametrize(("source", "tagged"), [("drawn", True), ("yours", False)])
def test_an_eye_chart_that_is_not_of_the_user_s_data_says_so(source, tagged):
    run = swept("a", {"smear": np.outer([0.5, 0.1], WOBBLE)})
    rows = [attrs.evolve(row, source=source) for row in run.measurements]
    rows.append(attrs.evolve(results("a", {RATE: 0.9 * WOBBLE}).measurements[0], source="yours"))
    run = attrs.evolve(run, measurements=rows)
    assert ("What hurts it most [simulated]" in printed(run)) == tagged
    assert ('<span class="source">simulated</span>' in page.render(run)) == tagged


def test_a_loss_that_is_the_same_in_every_scene_has_no_empty_interval():
    new, old = results("a", {ERROR: 1.5 * WOBBLE}), results("b", {ERROR: WOBBLE})
    assert "(alike in every scene, n = 8)" in snellen.compare(new, baseline=old).decisions[0].sentences[0]


def test_a_second_decimal_is_given_only_where_it_tells_a_share_from_all_or_none():
    shown = [numbers.number(share, "fraction") for share in (0.999999, 0.9996, 0.0004, 1e-7)]
    assert shown == ["100.0%", "99.96%", "0.04%", "0.0%"]
