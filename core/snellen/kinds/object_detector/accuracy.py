"""What are its mAP and COCO's other figures, and what would they be on a large set of such images?

A bootstrap centred on a small set's mAP usually misses the large-set value, so the interval is that of
``stats.boxes``. ``compare`` and gates pair the jackknife's values. They widen the difference by the two models'
unequal optimism, and for absent classes, which are taken to behave roughly as the rare ones do.
"""

import math

import attrs
import numpy as np

from snellen import Context, Finding, study
from snellen.kinds.object_detector.scoring.answers import OnAnswers, collected
from snellen.kinds.object_detector.scoring.scored import Scored
from snellen.kinds.object_detector.suspicions import misplacements
from snellen.stats.boxes import class_means
from snellen.stats.boxes.class_scores import ClassScores, average_precision, average_recall
from snellen.stats.boxes.matching import SIZES


def _share(name: str, meaning: str, plain: str = "", gloss: str = "") -> study.Metric:
    return study.Metric(name, meaning, "fraction", "higher", 0.01, within=(0, 1)).known_as(plain, gloss)


MAP = _share(
    "map",
    "Average precision, as a mean over the classes and over overlaps (IoU) from 0.5 to 0.95.",
    "mAP",
    "mean average precision, IoU 0.5 to 0.95",
)
MAP50 = _share("map50", "The same at an overlap of 0.5 alone.", "mAP50", "at an IoU of 0.5")
MAP75 = _share("map75", "The same at an overlap of 0.75 alone.")
PRESENT = _share("map_present", "mAP, with an interval for only those classes that have objects here.")
BY_SIZE = {
    size: (
        _share(f"map_{size}", f"mAP of the objects {extent}."),
        _share(f"mar_{size}", f"Mean recall of the objects {extent}."),
    )
    for size, extent in (
        ("small", "under 32² px"),
        ("medium", "from 32² to 96² px"),
        ("large", "over 96² px"),
    )
}
RECALLS = {
    most: _share(
        f"mar{most}", f"Mean recall with at most {most} of each class in an image, over classes and overlaps."
    )
    for most in (1, 10, 100)
}
AP = _share("ap", "One class's average precision, over overlaps from 0.5 to 0.95.")

_NOTABLE = 0.01  # of mAP
_MOST_CLASSES = 100  # that get a row: the commonest


def class_figure(
    scored: Scored,
    metric: study.Metric,
    scores: ClassScores,
    listed: bool,
    condition: study.Condition | None = None,
) -> study.Figure:
    mean = class_means.class_mean(scores, scored.n, listed)
    shares = dict(zip(scored.groups, mean.shares.tolist(), strict=False))
    pairing = {"bias": mean.bias, "doubt": mean.doubt, "dependence": mean.dependence}
    return metric.measure(mean.interval, {**(condition or {}), **scored.condition}, scenes=shares, **pairing)


def add_figures(summary: study.Summary, scored: Scored) -> ClassScores:
    """COCO's twelve, in its order, but for a size of which there is no object."""
    given, listed = (scored.matched, len(scored.classes), scored.units), scored.truth.listed
    precision = {size: average_precision(*given, size) for size in SIZES}
    scores = {
        MAP: precision["all"],
        MAP50: precision["all"].at(slice(0, 1)),
        MAP75: precision["all"].at(slice(5, 6)),
    }
    scores |= {metric: precision[size] for size, (metric, _) in BY_SIZE.items()}
    scores |= {metric: average_recall(*given, most=most) for most, metric in RECALLS.items()}
    scores |= {metric: average_recall(*given, size) for size, (_, metric) in BY_SIZE.items()}
    for metric, own in scores.items():
        if own.scenes.any():
            headline = metric.plain if metric in (MAP, MAP50) else None
            summary.add(class_figure(scored, metric, own, listed).headlined(headline))
    return precision["all"]


class Accuracy(OnAnswers):
    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        answers = collected(done)
        scored = Scored.of(context, answers)
        summary = scored.summary(
            context,
            "Each value is COCO's own. Each interval is for the value that a large set of such images would give, "
            "which is usually lower, since a class with few objects gets a flattering curve.",
        )
        summary.notes.extend(scored.notes)
        scores = add_figures(summary, scored)
        _explain(summary, scored, scores)
        _add_classes(summary, scored, scores)
        summary.findings.extend(misplacements(scored.truth, answers, "the images"))
        return summary


def _explain(summary: study.Summary, scored: Scored, scores: ClassScores) -> None:
    (figure,), present = summary.select(MAP), scores.scenes > 0
    parts = {"absent": int(np.sum(~present)), "all": len(present)}
    if math.isnan(figure.low):
        message = f"mAP has no interval, as too few scenes were scored: {scored.n}."
        if scored.n >= class_means.FEWEST_SCENES:
            summary.add(own := class_figure(scored, PRESENT, scores.of(present), True))
            cause = "{absent} of the {all} classes have no object here".format(**parts)
            cause = (
                cause
                if parts["absent"]
                else "Many classes appear only once, so a larger set would have others"
            )
            message += f" {cause}. For the {present.sum()} that appear, mAP is {own}."
        message += f" With {class_means.LARGE_SET:,} scenes there is always an interval."
        remedy = "Give it more time." if len(scored.shown) < len(scored.truth.names) else "Label more."
        brief = f"Too few images for mAP to have an interval. {remedy}"
        summary.findings.append(Finding(code="set-too-small", message=message, brief=brief))
    elif parts["absent"]:
        summary.say("note", "Classes without an object, which mAP leaves out: {absent} of {all}.", **parts)
    if figure.bias >= _NOTABLE and scored.n >= class_means.FEWEST_SCENES:
        sentence = "A set this small flatters it: on a large one its mAP would be nearer {likely:.0%} than {figure:.0%}."
        summary.say("note", sentence, likely=figure.value - figure.bias, figure=figure)


def _add_classes(summary: study.Summary, scored: Scored, scores: ClassScores) -> None:
    chosen = [k for k in np.argsort(-scores.objects, kind="stable")[:_MOST_CLASSES] if scores.objects[k]]
    if len(chosen) < 2:
        return
    figures = []
    for k in sorted(chosen):
        figure = class_figure(scored, AP, scores.of(slice(k, k + 1)), True, {"class": scored.classes[k]})
        figures.append(figure if scores.scenes[k] > 1 else attrs.evolve(figure, low=math.nan, high=math.nan))
    summary.add(figures)
    if len(chosen) < (present := np.sum(scores.objects > 0)):
        summary.notes.append(f"The table has the {len(chosen)} commonest of the {present} classes.")
    (whole,), told = summary.select(MAP), [figure for figure in figures if not math.isnan(figure.high)]
    if told and (worst := min(told, key=lambda figure: figure.high)).high < whole.low:
        sentence = (
            "On the class {name} its average precision is only {worst:.0%}, against {whole:.0%} overall."
        )
        summary.say("weakness", sentence, name=worst.condition["class"], worst=worst, whole=whole)
