"""The first screen, from made-up records of a kind that no built-in study knows."""

import html
import io
import re

import attrs
import browser
import numpy as np
import pytest
from rich.console import Console

import snellen
from snellen import study
from snellen.contracts.results import AlgorithmRecord, Decision, Failure, Provenance, Results, Section
from snellen.contracts.serialisation import plain, structure
from snellen.data.perturbations import BUILT_IN
from snellen.report import numbers, page
from snellen.report.first_screen.screen import MOST_WORDS, FirstScreen
from snellen.report.glossary import explained
from snellen.report.overview import overviews
from snellen.report.terminal import print_summary
from snellen.study.audits import ERROR_SCALE
from snellen.workflows.run.privacy import Privacy

READ = study.Metric("read_rate", "Codes read.", "fraction", "higher", 0.02).known_as(
    "Codes read", "under $change|in clean images"
)
DRIFT = study.Metric("drift", "Distance from the true centre.", "px", "lower", 0.05, relative=True)
MISSED = study.Metric("missed", "Share not located.", "fraction", "lower", 0.02)
CONTEXT = snellen.Context(snellen.Subject("any", "reader"), snellen.Settings(), perturbations=BUILT_IN)


def figure(metric, value, reach=0.01, condition=None, **rest):
    interval = value, value - reach, value + reach, 20
    return metric.measure(interval, condition or {}, **{"headline": metric.name.title()} | rest)


def results(*figures, theirs=(), summary=None, **rest):
    summary = summary or study.Summary()
    summary.add(figures)
    section = Section(**{name: getattr(summary, name) for name in attrs.fields_dict(Section)})
    whole = Results(
        provenance=Provenance(
            algorithms=[AlgorithmRecord(name="scanner", kind="reader", reference="classic")]
        ),
        measurements=[
            attrs.evolve(row, algorithm="scanner", study="reading") for row in summary.measurements
        ],
        references=[attrs.evolve(row, algorithm="classic", study="reading") for row in theirs],
        sections=[attrs.evolve(section, algorithm="scanner", study="reading")],
        **rest,
    )
    return structure(plain(whole), Results)


def screen(run):
    return FirstScreen.of(overviews(run)[0], run.provenance)


def verdict(*figures, **rest):
    return " ".join(map(str, screen(results(*figures, **rest)).verdict))


def swept(pictures=False, reach=0.01, **falls):
    """Each named sweep loses so much of the score at each level."""
    table = {
        own: [
            figure(READ, 0.95 - falls.get(own.name, 0) * step, reach, change.condition, headline=None)
            for step, change in enumerate(own.changes, 1)
        ]
        for own in study.sweeps(CONTEXT)
    }
    summary, before = study.Summary(), figure(READ, 0.95, reach, study.UNCHANGED)
    summary.add(before, *table.values())
    summary.strips_of(table, before, study.specimen(CONTEXT) if pictures else None)
    return summary


def seen(run):
    shown = page.render(run).partition("<main>")[2].partition("</nav>")[0]
    return html.unescape(re.sub("<[^>]*>", "", shown))


@pytest.mark.parametrize(
    ("own", "other", "reach", "words", "grade"),
    [
        (0.9, 0.7, 0.01, "beats classic on codes read: 90.0% against 70.0%", "better"),
        (0.9, 0.89, 0.001, "ties with classic", "about the same"),
        (0.8, 0.7, 0.15, "not yet clear if it leads classic", "too little data"),
        (0.7, 0.9, 0.01, "trails classic on codes read, 70.0% against 90.0%", "worse"),
        (0.19, 0.11, 0.01, "little or no better than chance: 19.0%", "near random"),
    ],
)
def test_a_figure_is_judged_against_the_reference_and_chance(own, other, reach, words, grade):
    run = results(figure(READ, own, reach, chance=0.1), theirs=[figure(READ, other, reach)])
    said = " ".join(map(str, screen(run).verdict))
    assert words in said and ("beats" in said) == (grade == "better")
    assert screen(run).rows[0].grade[0] == grade


def test_a_steady_lead_on_shared_scenes_is_seen_through_wide_intervals():
    scenes, scores = list("abcdefgh"), np.linspace(0.4, 0.9, 8)
    own = READ.over(scenes, scores + 0.05 + 0.01 * np.sin(scores * 40), headline="Read")
    assert "beats classic" in verdict(own, theirs=[READ.over(scenes, scores)])


def test_a_high_score_with_nothing_beside_it_is_no_strength():
    assert verdict(figure(READ, 0.9)) == "It scores 90.0% for codes read, where 100% is perfect."


