"""The decisions of ``compare``: which is better, and whether a change made anything worse."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import attrs

from snellen.contracts.results import Decision, Difference, Measurement, Metric, Question, Results, TextTable
from snellen.contracts.wording import forecast
from snellen.report import numbers
from snellen.study.summaries import listed
from snellen.workflows.compare import advice, looks, overlays, rankings, topics
from snellen.workflows.compare.contests import Contest
from snellen.workflows.compare.differences import LEVEL, guard, rank_all
from snellen.workflows.compare.naming import Naming
from snellen.workflows.compare.selection import Selector, identity, metric_of

_NAMED = 3  # algorithms, in a title
_BIAS_MARGIN = 0.05  # of the root mean square of the baseline's scenes, as an error's margin is 5%


def _method(questions: int) -> str:
    """In a newcomer's words: differences are paired, and p-values have Holm's correction."""
    many = f", even with {questions} figures compared at once" * (questions > 1)
    return (
        "They are compared on the same inputs. Ranges are 95% intervals. "
        f"A difference counts only if luck is unlikely to explain it{many}."
    )


def _chosen(results: Results, metrics: Sequence[Selector]) -> dict[str, dict[tuple[str, ...], Measurement]]:
    """Each algorithm's figures to be judged: those named, or else any algorithm's headlines."""
    names = [record.name for record in results.provenance.algorithms]
    picked = [row for row in results.measurements if row.headline]
    for selector in metrics:
        if not any(selector.rows(results, name) for name in names):
            selector.required_rows(results, names[-1])
    if metrics:
        picked = [row for selector in metrics for name in names for row in selector.rows(results, name)]
    wanted = {identity(row) for row in picked if metric_of(results, row).better != "neither"}
    return {
        name: {identity(r): r for r in results.measurements if r.algorithm == name and identity(r) in wanted}
        for name in names
    }


def _table(chosen: dict[str, dict[tuple[str, ...], Measurement]], naming: Naming) -> TextTable:
    examples = {key: row for own in reversed(chosen.values()) for key, row in own.items()}
    rows = [
        [naming.title(row), *(numbers.in_full(own.get(key)) for own in chosen.values())]
        for key, row in examples.items()
    ]
    return TextTable(title="Side by side", columns=["", *chosen], rows=rows)


def _sweep_table(names: Sequence[str], asked: Sequence[topics.Topic]) -> list[TextTable]:
    rows = [
        [topic.title, *(numbers.in_full(topic.rows.get(name)) for name in names)]
        for topic in asked
        if topic.curves
    ]
    return (
        [TextTable(title="Each sweep", columns=["Mean over the levels", *names], rows=rows)] if rows else []
    )


def comparison(results: Results, metrics: Sequence[Selector] = ()) -> Decision:
    """Answer a question for each figure named, or else for each headline figure and each sweep."""
    chosen, naming = _chosen(results, metrics), Naming.of(results)
    names, figures = list(chosen), topics.of_figures(results, chosen, naming)
    inputs = topics.inputs_of(results)
    every = figures + ([] if metrics else topics.of_sweeps(results, naming.case))
    asked = [alike for topic in every if len((alike := topic.among_alike(inputs)).rows) > 1]
    unlike = _unlike(inputs, every)
    contests = [topic.contests() for topic in asked]
    shares = [looks.share(results, topic.study) for topic in asked]
    decided = rank_all(contests, shares)
    differences = list(itertools.chain.from_iterable(decided))
    charts = overlays.frontiers(results, [row for own in chosen.values() for row in own.values()])
    charts += overlays.overlaid(results)
    questions = []
    for topic, own, outcomes, share in zip(asked, contests, decided, shares, strict=True):
        pairs = list(zip(own, outcomes, strict=True))
        question = rankings.answer(topic, pairs, LEVEL * share / max(1, len(differences)))
        questions.append(attrs.evolve(question, chart=overlays.drawing(question, charts)))
    cut_short = any(record.upto for record in results.provenance.algorithms)
    choices = advice.choices(results, asked, questions)
    notes = unlike + [_method(len(asked))] + [looks.NOTE] * (min(shares, default=1) < 1)
    notes += _to_settle(questions, decided, naming.case)
    notes += ["A figure that only one of them has is not compared."] * any(len(t.rows) < 2 for t in figures)
    gaps = [t for t in every if len(t.rows) > 1 or t in figures]
    notes += _gaps(results, names, [t for t in gaps if not (unlike and t.example.source == "drawn")])
    return Decision(
        kind="comparison",
        title=f"{', '.join(names[:-1])} or {names[-1]}?"
        if len(chosen) <= _NAMED
        else f"Which of these {len(chosen)}?",
        sentences=[
            advice.sentence(choices, questions, cut_short),
            *(f"{q.title}: {q.answer}." for q in questions),
        ],
        notes=notes,
        differences=differences,
        tables=[_table(chosen, naming)] * bool(figures) + _sweep_table(names, asked),
        charts=charts,
        questions=questions,
        choices=choices,
    )


def _unlike(inputs: dict[str, str], every: Sequence[topics.Topic]) -> list[str]:
    """Why simulated figures are left out, if the algorithms were drawn different scenes."""
    stated = {name: trait for name, trait in inputs.items() if trait}
    if len(set(stated.values())) < 2 or all(topic.example.source != "drawn" for topic in every):
        return []
    return [
        f"Their traits differ: {listed(f'{name} has {trait}' for name, trait in stated.items())}. Each is shown "
        "simulated scenes of its own sort, so those figures are compared only where the traits agree. "
        "Code of your own declares this in its attribute traits = snellen.Traits(...)."
    ]


def _to_settle(
    questions: Sequence[Question], decided: Sequence[Sequence[Difference]], case: str
) -> list[str]:
    """For two algorithms, what would answer the first question if that is open."""
    if (
        not questions
        or questions[0].settled
        or len(decided[0]) != 1
        or not (more := decided[0][0].more_scenes)
    ):
        return []
    return [f"About {forecast(more, f'more {case}')} would settle {questions[0].title}."]


def _gaps(results: Results, names: Sequence[str], asked: Sequence[topics.Topic]) -> list[str]:
    """Why an algorithm has a dash in place of a figure."""
    skipped = {(own.algorithm, own.study): own.reason for own in results.skipped}
    gaps: dict[tuple[str, str], dict[str, None]] = {}
    for name, topic in itertools.product(names, asked):
        if name not in topic.rows or topic.rows[name].value is None:
            reason = skipped.get((name, topic.study), "")
            gaps.setdefault((name, reason), {})[topic.study if reason else f"“{topic.title}”"] = None
    return [
        f"{name} has a dash where it skipped {listed(what)}: {reason}"
        if reason
        else f"{name} has a dash for {listed(what)}, which could not be measured for it."
        for (name, reason), what in gaps.items()
    ]


def _with_margin(metric: Metric, baseline: Measurement) -> Metric:
    """A bias in the user's own unit has no fixed margin, and without one a change of rounding would fail a gate."""
    if metric.margin is not None or metric.better != "zero":
        return metric
    errors = [value for value in baseline.scenes.values() if value is not None] or [baseline.value or 0.0]
    return attrs.evolve(metric, margin=_BIAS_MARGIN * math.hypot(*errors) / math.sqrt(len(errors)))


