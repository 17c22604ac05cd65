"""Which data a classifier is given, and which rows it learns from and is scored on.

Validation rows count as training unless there are no test rows. Without a split, every sample is tested once, by
stratified cross-validation. A subsample grows until each class has 30 samples or all of its own, but a stray class
of under five does not enlarge it.
"""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Skip, UsageError, study
from snellen.contracts.bundles import BUNDLES, bundle_of
from snellen.contracts.spec import Spec, parse
from snellen.data.mixtures import Mixture
from snellen.data.sets.digits import SIDE, digits
from snellen.data.sets.labelled import LabelledImages, turns
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.data.sets.tabular.row_keys import in_key_order
from snellen.kinds.classifier import DATA_OPTIONS
from snellen.kinds.classifier.preparing.copies import with_copies_joined
from snellen.stats.class_rates import reuse_factor

Labelled = LabelledFeatures | LabelledImages

_IN_WORDS = {"mixture": "simulated Gaussian classes", "digits": "handwritten digits"}
_BUILT_IN = ("", "mixture", "duplicated", "digits")
_COPIES = 4  # of each feature, in the duplicated mixture
_ENLARGED = 32  # pixels, for algorithms that take images
_MOST_CLASSES = 1000
_EACH_CLASS = 30  # samples that a subsample leaves to a class which has them
_STRAY = 5  # a class of fewer cannot be learnt or measured, and does not by itself enlarge a subsample


class Fold(NamedTuple):
    """Rows in an order in which every prefix keeps the classes' proportions."""

    train: Array
    test: Array


@frozen(eq=False)
class Task:
    """One data set, cut into folds whose test rows do not overlap."""

    name: str
    data: Labelled
    folds: list[Fold]
    notes: list[str]
    subsample: str = ""

    @property
    def condition(self) -> dict[str, Any]:
        return {"data": self.name} if self.name else {}

    @property
    def where(self) -> str:
        """Words that tell the built-in sets apart in a sentence."""
        return f" on {_IN_WORDS.get(self.name, f'the {self.name}')}" if self.name else ""

    @property
    def bayes_accuracy(self) -> float | None:
        return getattr(self.data, "bayes_accuracy", None)

    @functools.cached_property
    def scenes(self) -> tuple[Array, Array]:
        """The names under which figures are paired, and each row's place there: groups, or bundles of many."""
        groups, unit = np.unique(self.data.groups, return_inverse=True)
        if len(groups) <= 2 * BUNDLES:
            return groups, unit
        names, place = np.unique([bundle_of(str(group)) for group in groups.tolist()], return_inverse=True)
        return names, place[unit]

    def reuse(self, error: float) -> float:
        """The factor on the width of an interval over all the folds' test rows, at this error rate."""
        return reuse_factor(error) if len(self.folds) > 1 else 1.0

    def sample(self, context: Context) -> Fold:
        """The first fold, cut down for a study that fits many times."""
        train, test = self.folds[0]
        if context.subject.traits.takes_predictions:  # whose answers cost nothing
            return self.folds[0]
        most = context.by_effort(*((120, 500, None) if _costly(context) else (1000, 10_000, None)))
        if not self.name:
            most = unstarved(self.data.labels[train], most)
        return Fold(
            train[:most], test[: unstarved(self.data.labels[test], context.by_effort(1000, 2000, None))]
        )

    def usage(self, used: Fold) -> str:
        train, test = map(len, used)
        learnt = f"{train:,} training and " if train else ""
        return f"It used {learnt}{test:,} test samples{self.where}, out of {len(self.data):,}."

    def subsample_note(self, used: Fold) -> str:
        """What a study of the first fold ``used``, if that is less than the fold or the fold than the data."""
        less = self.subsample or sum(map(len, used)) < sum(map(len, self.folds[0]))
        return f"{self.usage(used)[:-1]}: a subsample." if less else ""


class OnTasks(study.Procedure):
    """A study of the :func:`tasks`, whose conditions name the built-in set."""

    def source(self, context: Context, condition: study.Condition) -> str:
        return "drawn" if str(condition.get("data")).endswith("mixture") else study.data_source(context)


def trained(context: Context) -> bool:
    """Whether the model is scored as it stands."""
    return "fit" not in context.subject.methods or _flag(_with_options(context), "trained")


def require_training(context: Context) -> None:
    if trained(context):
        raise Skip("It is already trained, and this study needs to train it.")


