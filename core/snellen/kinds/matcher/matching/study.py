"""How many of a matcher's pairs are right, on real pairs and as a photograph changes?

Recall is usually divided by the correspondences among the detected points, but a matcher need not show those. In
stereo the error is that in disparity, or in the row if larger. In a synthetic pair, a match of an occluded point is
wrong. A match whose two ends each lie within 0.5 px of those of a better one is a repeat, and counts once.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from attrs import frozen

from snellen import Context, Picture, Trial, study
from snellen.kinds.matcher import chance, changed_pairs, matched_pairs, stimuli, subjects
from snellen.kinds.matcher.chance import THRESHOLDS
from snellen.kinds.matcher.changed_pairs import SHIFT
from snellen.kinds.matcher.matched_pairs import RIGHT, MatchPairs, Tally
from snellen.kinds.matcher.matching import exhibits
from snellen.kinds.matcher.matching.scores import Rows, Scorer
from snellen.study.real_sequences import ShowSequence

_SWEPT_THRESHOLDS = (1, RIGHT, 5)
_WORST_CASES = 3
_METHOD = (
    "Each match is compared with the truth, in pixels of the second image; precision is the mean over pairs of "
    "the share within a threshold, as in D2-Net's mean matching accuracy. Recall divides the correct matches by "
    "the points that it matches between the first image and itself, where both images show them."
)
_SHIFTED = (
    f"A perturbed photograph is also shifted by {SHIFT[0]} to {SHIFT[1]} px along its rows, unless the "
    "perturbation moves it anyway. Only one of the two images is changed."
)
_CHANCE = (
    "A repeated match counts once. Chance is the precision of its own matches with their partners shuffled"
)
_OR_MOVED = ", or moved as they were in pairs of another geometry, whichever is higher"
_UNSWEPT = (
    "A quick run of a detector sweeps its matches only through the levels given with --perturb or --noise."
)
_UNKNOWN_RECALL = (
    "Recall is left out where it does not match the first image with itself, as its points are unknown."
)


class Swept(NamedTuple):
    tallies: list[Tally]  # for each of :func:`_others`
    largest: int


@frozen
class SweepView(stimuli.Showing[Swept]):
    origin: str = ""

    headline = False

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.origin,)

    def run(self, trial: Trial) -> Swept:
        assert self.view
        context, matcher, changes = trial.context, subjects.Matcher(trial), _others(trial.context)
        pairs = changed_pairs.pairs(context, self.number, self.view, changes)
        middles = list(map(changed_pairs.middle, changed_pairs.sweeps(context)))
        results = matched_pairs.tallies(matcher, self.scene, pairs, trial.artefact(self.origin))
        tallies = [
            tally.with_each_match(pair, found) if change in middles else tally
            for change, (tally, pair, found, _) in zip(changes, results, strict=True)
        ]
        return Swept(tallies, matcher.largest)


@frozen
class DrawPair(stimuli.Showing[Picture]):
    label: str = ""
    matches: str = ""

    headline = False

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.matches,)

    def run(self, trial: Trial) -> Picture:
        pair = next(pair for label, pair in stimuli.pairs(trial, self) if label == self.label)
        return exhibits.picture(pair, trial.artefact(self.matches), f"{self.scene}, {self.label}")


class Matching(study.Procedure):
    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        if probe := subjects.probe_first(context, done):
            return probe
        groups = dict.fromkeys(
            stimuli.groups_for(context) + [stimuli.WARPS] * (not context.settings.real_only)
        )
        steps = matched_pairs.steps(context, done, groups)
        if len(steps) > sum(
            len(done.of(kind)) + len(done.failed(kind)) for kind in (MatchPairs, ShowSequence)
        ):
            return steps
        views = [
            SweepView(
                own.scene,
                context.seed("sweep", own.seed),
                own.group,
                own.number,
                own.view,
                origin=own.artefact(context),
            )
            for own, _ in done.of(MatchPairs, group=stimuli.WARPS)
        ]
        return [*_worst_cases(context, done), *(views if changed_pairs.sweeps(context) else [])]

    def source(self, context: Context, condition: study.Condition) -> str:
        return stimuli.source(context, [condition.get("pairs")])

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        done.require(MatchPairs)
        groups, views = matched_pairs.by_group(done), stimuli.in_order(done.of(SweepView))
        warps = groups.pop(stimuli.WARPS, [])  # the sweeps take their place
        sizes = [(pair.tally.scene, pair.largest) for pairs in done.seen(MatchPairs) for pair in pairs]
        sizes += [(step.scene, seen.largest) for step, seen in views]
        by_change = zip(*(seen.tallies for _, seen in views), strict=True)
        swept: dict[study.Change | None, Sequence[Tally]] = dict(
            zip(_others(context), by_change, strict=False)
        )
        if noisy := stimuli.in_order(done.of(MatchPairs, group=stimuli.WARPS)):
            swept[changed_pairs.headline(context)] = [pairs[0].tally for _, pairs in noisy]
        # From the turned photographs. A matcher that is shown none gives those from the drawn or warped scenes.
        turn, drawn = study.unrelating_turn(changed_pairs.sweeps(context)), groups.get(stimuli.STEREO, warps)
        unrelated = swept[turn] if turn and turn in swept else [pair.tally for pair in drawn]
        blind = chance.blind_moves(tally.luck for tally in unrelated)
        scorer = Scorer(blind, subjects.cap(sizes, context.subject.parameters))

        notes = [*subjects.notes(context), *stimuli.describe(context, list(groups))]
        notes.append(f"{_CHANCE}{_OR_MOVED if blind.n else ''}.")
        summary = study.Summary(method=_METHOD, notes=notes, pictures=done.seen(DrawPair))
        at_right = _report_pairs(summary, context, scorer, groups)
        if swept:
            _report_sweeps(summary, context, scorer, swept, at_right)
            summary.notes.extend([_SHIFTED, *[_UNSWEPT] * subjects.sparing(context)])
            summary.notes.extend(study.images(context).describe(stimuli.views(context), "changed images"))
        figures = summary.measurements
        if any(recall.n < precision.n for precision, recall in zip(figures[::3], figures[2::3], strict=True)):
            summary.notes.append(_UNKNOWN_RECALL)
        return summary


def _changes(context: Context) -> list[study.Change | None]:
    """None stands for the image that is only shifted."""
    swept = itertools.chain.from_iterable(sweep.changes for sweep in changed_pairs.sweeps(context))
    return list(dict.fromkeys([None, *swept, changed_pairs.headline(context)]))


def _others(context: Context) -> list[study.Change | None]:
    """All but the headline's."""
    headline = changed_pairs.headline(context)
    return [change for change in _changes(context) if change != headline]