def gate(
    results: Results, metrics: Sequence[Selector] = (), *, strict: bool = False, timings: bool = False
) -> Decision:
    """Judge the first algorithm of ``results`` against the second, its baseline."""
    chosen, naming = _chosen(results, metrics), Naming.of(results)
    (new_name, new), (old_name, old) = chosen.items()
    broken, doubtful, contests = [], [], []
    for key, row in old.items():
        metric = metric_of(results, row)
        if row.value is None or (metric.timing and not timings):
            continue
        if key in new and new[key].value is not None:
            contest = Contest.of(new[key], row, _with_margin(metric, row))
            contests.append(attrs.evolve(contest, title=naming.title(row), case=naming.case))
        else:
            broken.append(f"{naming.title(row)}: the baseline has this figure, and now there is none.")
    differences = guard(contests)
    broken += [d.sentence for d in differences if d.outcome == "worse"]
    doubtful += [d.sentence for d in differences if d.outcome == "inconclusive"]

    now = {(v.study, v.claim): v for v in results.verdicts if v.algorithm == new_name}
    for claim in (v for v in results.verdicts if v.algorithm == old_name and v.verdict == "supported"):
        verdict = now.get((claim.study, claim.claim))
        if verdict is None or verdict.verdict != "supported":
            state = f"{verdict.verdict}. {verdict.reason}" if verdict else "no longer made."
            lost = verdict is None or verdict.verdict == "refuted"
            (broken if lost else doubtful).append(
                f"The claim {claim.claim} was supported, and is now {state}"
            )
    before = Counter[tuple[str, str]]()
    for failure in (f for f in results.failures if f.algorithm == old_name):
        before[failure.study, failure.kind] += failure.count
    for failure in (f for f in results.failures if f.algorithm == new_name):
        before[failure.study, failure.kind] -= failure.count
        if before[failure.study, failure.kind] < 0:
            broken.append(
                f"A new failure in {failure.study or 'building it'} ({failure.kind}): {failure.message}"
            )
    if not contests and not broken:
        broken.append("The baseline has no figure that a gate can judge.")

    passed = not broken and not (strict and doubtful)
    heading = "No regression" if not doubtful else "No regression shown, but some figures are inconclusive"
    notes = [_method(len(contests))] + (
        [] if timings else ["Timings are not gated; --gate-timings adds them."]
    )
    return Decision(
        kind="gate",
        title="Regression" if broken else heading,
        passed=passed,
        sentences=broken + doubtful + [d.sentence for d in differences if d.outcome == "held"],
        notes=notes,
        differences=differences,
        tables=[_table(chosen, naming)],
        charts=overlays.overlaid(results),
    )
