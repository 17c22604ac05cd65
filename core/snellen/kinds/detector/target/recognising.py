"""Recognising a finder of whole targets that does not declare its target.

It finds nothing among lone features, all of a board, and nothing of half a board.
"""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Image, Trial, UsageError, data, study
from snellen.kinds.detector.target import layouts

_PHOTOGRAPHS = 6
_USUAL = (
    *(
        f"chessboard {size}"
        for size in ("9x6", "7x6", "8x6", "9x7", "7x7", "7x5", "8x5", "10x7", "11x8", "6x4")
    ),
    *("staggered-dots 4x11", "dots 7x6", "dots 7x7", "dots 9x6"),
    *(f"aruco 4x3 0.25 {name}" for name in ("4X4_50", "5X5_50", "6X6_50", "7X7_50", "APRILTAG_36h11")),
    *("charuco 7x5 0.75 4X4_50", "charuco 5x7 0.75 6X6_50"),
)
_RARER = tuple(f"chessboard {columns}x{rows}" for rows in range(3, 10) for columns in range(rows, 15))


def inferred_traits(trial: Trial) -> dict[str, str]:
    """``{"target": ...}`` if it proves to need one. That takes one call of any other sound detector."""
    context, traits, images = trial.context, trial.context.subject.traits, study.given_images(trial.context)
    if traits.target or traits.finds == "edges" or traits.smallest_image > min(data.TARGET_FRAME):
        return {}
    if context.settings.real_only:  # which shows it nothing else
        if type(images) is not data.ImageSet or images.pairs:  # other truth than a board
            return {}
    elif len(trial.detect(_lone_features(trial))):
        return {}
    found = _in_photographs(trial, images) if images else None
    if found is None and not context.settings.real_only:
        found = next(filter(None, (_finds(trial, name) for name in _candidates(trial))), None)
    return {"target": found} if found else {}


def _lone_features(trial: Trial) -> Image:
    rng, traits = np.random.default_rng(trial.context.seed("lone features")), trial.context.subject.traits
    pixels = data.feature_scene(data.FEATURES_FOUND[traits.finds][0], rng, contrast=200).image.pixels
    return data.add_noise(
        Image(np.pad(pixels, (0, max(0, traits.smallest_image - len(pixels))), "edge")), 2, rng
    )


def _candidates(trial: Trial) -> Iterator[str]:
    return iter(dict.fromkeys(_USUAL + trial.context.by_effort((), _RARER, _RARER)))


def _in_photographs(trial: Trial, images: data.ImageSet) -> str | None:
    """Its target, by the first photograph in which it finds anything; "" for none, and None if that does not tell."""
    for view in images.views(_PHOTOGRAPHS, _PHOTOGRAPHS, trial.context.seed("whole target")):
        image = images.load(view.image, colour=trial.context.subject.traits.colour)
        if not len(xy := trial.detect(image).xy):
            continue
        sizes = [f"{columns}x{rows}" for columns, rows in layouts.grids(xy)]
        if trial.context.settings.real_only and not sizes:
            return ""
        if len(xy) < layouts.FEWEST_POINTS or not _needs_all(trial, image, xy):
            return None
        patterns = () if trial.context.settings.real_only else ("chessboard", "dots", "staggered-dots")
        drawn = (_finds(trial, f"{pattern} {size}") for size in sizes for pattern in patterns)
        return next(filter(None, drawn), f"grid {sizes[0]}" if sizes else "unknown")
    return None


def _needs_all(trial: Trial, image: Image, xy: Array) -> bool:
    """Whether it finds nothing once either half of its points is painted over."""
    left = np.arange(image.size[0]) < np.median(xy[:, 0])
    for hidden in left, ~left:
        pixels = image.pixels.copy()
        pixels[:, hidden] = pixels.mean()
        if len(trial.detect(Image(pixels, image.white))):
            return False
    return True


def _finds(trial: Trial, name: str) -> str | None:
    """The name, if it finds that target's points and no others, and only as a whole."""
    try:
        target = data.flat_target(name)
    except UsageError:  # markers, without OpenCV
        return None
    image, truth = plain_view(target, np.random.default_rng(trial.context.seed(name)))
    if len(xy := trial.detect(image).xy) != len(truth):
        return None
    # Rows for columns are a mistake for the diagnosis to name.
    near = min(KDTree(either).query(truth)[0].max() for either in (xy, xy[:, ::-1])) < 4
    return name if near and (target.in_parts or _needs_all(trial, image, xy)) else None


def plain_view(
    target: data.Target, rng: np.random.Generator, size: tuple[int, int] = data.TARGET_FRAME
) -> tuple[Image, Array]:
    """An easy picture of the target, and its points."""
    view = data.TargetView.draw(target, data.draw_lens(rng, size), rng, 0.2, size=size)
    return data.add_noise(view.render(data.Optics(), rng), 2, rng), view.xy