def representation(context: Context) -> Spec | None:
    """What ``+`` puts before a classifier that is to be trained."""
    joined = context.subject.traits.takes_images and "+" in context.subject.name and not trained(context)
    return parse(context.subject.name).representation if joined else None


def end_to_end(context: Context) -> bool:
    """Whether it learns from the images themselves, which takes milliseconds or more for each in every fit."""
    return context.subject.traits.takes_images and not trained(context) and not representation(context)


def _costly(context: Context) -> bool:
    return context.data is None and end_to_end(context)


def tasks(context: Context) -> list[Task]:
    """The user's data or, without any, the built-in sets that suit the classifier."""
    context = _with_options(context)
    return [_split(context, name, data) for name, data in _sets(context)]


def task_named(context: Context, name: str) -> Task:
    context = _with_options(context)
    return next(_split(context, name, data) for _, data in _sets(context, name))


def _with_options(context: Context) -> Context:
    """The diagnosis shares steps with the classifier's own studies, but does not declare their options."""
    return attrs.evolve(context, options=DATA_OPTIONS | context.settings.options | context.options)


def related(groups: Array) -> bool:
    """Whether more than a stray few of these samples share a group."""
    return len(np.unique(groups)) <= 0.95 * len(groups)


def stratified(labels: Array, rows: Array, seed: int) -> Array:
    """``rows`` shuffled so that every prefix has each class, and in about its proportion."""
    rows = np.random.default_rng(seed).permutation(rows)
    own = labels[rows]
    turn = turns(own)
    places = np.where(turn > 0, (turn + 0.5) / np.bincount(own)[own], 0)
    return np.asarray(rows[np.argsort(places, kind="stable")])


def by_group(data: Labelled, rows: Array, seed: int) -> Array:
    """As :func:`stratified`, but after one row of each class, a group's rows follow one another."""
    if not related(data.groups[rows]):
        return stratified(data.labels, rows, seed)
    rows = np.random.default_rng(seed).permutation(rows)
    _, first, unit = np.unique(data.groups[rows], return_index=True, return_inverse=True)
    rank = np.argsort(stratified(data.labels[rows[first]], np.arange(len(first)), seed))
    rows = rows[np.argsort(rank[unit], kind="stable")]
    return np.asarray(rows[np.argsort(turns(data.labels[rows]) > 0, kind="stable")])