def _worst_cases(context: Context, done: study.Done) -> list[DrawPair]:
    """The least precise pair of the worst scenes, the real ones first."""
    cases = [
        (step, matched_pairs.worst_of(pairs))
        for step, pairs in stimuli.in_order(done.of(MatchPairs))
        if not step.view
    ]
    cases.sort(key=lambda case: (case[0].group != stimuli.REAL, case[1].precision(RIGHT), case[1].label))
    return [
        DrawPair(own.scene, own.seed, own.group, own.number, label=tally.label, matches=own.artefact(context))
        for own, tally in cases[:_WORST_CASES]
    ]


def _report_pairs(
    summary: study.Summary, context: Context, scorer: Scorer, groups: dict[str, list[matched_pairs.Matched]]
) -> list[Rows]:
    """Each group by threshold and by score, and each real pair. Returns the groups' figures at 3 px."""
    by_threshold, by_score = {}, {}
    for group, pairs in groups.items():
        tallies, condition = [pair.tally for pair in pairs], stimuli.condition(context, group)
        curve = by_threshold[group] = [scorer.within(t, tallies, condition) for t in THRESHOLDS]
        by_score[group] = scorer.against_score(10, tallies, condition)
        lead = THRESHOLDS.index(1 if all(pair.depths for pair in pairs) else RIGHT)
        if stimuli.leads(context, group):
            curve[lead] = curve[lead].headlined(f"{group.capitalize()} pairs")
        summary.add(*curve, *by_score[group])
        exhibits.say_of_pairs(summary, curve[lead])
    for tally, *_ in groups.get(stimuli.REAL, []):
        single = {"sequence": tally.scene, "pair": tally.label}
        summary.add(*(scorer.within(t, [tally], single) for t in THRESHOLDS))
    summary.charts.extend(exhibits.charts(by_threshold, "threshold", "{} by threshold"))
    summary.charts.extend(exhibits.charts(by_score, "score", f"{{}} within {RIGHT} px, by score"))
    return [curve[THRESHOLDS.index(RIGHT)] for curve in by_threshold.values()]


def _report_sweeps(
    summary: study.Summary,
    context: Context,
    scorer: Scorer,
    swept: Mapping[study.Change | None, Sequence[Tally]],
    on_pairs: list[Rows],
) -> None:
    sweeps, headline, at_right = changed_pairs.sweeps(context), changed_pairs.headline(context), {}
    middles = [change for change in map(changed_pairs.middle, sweeps) if change in swept]
    by_score = {m: scorer.against_score(5, swept[m], m.condition) for m in middles}
    for change in filter(swept.__contains__, _changes(context)):
        tallies, condition = swept[change], change.condition if change else study.UNCHANGED
        rows = {t: scorer.within(t, tallies, condition) for t in _SWEPT_THRESHOLDS}
        if change == headline:
            rows[RIGHT] = rows[RIGHT].headlined(f"Under {change}")
        summary.add(*rows.values())
        at_right[change] = rows[RIGHT]
    summary.add(*itertools.chain.from_iterable(by_score.values()))
    if None not in swept:
        return
    table = {sweep: [at_right[change] for change in sweep.changes] for sweep in sweeps}
    summary.charts.extend(exhibits.sweep_charts(at_right[None], table, by_score))
    # Unlike a count of matches, recall is not lowered by the points that leave the frame.
    score = attrgetter("recall" if at_right[None].recall.n else "precision")
    scores = {sweep: list(map(score, levels)) for sweep, levels in table.items()}
    shown = study.load(context, stimuli.views(context)[0]) if study.given_images(context) else None
    summary.strips_of(scores, score(at_right[None]), study.specimen(context, shown))
    exhibits.say_of_sweeps(summary, at_right[None], table, on_pairs)