@pytest.mark.parametrize(
    "tolerance, value, grade, span",
    [
        ((), 1.33, "too narrow", "0.8 to 1.25"),
        ((0.7, 1.4), 1.33, "about right", "0.7 to 1.4"),
        ((0.7, 1.4), 1.42, "too narrow", "0.7 to 1.4"),
        ((0.7, 1.4), 0.65, "too wide", "0.7 to 1.4"),
    ],
)
def test_a_ratio_is_judged_by_its_metrics_own_tolerance(tolerance, value, grade, span):
    metric = attrs.evolve(ERROR_SCALE, tolerance=tolerance)
    assert screen(results(figure(metric, value))).rows[0].grade[0] == grade
    assert f"where {span} is about right." in verdict(figure(metric, value))


def test_the_limit_is_reached_only_by_a_narrow_interval_and_with_few_misses():
    praise = "as good as the data allows"
    assert praise in verdict(figure(DRIFT, 0.198, limit=0.2), figure(MISSED, 0.02))
    assert praise not in verdict(figure(DRIFT, 0.3, 0.15, limit=0.2))
    assert praise not in verdict(figure(DRIFT, 0.1, limit=0.2))
    assert praise not in verdict(figure(DRIFT, 0.198, limit=0.2), figure(MISSED, 0.6))
    far = verdict(figure(DRIFT, 2, limit=0.2), figure(MISSED, 0, 0))
    assert far.startswith("These figures show no strength. It is far from the best on drift")


def test_what_puts_the_figures_in_doubt_comes_first():
    mine = {"algorithm": "scanner", "study": "reading"}
    unmet = {"algorithm": "scanner", "requirement": "drift at most 1", "verdict": "refuted"}
    required = Decision(kind="requirements", title="", sentences=["No."], details={"requirements": [unmet]})
    hum = snellen.Finding(**mine, code="hum", message="", brief="It hums. Stop it.", breach=True)
    troubles = [
        ("breaks its contract", "failures", Failure(**mine, kind="contract", message="A list.")),
        ("contract: it hums", "findings", hum),
        ("suspected leak", "findings", snellen.Finding(**mine, code="leak", message="Seen before.")),
        ("fails your requirement", "decisions", required),
        (
            "invariance to glare is refuted",
            "verdicts",
            snellen.Verdict(**mine, claim="invariant:glare", verdict="refuted", reason=""),
        ),
    ]
    for index, (words, *_) in enumerate(troubles):
        left = {name: [own for _, at, own in troubles[index:] if at == name] for _, name, _ in troubles}
        run = results(figure(READ, 0.99), **left)
        assert words in str(screen(run).verdict[0])


def test_the_weakest_change_is_named_at_a_tested_level_and_its_numbers_are_its_figures():
    own = screen(results(summary=swept(blur=0.17, jpeg=0.05)))
    worst = own.points[1]
    assert str(worst) == "Its weakest point is blur: 2 px of blur lowers “codes read” from 95.0% to 44.0%."
    assert [row.condition["level"] for row in worst.cited] == [0, 2]
    assert all(p.text == numbers.quantity(p.cites.value, p.cites.unit) for p in worst.parts if p.cites)
    assert [line.strip.name for line in own.weakest[:2]] == ["blur", "jpeg"] and len(own.weakest) == 5
    assert [cell.level.label for cell in own.lines[0].shown(3)] == ["0.5 px", "2 px", "5 px"]
    assert [cell.level.label for cell in own.lines[1].shown(3)] == ["75", "20", "3"]  # its worst is its last


def test_changes_that_hurt_alike_are_a_tie_and_harmless_ones_are_no_weak_point():
    assert "blur (viewpoint may hurt as much)" in verdict(
        summary=swept(reach=0.04, blur=0.17, viewpoint=0.165)
    )
    assert "None of the changes" in verdict(summary=swept(reach=0.04, blur=0.005))


def test_a_weak_figure_that_the_scorecard_has_no_room_for_is_still_the_worst_point():
    glossed = READ.known_as("Codes read", "in $light light")
    others = [figure(attrs.evolve(DRIFT, name=f"drift_{i}"), 1, condition={"i": i}) for i in range(6)]
    rows = [figure(glossed, own, condition={"light": light}) for light, own in (("good", 0.9), ("dim", 0.2))]
    assert "poor on codes read (in dim light), at 20.0%" in verdict(*rows, *others)


def test_error_bars_are_not_on_target_beside_a_refuted_claim_of_them():
    true = figure(study.ERROR_SCALE, 1.02)
    refuted = snellen.Verdict(
        algorithm="scanner", study="reading", claim="covariance", verdict="refuted", reason=""
    )
    assert screen(results(true)).rows[0].grade == ("about right", "good")
    assert screen(results(true, verdicts=[refuted])).rows[0].grade == ("", "level")


@pytest.mark.parametrize(
    ("read", "drift", "word"),
    [(0.9, 1, "Good"), (0.9, 2, "Mixed"), (0.7, 2, "Weak"), (0.7, 1, "Much like classic")],
)
def test_the_scorecard_is_summed_up_in_a_word(read, drift, word):
    run = results(figure(READ, read), figure(DRIFT, drift), theirs=[figure(READ, 0.7), figure(DRIFT, 1)])
    assert screen(run).overall[0] == word and word in seen(run)