def unstarved(labels: Array, most: int | None) -> int | None:
    """``most``, raised until a subsample in the classes' proportions leaves each class enough.

    Taking more of the rare classes alone would change the priors, and with them every figure.
    """
    if most is None or not len(labels):
        return most
    sizes = np.bincount(labels)
    rarest = sizes[sizes >= _STRAY].min(initial=len(labels))
    return max(most, _EACH_CLASS * int(np.count_nonzero(sizes)), -(-_EACH_CLASS * len(labels) // int(rarest)))


def cross_validation(data: Labelled, rows: Array, count: int, seed: int) -> list[Fold]:
    """Up to ``count`` folds. Whole groups are dealt out class by class, largest first."""
    _, first, unit, sizes = np.unique(
        data.groups[rows], return_index=True, return_inverse=True, return_counts=True
    )
    if len(first) < 2:
        raise Skip("All of the samples are in one group, so none can be held out.")
    luck, place = np.random.default_rng(seed).random(len(first)), np.empty(len(first), int)
    place[np.lexsort((luck, -sizes, data.labels[rows[first]]))] = np.arange(len(first)) % count
    sides = [place[unit] == fold for fold in range(min(count, len(first)))]
    return [Fold(*(stratified(data.labels, rows[side], seed) for side in (~test, test))) for test in sides]


def _flag(context: Context, option: str) -> bool:
    if not isinstance(value := context.options[option], bool):
        raise UsageError(f"The option {option} must be true or false, not {value}.")
    return value


def _sets(context: Context, only: str = "") -> Iterator[tuple[str, Labelled]]:
    traits, chosen = context.subject.traits, only or context.choice("built_in", _BUILT_IN)
    if context.data is not None:
        if (data := study.labelled(context)) is None:
            raise Skip("The data has no class labels.")
        if traits.takes_images and isinstance(data, LabelledFeatures):
            raise Skip("It takes images, but the data is a table of features.")
        if traits.takes_predictions and isinstance(data, LabelledImages):
            raise UsageError("The data is a set of images, not a table of labels and predictions.")
        if len(data.classes) > _MOST_CLASSES:
            raise UsageError(f"The data has {len(data.classes):,} classes; the limit is {_MOST_CLASSES:,}.")
        if isinstance(data, LabelledFeatures):
            data = _ordered(data) if traits.takes_predictions else _joined(data)
        yield "", data
        return
    if traits.takes_predictions or (trained(context) and not chosen):
        raise Skip("It is already trained, so it needs labelled data of its own sort: give --data.")
    if traits.takes_images and chosen not in ("", "digits"):
        raise Skip("It takes images, but the mixtures are features.")
    if chosen != "digits" and not traits.takes_images:
        copies = _COPIES if chosen.startswith("duplicated") else 1
        sizes = context.by_effort((1000, 2000), (2000, 5000), (10_000, 20_000))
        yield (
            "duplicated mixture" if copies > 1 else "mixture",
            _mixture(copies, *sizes, context.seed("mixture")),
        )
    if chosen in ("", "digits"):
        yield "digits", digits(max(_ENLARGED, traits.smallest_image) if traits.takes_images else SIDE)


_joined = functools.lru_cache(maxsize=1)(with_copies_joined)
_ordered = functools.lru_cache(maxsize=1)(in_key_order)


@functools.lru_cache(maxsize=2)
def _mixture(copies: int, training: int, test: int, seed: int) -> LabelledFeatures:
    return Mixture(copies).sample(training, test, seed)


def _split(context: Context, name: str, data: Labelled) -> Task:
    few = 300 if _costly(context) else 600 if context.subject.traits.takes_images else 2000
    usual = None if context.subject.traits.takes_predictions else context.by_effort(few, None, None)
    sides = (data.labels,) * 2 if data.test is None else (data.labels[~data.test], data.labels[data.test])
    most_train, most_test = (
        int(context.number(size, 0, 1e9)) or (usual if name else unstarved(side, usual))
        for size, side in zip(("train_size", "test_size"), sides, strict=True)
    )
    count = 0 if trained(context) else context.by_effort(3, 5, 10)
    shuffle = context.seed("shuffle") if _flag(context, "shuffle_labels") else None
    return _task(name, data, count, most_train, most_test, context.seed("split"), shuffle)


@functools.lru_cache(maxsize=2)  # every job and every round of planning asks again
def _task(
    name: str,
    data: Labelled,
    count: int,
    most_train: int | None,
    most_test: int | None,
    seed: int,
    shuffle: int | None,
) -> Task:
    """``count`` is the number of folds for data without a split, or 0 for a model that is already trained."""
    notes = []
    if shuffle is not None:
        data = attrs.evolve(data, labels=np.random.default_rng(shuffle).permutation(data.labels))
        data = attrs.evolve(data, bayes_accuracy=None) if isinstance(data, LabelledFeatures) else data
        notes.append("The labels were shuffled, so anything above chance is a leak.")
    everything = np.arange(len(data))
    if not count:
        test = stratified(data.labels, everything if data.test is None else everything[data.test], seed)
        folds, available = [Fold(everything[:0], test[:most_test])], len(test)
        which = f"{len(folds[0].test):,} {'' if data.test is None else 'test '}samples"
        notes.append(f"It was scored as it stands, on {which}, which it should not have been trained on.")
    elif len(data.classes) < 2:
        raise UsageError(f"Every label is {data.classes[0]}, and training needs two classes or more.")
    elif len(data.classes) == len(data):
        raise UsageError(
            "Each class has one sample, which can test a trained model but cannot also train one."
        )
    elif data.test is not None:
        train, test = (stratified(data.labels, everything[side], seed) for side in (~data.test, data.test))
        folds, available = [Fold(train[:most_train], test[:most_test])], len(data)
        notes.append(
            "The data's own split was used: {:,} samples to train and {:,} to test.".format(
                *map(len, folds[0])
            )
        )
    else:
        rows = np.sort(stratified(data.labels, everything, seed)[:most_train])
        folds, available = cross_validation(data, rows, count, seed), len(data)
        notes.append(
            f"The {len(rows):,} samples were dealt out for {len(folds)}-fold cross-validation, which tests each "
            "once, with related samples kept in one fold."
        )
    subsample = ""
    if (used := sum(map(len, folds[0]))) < available:
        notes.append(f"That is a subsample: {used:,} of {available:,}.")
        subsample = (
            f"It used a subsample{f' of the {name}' if name else ''}: {used:,} of {available:,} samples."
        )
    return Task(name, data, folds, [f"{name.capitalize()}: {' '.join(notes)}"] if name else notes, subsample)
