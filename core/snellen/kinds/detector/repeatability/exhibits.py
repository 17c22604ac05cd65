"""Repeatability under perturbation, as charts and as sentences.

The envelope is half-way from 1 to chance, and not at one half: a shrinking image crowds its points until luck alone
pairs half of them. Sentences read a sweep at its tested levels, on the scale from chance to 1. It has failed under
0.4, has held from 0.6, and in between is neither a strength nor a weakness.
"""

from snellen import Chart, Finding, Series, study
from snellen.kinds.detector.repeatability.protocols import COUNTS
from snellen.kinds.detector.repeatability.scores import HALF, LOCALISATION_ERROR, Rows
from snellen.study import sweep_sentences

Table = dict[study.Sweep, list[Rows]]

_NEAR_CHANCE = 0.25  # on the scale where chance is 0 and perfection is 1
_FEWEST_SWEEPS = 3  # fewer may all be changes that a sound detector cannot follow


def charts(summary: study.Summary, unchanged: Rows, table: Table) -> None:
    def shares(rows: Rows) -> dict[str, study.Figure]:
        return {"repeatability": rows.repeatability, "retention": rows.retention}

    by_sweep = {sweep: list(map(shares, rows)) for sweep, rows in table.items()}
    summary.charts.extend(study.sweep_charts(shares(unchanged), by_sweep, "share of points"))
    titles = {"title": "Scatter of the repeated points", "x_title": "Gaussian noise (grey levels)"}
    summary.curve(
        LOCALISATION_ERROR, "noise", "", {"perturbation": "noise"}, y_title="mean distance (px)", **titles
    )


def count_chart(curves: dict[str, list[study.Figure]]) -> Chart:
    return Chart(
        "Repeatability, by the number of points kept",
        "most points kept",
        "repeatability",
        [series for label, rows in curves.items() for series in Series.of(label, COUNTS, rows)],
        "Chance rises with the number. A curve goes flat where the detector has no more points to give.",
        x_log=True,
        y_range=(0, 1),
    )


def sentences(summary: study.Summary, unchanged: study.Figure, table: Table) -> None:
    same, chance = unchanged.value, unchanged.chance or 0
    if unchanged.beyond_chance.value < HALF:
        text = (
            "Shown the same image twice, it finds {only}{same:.0%} of its points again; chance, on an unrelated "
            "scene, is {same.chance:.0%}."
        )
        summary.say("weakness", text, only="only " if same < HALF else "", same=unchanged)
        # Few points show less, and a high chance leaves little room above it.
        leeway = 2 if unchanged.low <= chance else 0.25
        if same - chance <= leeway * min(chance, 1 - chance) + 1e-9:
            message = (
                "Its points repeat no better than chance." if same else "It finds no point that repeats."
            )
            summary.findings.append(Finding(code="at-chance", message=message))
        return
    # Points drawn at random from the pixels' values repeat on the same image, and on no other.
    changed = [rows.repeatability.beyond_chance.value for sweep in table.values() for rows in sweep]
    if len(table) >= _FEWEST_SWEEPS and max(changed) < _NEAR_CHANCE:
        message = "After any change that was tested, its points repeat hardly better than chance."
        summary.findings.append(Finding(code="at-chance", message=message))
        return
    repeats = sweep_sentences.read(
        {sweep: [own.repeatability for own in rows] for sweep, rows in table.items()},
        lambda figure: figure.beyond_chance.value,
    )
    # A detector that loses most of its points can still be repeatable.
    kept = sweep_sentences.read(
        {sweep: [own.retention for own in table[sweep]] for sweep in repeats.held},
        lambda figure: figure.value,
    )
    held = [repeats.held[sweep] for sweep in kept.held]
    text = "Its repeatability stays nearer to perfect than to chance as far as tested. At its lowest it is {cases}."
    sweep_sentences.say(summary, "strength", text, held)
    text = "Its repeatability falls to {cases}, which is nearer to chance than to perfect."
    sweep_sentences.say(summary, "weakness", text, repeats.failed.values())
    text = "Its repeatability falls about half-way to chance, to {cases}."
    sweep_sentences.say(summary, "note", text, repeats.halved.values())
    text = (
        "The points that it still finds repeat, but its retention of the original's points falls to {cases}."
    )
    sweep_sentences.say(summary, "weakness", text, kept.failed.values())
    sweep_sentences.say(summary, "note", text, kept.halved.values())
