"""Encoding a labelled set whole, once, for the studies that compare its images with one another.

No image is scored by a model that learnt from it. A set's own split is respected. Without one, a
representation that learns is fitted to each half in turn and scored on the other, so that every algorithm
meets the same queries and the same gallery. The default data has other classes to learn from.
"""

from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike

from snellen import Array, Context, Skip, Trial, stats, study
from snellen.data.sets.labelled import LabelledImages
from snellen.kinds.representation import codes, stimuli
from snellen.stats.class_rates import case_mean, case_rate, reuse_factor, stretched

_FEWEST_A_STEP, _MOST_A_STEP = 30, 128  # images; an eighth of a set, between these
_GOOD = 0.85
_EACH_CLASS = 20  # images that a subsample leaves to a class, as a query needs others of its class to find
_MOST_VALUES = 2**27  # of the images that are learnt from, and of all the codes: 512 MB as floats


class Fold(NamedTuple):
    """Rows of the data. ``rows`` holds, in order, all that are encoded: the queries and the gallery."""

    name: str
    training: Array
    queries: Array
    gallery: Array

    @property
    def rows(self) -> Array:
        return np.union1d(self.queries, self.gallery)

    @property
    def model(self) -> str:
        """The name under which its fitted algorithm is kept."""
        return "fit" if self.name == "all" else f"fit-{self.name}"

    @property
    def starts(self) -> range:
        """The first of each step's rows."""
        count = len(self.rows)
        return range(0, count, min(max(count // 8, _FEWEST_A_STEP), _MOST_A_STEP))


def unstarved(data: LabelledImages, most: int) -> int:
    """``most``, raised until an even sample leaves each class enough images."""
    return max(most, int(np.minimum(np.bincount(data.labels), _EACH_CLASS).sum()))


def folds(context: Context) -> list[Fold]:
    data, seed = stimuli.labelled(context), context.seed("gallery")
    most = unstarved(data, context.by_effort(1500, 5000, 10_000))
    first, second = stimuli.halves(context)
    if data.test is not None:
        queries = data.sample(most // 2, seed, second)
        return [Fold("split", first, queries, data.sample(most - len(queries), seed, first))]
    rows = data.sample(most, seed)
    if len(np.unique(data.groups[rows])) < 3:
        raise Skip("It needs at least 3 images that are neither copies nor frames of one scene.")
    if context.data is None or not codes.learns(context):
        return [Fold("all", first[:0], rows, rows)]
    return [
        Fold("a", first, np.intersect1d(second, rows), rows),
        Fold("b", second, np.intersect1d(first, rows), rows),
    ]


def _fold(context: Context, name: str) -> Fold:
    return next(fold for fold in folds(context) if fold.name == name)


@frozen
class Fit(study.Step[int]):
    """Fits the algorithm to as many of a fold's training images as memory allows."""

    fold: str
    shared = True

    def run(self, trial: Trial) -> int:
        context = trial.context
        data, seed = stimuli.labelled(context), context.seed("learnt")
        rows = data.sample(context.by_effort(500, 2000, 8000), seed, _fold(context, self.fold).training)
        images, held = [], 0
        for image in data.source.read(np.random.default_rng(seed).permutation(rows).tolist()):
            images.append(image)
            held += 3 * image.size[0] * image.size[1]
            if held > _MOST_VALUES:
                break
        return codes.fit(trial, images, f"fit-{self.fold}")


class Encoded(NamedTuple):
    length: int  # of the longest code
    images: int


@frozen
class Encode(study.Step[Encoded]):
    """Keeps the codes of a fold's rows from ``start``, unless those of the whole fold would be too large."""

    needs: tuple[str, ...]
    fold: str
    start: int
    shared = True

    def run(self, trial: Trial) -> Encoded:
        data, fold = stimuli.labelled(trial.context), _fold(trial.context, self.fold)
        codes.restore(trial, fold.model)
        rows, found, length = fold.rows, [], 0
        for batch in data.batches(rows[self.start :][: fold.starts.step].tolist(), colour=True):
            found += codes.encode(trial, batch)
            length = max(code.size if isinstance(code, np.ndarray) else 0 for code in found)
            if length * len(rows) > _MOST_VALUES:
                return Encoded(length, 0)
        trial.keep(codes.key(trial.context, f"codes-{self.fold}-{self.start}"), found)
        return Encoded(length, len(codes.present(found)))


def preparing(context: Context, done: study.Done) -> codes.Steps:
    """The next steps towards every fold's codes: the fits, a few codes to learn their length, then the rest."""
    every, seed = folds(context), codes.seed(context)
    fits = [Fit("", context.seed(f"fit-{fold.name}"), fold.name) for fold in every if codes.learns(context)]
    encodings = [
        Encode("", seed, codes.model(context, fold.model), fold.name, start)
        for fold in every
        for start in fold.starts
    ]
    fitting = (
        codes.waiting(done, fits) if context.data is not None else stimuli.Stimuli(context).fitting(done)
    )
    if waiting := fitting or codes.waiting(done, [s for s in encodings if not s.start]):
        return waiting
    length, count = max(seen.length for seen in done.seen(Encode)), len(every[0].rows)
    if length * count > _MOST_VALUES:
        raise Skip(
            f"{count:,} codes of {length:,} values are over the limit of {_MOST_VALUES:,} values. "
            "Use a shorter code, fewer images or a lower --effort."
        )
    if not (waiting := codes.waiting(done, encodings)) and not any(seen.images for seen in done.seen(Encode)):
        raise Skip("It encoded no image: see the failures.")
    return waiting


def _parts(context: Context, fold: Fold) -> list[str]:
    return [codes.key(context, f"codes-{fold.name}-{n}") for n in fold.starts]


def needs(context: Context, fold: Fold) -> tuple[str, ...]:
    """What a step needs in order to call :func:`encoded`."""
    return (*codes.model(context, fold.model), *_parts(context, fold))


def encoded(trial: Trial, name: str) -> tuple[Fold, dict[int, Any]]:
    """A fold, and the code of each of its rows. From now on the trial calls the algorithm that made them."""
    fold = _fold(trial.context, name)
    codes.restore(trial, fold.model)
    found = [code for part in _parts(trial.context, fold) for code in trial.artefact(part)]
    return fold, dict(zip(fold.rows.tolist(), found, strict=True))


def mean_score(scores: Array, scenes: ArrayLike, *, mutual: bool, graded: bool = True) -> stats.Interval:
    """The queries' mean score. ``mutual`` queries are one another's gallery; ungraded ones are right or wrong."""
    mean = case_mean(scores, scenes, together=mutual) if graded else case_rate(scores, scenes)
    return stretched(mean, reuse_factor(1 - mean.value) if mutual else 1)


def tone(score: study.Figure) -> study.Tone:
    """A strength is most of the way from chance to perfection, and shown to beat chance."""
    gain = score.beyond_chance
    return "weakness" if gain.value < _GOOD else "strength" if gain.low > 0 else "note"


def summary(context: Context, done: study.Done, method: str) -> study.Summary:
    """An empty answer, which says which images were encoded and what the algorithm learnt from."""
    data, used, notes, subsample = stimuli.labelled(context), len(folds(context)[0].rows), [], ""
    if context.data is None:
        source = stimuli.DEFAULT_DATA[stimuli.kind_of(context)]
        notes.append(f"The data are {source}: {len(data)} in {len(data.classes)} classes.")
    if used < len(data):
        notes.append(subsample := f"It used a seeded subsample: {used:,} of {len(data):,} images.")
    notes += [f"It learnt from {count} other images." for count in done.seen(stimuli.Fit)]
    if learnt := done.seen(Fit):
        halves = "images of one half, was scored on the other, and so again"
        notes.append(f"It learnt from {learnt[0]:,} {halves if data.test is None else 'training images'}.")
    return study.Summary(method=method, notes=notes, subsample=subsample)