def test_a_figure_is_not_praised_beside_the_refutation_of_its_claim():
    refuted = snellen.Verdict(algorithm="scanner", study="reading", claim="c", verdict="refuted", reason="")
    assert "beats" not in verdict(figure(READ, 0.9), theirs=[figure(READ, 0.7)], verdicts=[refuted])


def test_a_crowded_screen_keeps_to_six_rows_and_its_words_and_the_rest_follows():
    many = [
        figure(attrs.evolve(DRIFT, name=f"drift_{i}"), 1 + i, condition={"i": i}, limit=0.5, source="drawn")
        for i in range(9)
    ]
    findings = [
        snellen.Finding(
            algorithm="scanner", study="reading", code="odd", message=f"Fault {i} " + "goes on " * 30
        )
        for i in range(6)
    ]
    run = results(*many, summary=swept(blur=0.1), findings=findings)
    assert len(screen(run).rows) == 6 and len(seen(run).split()) <= MOST_WORDS
    whole = page.render(run)
    assert "Drift_8" in whole and findings[-1].message.strip() in whole
    assert set(re.findall('href="#([^"]*)"', whole)) <= set(re.findall('id="([^"]*)"', whole))


def test_withheld_pictures_leave_curves():
    run = results(summary=swept(pictures=True, blur=0.1))
    assert "data:image/jpeg" in page.render(run)
    private = Privacy(pictures=False).publish(run)
    assert all(level.picture is None for strip in private.sections[0].strips for level in strip.levels)
    assert "data:image" not in page.render(private) and not any(
        s.original for s in private.sections[0].strips
    )
    assert 'class="spark"' in page.render(private) and str(screen(private).points[1]) in seen(private)


def test_the_terminal_has_the_pages_verdict_and_scorecard():
    run = results(figure(DRIFT, 0.4, source="yours"), theirs=[figure(DRIFT, 0.9)], summary=swept(blur=0.1))
    print_summary(run, Console(file=(terminal := io.StringIO()), width=200))
    for text in (*map(str, screen(run).verdict), "Codes read", "in clean images", "0.400 px", "your data"):
        assert text in terminal.getvalue() and text in seen(run)


def test_a_term_is_explained_once_and_text_stays_text():
    marked = explained(
        "<b>Scenes</b> beat chance in scenes/a.png, by chance.", [snellen.Metric("beat", '"x"')]
    )
    assert marked.count("<dfn") == 3 and "<b>" not in marked and "&#34;x&#34;" in marked


@pytest.mark.skipif(not browser.CHROMIUM, reason="there is no chromium on PATH")
def test_a_full_screen_fits_a_desk_and_its_verdict_a_phone_without_scripts(tmp_path):
    mine = {"algorithm": "scanner", "study": "reading"}
    metrics = [
        attrs.evolve(DRIFT, name=f"drift_{i}").known_as(f"Drift {i}", "from the true centre")
        for i in range(6)
    ]
    run = results(
        *(figure(metric, 1 + i, condition={"i": i}, source="sample") for i, metric in enumerate(metrics)),
        theirs=[figure(metric, 3, condition={"i": i}) for i, metric in enumerate(metrics)],
        summary=swept(pictures=True, reach=0.04, blur=0.17, jpeg=0.165),
        verdicts=[snellen.Verdict(**mine, claim="covariance", verdict="refuted", reason="")],
        findings=[
            snellen.Finding(**mine, code="odd", message=f"Habit {i} is odd. Mend it.") for i in range(4)
        ],
    )
    (file := tmp_path / "report.html").write_text(page.render(run), encoding="utf-8")
    with browser.chromium() as chromium:
        tab = chromium.new_page(java_script_enabled=False)
        for viewport, part in (browser.DESK, ".first-screen nav"), (browser.PHONE, ".verdict"):
            tab.set_viewport_size(viewport)
            tab.goto(file.as_uri())
            box = tab.locator(part).bounding_box()
            assert box["y"] + box["height"] <= viewport["height"] == 720
        assert (
            "blur" in tab.locator(".verdict").inner_text() and tab.locator(".first-screen img").count() >= 15
        )
        assert len(tab.locator(".first-screen").inner_text().split()) <= MOST_WORDS


def test_two_figures_of_one_wording_are_told_apart():
    def pair(values):
        return [
            figure(READ, value, condition={"part": part}, headline=f"Codes read on {part}")
            for part, value in zip(("cans", "boxes"), values, strict=True)
        ]

    text = verdict(*pair((0.9, 0.6)), theirs=pair((0.7, 0.8)))
    assert "beats classic on codes read on cans" in text and "trails classic on codes read on boxes" in text


@pytest.mark.parametrize(("read", "word"), [(0.93, "Good"), (0.7, "Fair"), (0.2, "Weak")])
def test_without_a_reference_the_word_is_by_the_distance_from_perfection(read, word):
    assert screen(results(figure(READ, read))).overall[0] == word
