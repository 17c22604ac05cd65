"""The data that a study shows: the user's, in whatever layout, or else the bundled photographs."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from snellen.contracts.batches import batches as batches
from snellen.contracts.datasets import Features as Features
from snellen.contracts.datasets import Images as Images
from snellen.contracts.datasets import Labelled as Labelled
from snellen.contracts.errors import Skip
from snellen.contracts.image import Image
from snellen.contracts.settings import Settings
from snellen.contracts.studies import Context
from snellen.data.sets import adapted
from snellen.data.sets.image_sets import CROP, ImageSet, View
from snellen.data.sets.labelled import LabelledImages
from snellen.data.sets.sample_photographs import photographs
from snellen.data.sets.tabular.features import LabelledFeatures

T = TypeVar("T")

_latest: dict[object, tuple[object, object, object]] = {}


def given_images(context: Context) -> ImageSet | None:
    """The user's images in a study's ``context``, or None if there is no data or it is of another sort."""
    if isinstance(context.data, ImageSet):
        return context.data
    return _kept(adapted.image_set, context) if isinstance(context.data, Images) else None


def labelled(context: Context) -> LabelledImages | LabelledFeatures | None:
    """The user's labelled images or table of features in a study's ``context``, or None if it has no such data."""
    if isinstance(context.data, LabelledImages | LabelledFeatures):
        return context.data
    if isinstance(context.data, Features):
        return _kept(adapted.labelled_features, context)
    return _kept(adapted.labelled_images, context) if isinstance(context.data, Labelled) else None


def _kept(adapt: Callable[[Any, Settings], T], context: Context) -> T:
    """Adapting reads the images, so its result is kept for as long as the data and the settings stay."""
    data, settings, made = _latest.get(adapt, (None, None, None))
    if data is not context.data or settings != context.settings:
        made = adapt(context.data, context.settings)
        _latest[adapt] = context.data, context.settings, made
    return cast(T, made)


def images(context: Context) -> ImageSet:
    """The user's images in a study's ``context``, in whatever layout, or else the bundled photographs.

    Raises:
        Skip: If the data is of another sort.
    """
    if context.data is None:
        return photographs(context.white)
    if (given := given_images(context)) is None:
        raise Skip("It needs a set of images, and the data is of another type.")
    return given


def source(context: Context) -> str:
    """What :func:`images` gives for this ``context``, as a phrase such as "your images"."""
    return "photographs bundled with scikit-image" if context.data is None else "your images"


def views(
    context: Context, least: int, most: int | None, label: str, crop: tuple[int, int] = CROP
) -> list[View]:
    """A seeded crop each of at most ``most`` scenes, and further ones until there are ``least``.

    ``label`` seeds the choice. The study is skipped if a crop is too small for the algorithm.

    Args:
        context: The study's, whose :func:`images` are used.
        crop: The greatest (width, height) of a view, in pixels.

    Returns:
        A list of :class:`snellen.data.View`, which a step can hold, and then :func:`load`.
    """
    side = context.subject.traits.smallest_image
    chosen = images(context).views(least, most, context.seed(label), crop)
    if any(min(view.box[2:]) < side for view in chosen):
        raise Skip(f"It needs {side} pixels a side, and some of the images or crops are smaller.")
    return chosen


def load(context: Context, view: View) -> Image:
    """The :class:`snellen.Image` of one ``view`` of the data in ``context``, in colour if the algorithm asks for that."""
    return images(context).load(view.image, view.box, colour=context.subject.traits.colour)


def in_fair_order(context: Context, chosen: list[View]) -> list[tuple[int, View]]:
    """The ``chosen`` views with their numbers: one of each scene, the scenes shuffled, before a second of any.

    A run that is cut short has then seen a fair sample. ``context`` seeds the shuffle.
    """
    turns: dict[str, int] = {}
    ranks = []
    for view in chosen:
        turns[view.scene] = turns.get(view.scene, 0) + 1
        ranks.append((turns[view.scene], context.seed("order", view.scene)))
    return sorted(enumerate(chosen), key=lambda entry: ranks[entry[0]])
