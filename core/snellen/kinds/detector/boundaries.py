"""Do a detector's edges lie where people draw the boundaries of objects?

There are two departures from Berkeley's program. The thresholds are quantiles of the detector's own scores, and the
matching is exact: one Hungarian search is kept optimal from each threshold to the next. Chance is the score of some
images' edges against the drawings of others. The intervals are the jackknife's over images, widened for the skew of
their false detections.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, Chart, Context, Features, Image, Picture, Series, Skip, Trial, data, study
from snellen.data.layouts.boundary_drawings import BoundarySet
from snellen.kinds.detector.stimuli import WHOLE
from snellen.stats import boundary_benchmark as benchmark

THRESHOLDS = 99
_SAMPLED = 12  # images whose scores place the thresholds, and from which chance is found
_EVERYTHING = -1e300  # the lowest threshold, which every score reaches
_MOST_PIXELS = 1920 * 1200  # the tolerance grows with the image, and the matching with its square
_WORST_CASES, _POINTS_DRAWN = 2, 700

ODS = study.Metric("ods", "Best F-measure with one threshold for all images.", "", "higher", 0.005).known_as(
    "Boundary agreement", "with people's drawings (ODS)"
)
OIS = study.Metric("ois", "F-measure with each image's own best threshold.", "", "higher", 0.005)
AP = study.Metric("ap", "Area under the precision–recall curve.", "", "higher", 0.005)
HUMAN = study.Metric("human_agreement", "F-measure of each person's drawing against the others'.")


@frozen
class SampleScores(study.Step[Array]):
    """Some of the scores in the image ``scene``, by which the thresholds are placed."""

    def run(self, trial: Trial) -> Array:
        return np.sort(_detect(trial, self.scene).score)[::-8]


class Counts(NamedTuple):
    own: Array  # (thresholds, 4)
    human: Array  # (4,) between the drawings
    luck: Array | None  # as ``own``, against the drawings of an unrelated image


@frozen
class Match(study.Step[Counts]):
    thresholds: list[float]
    unrelated: str | None
    known: tuple[str, ...]  # the artefact of its points, if they were sampled

    @property
    def needs(self) -> tuple[str, ...]:
        return self.known

    def run(self, trial: Trial) -> Counts:
        images, image, luck = _images(trial.context), _load(trial.context, self.scene), None
        found = trial.artefact(self.known[0]) if self.known else _detect(trial, self.scene)
        strength, thresholds = _strength_map(found, image.size), np.array(self.thresholds)
        if other := self.unrelated:
            foreign = [_laid_over(d, strength.shape, other == self.scene) for d in images.drawings(other)]
            luck = benchmark.count_matches(strength, foreign, thresholds)
        drawings = images.drawings(self.scene)
        own = benchmark.count_matches(strength, drawings, thresholds)
        return Counts(own, benchmark.count_agreement(drawings), luck)


@frozen
class Draw(study.Step[Picture]):
    threshold: float
    f: float
    known: str

    headline = False

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.known,)

    def run(self, trial: Trial) -> Picture:
        found, image = trial.artefact(self.known), _load(trial.context, self.scene)
        drawn = np.argwhere(_images(trial.context).drawings(self.scene)[0])[:, ::-1]
        truth, kept = (
            xy[:: 1 + len(xy) // _POINTS_DRAWN] for xy in (drawn, found.xy[found.score >= self.threshold])
        )
        return data.picture(
            image.grey(),
            f"{self.scene}: F is {self.f:.2f} at the set's best threshold. At most {_POINTS_DRAWN} points of "
            "each kind are drawn.",
            [("one person's drawing", "truth", truth), ("detected", "found", kept)],
        )


class Boundaries(study.OnData):
    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        views = _views(context)
        seeds = {view.image: context.seed("boundaries", view.image) for view in views}
        if not (scores := done.seen(SampleScores)):
            return [SampleScores(v.image, seeds[v.image]) for v in views[:: max(1, len(views) // _SAMPLED)]]
        thresholds = _thresholds(np.concatenate(scores))
        if not (matched := done.seen(Match)):
            return [
                Match(
                    view.image,
                    seeds[view.image],
                    thresholds,
                    _unrelated(views, i) if i < _SAMPLED else None,
                    (_key(context, view.image),) if view.image in done.scenes(SampleScores) else (),
                )
                for i, view in study.in_fair_order(context, views)
            ]
        counts = np.array([seen.own for seen in matched])
        best = _best_threshold(counts)
        worst = sorted(zip(_f(counts[:, best]).tolist(), done.scenes(Match), strict=True))[:_WORST_CASES]
        return [Draw(name, seeds[name], thresholds[best], f, _key(context, name)) for f, name in worst]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        seen = done.require(Match)
        counts, humans = np.array([one.own for one in seen]), np.array([one.human for one in seen])
        luck = np.array([one.luck for one in seen if one.luck is not None])
        summary = study.Summary(
            method=(
                f"At each of {counts.shape[1]} thresholds the edge points are rounded to pixels, thinned, and "
                f"matched one-to-one with each person's drawing within {benchmark.TOLERANCE:.2%} of the diagonal. "
                "Precision counts the pixels matched to any drawing, and recall pools the drawings."
            ),
            notes=[
                *_images(context).describe(_views(context)),
                "Scores have no common scale, so the thresholds are quantiles of the detector's own. By "
                "definition, ODS and OIS choose their threshold on the images that they score.",
            ],
            pictures=done.seen(Draw),
        )
        summary.add(rows := measure(done.scenes(Match), counts, humans, luck if len(luck) else None))
        ods, people = rows[0], rows[0].limit
        recall, precision = benchmark.recall_precision(counts.sum(axis=0))
        series = [Series("detector", list(recall[recall > 0]), list(precision[recall > 0]))]
        text = "Its edges agree with people's drawings with an F-measure of {ods:.2f}, at its best threshold (ODS)."
        if ods.chance is not None:
            text += " Against the drawings of another image it scores {ods.chance:.2f}."
        if people:
            x, y = benchmark.recall_precision(humans.sum(axis=0))
            series.append(Series("people", [float(x)], [float(y)], role="points"))
            text += " People agree with each other to {ods.limit:.2f}."
        good = ods.value - (ods.chance or 0) >= 0.9 * ((people or 0) - (ods.chance or 0)) > 0
        summary.say("strength" if good else "weakness" if people else "note", text, ods=ods)
        summary.charts.append(Chart("Precision and recall", "recall", "precision", series, y_range=(0, 1)))
        return summary


def measure(names: list[str], counts: Array, humans: Array, luck: Array | None = None) -> list[study.Figure]:
    """ODS first. ``counts`` are (images, thresholds, 4), and ``humans`` (images, 4) those between the drawings.

    ``luck`` are some images' counts against the drawings of others, which give chance.
    """
    area = np.vectorize(benchmark.average_precision, signature="(t,c)->()")
    people = [_pooled(HUMAN, _f, names, humans)] if humans.any() else []
    limit = people[0].value if people else None
    chances: list[float | None] = [None] * 3
    if luck is not None:
        total, each_best = luck.sum(axis=0), benchmark.at_own_best(luck).sum(axis=0)
        chances = [float(benchmark.best_f(total)), float(_f(each_best)), float(area(total))]
    ods = _pooled(ODS, benchmark.best_f, names, counts, chance=chances[0], limit=limit)
    ois = _pooled(OIS, _f, names, benchmark.at_own_best(counts), chance=chances[1], limit=limit)
    return [
        ods.headlined("Boundaries: ODS"),
        ois,
        _pooled(AP, area, names, counts, chance=chances[2]),
        *people,
    ]


def _pooled(
    metric: study.Metric, statistic: Callable[[Array], Any], names: list[str], counts: Array, **rest: Any
) -> study.Figure:
    """A statistic of the counts summed over images, which may also be given a stack of such sums."""

    def of_totals(*totals: Array) -> Array:
        stacked = np.stack(totals, axis=-1)
        return np.asarray(statistic(stacked.reshape(*stacked.shape[:-1], *counts.shape[1:])))

    columns = counts.reshape(len(counts), -1).T  # the second counts each image's drawn pixels
    interval = study.skewed_interval(of_totals, columns, columns[1]).map(lambda f: np.clip(f, 0, 1))
    own = np.where(columns.any(axis=0), study.jackknifed(of_totals, *columns), np.nan)
    return metric.over(names, own, 1, {"protocol": "bsds"}, interval=interval, **rest)


def _images(context: Context) -> BoundarySet:
    if context.subject.traits.finds != "edges":
        raise Skip("It is for detectors that find edges.")
    if not isinstance(context.data, BoundarySet):
        raise Skip("It needs --data with drawn boundaries, in the layout of BSDS500.")
    return context.data


def _load(context: Context, name: str) -> Image:
    return _images(context).load(name, colour=context.subject.traits.colour)


def _key(context: Context, name: str) -> str:
    return f"edges {context.subject.name} {context.seed('boundaries', name)}"


def _detect(trial: Trial, name: str) -> Features:
    """Its points in an image, which are kept so that it is shown only once."""
    found = trial.detect(_load(trial.context, name))
    trial.keep(_key(trial.context, name), Features(found.xy, found.score))
    return found


def _views(context: Context) -> list[data.View]:
    """Whole images."""
    views = _images(context).views(1, context.by_effort(12, 200, None), context.seed("boundaries"), WHOLE)
    if any(view.box[2] * view.box[3] > _MOST_PIXELS for view in views):
        raise Skip(f"It takes images of up to {_MOST_PIXELS / 1e6:.1f} megapixels; --roi chooses a part.")
    return views


def _unrelated(views: list[data.View], i: int) -> str:
    """The next image of another scene, or the same image if there is none."""
    return next((v for v in views[i:] + views[:i] if v.scene != views[i].scene), views[i]).image


def _laid_over(drawing: Array, shape: tuple[int, ...], own: bool) -> Array:
    """A drawing stretched over another image. The image's ``own`` is turned, to make it unrelated."""
    if own or (drawing.shape[0] > drawing.shape[1]) != (shape[0] > shape[1]):
        drawing = np.rot90(drawing)
    laid = np.zeros(shape, bool)
    laid[tuple((np.argwhere(drawing) * shape // drawing.shape).T)] = True
    return laid


def _thresholds(scores: Array) -> list[float]:
    """Rising, and closest among the strongest points, where the curve changes fastest."""
    kept = (np.arange(1, THRESHOLDS) / THRESHOLDS) ** 2
    levels = np.unique(np.quantile(scores, 1 - kept, method="higher")) if len(scores) else scores
    return [_EVERYTHING, *map(float, levels)]


def _strength_map(found: Features, size: tuple[int, int]) -> Array:
    strength, within = np.full(size[::-1], -np.inf), found.take(data.inside(found.xy, size))
    x, y = np.minimum(np.floor(within.xy + 0.5).astype(int), np.array(size) - 1).T
    np.maximum.at(strength, (y, x), within.score)
    return strength


def _f(counts: Array) -> Array:
    return benchmark.f_measure(*benchmark.recall_precision(counts))


def _best_threshold(counts: Array) -> int:
    return int(_f(counts.sum(axis=0)).argmax())
