"""The changes that a representation may claim to ignore.

An input is first faded to its background outside a disc. Nothing then enters or leaves the image as the
disc turns, moves or grows, so a code that moves is the algorithm's doing and not the frame's.

Occlusion hides a share of the area behind a straight edge. Clutter is four pieces with 30% of the object's area,
which may touch it. A level at which the disc leaves the frame is measured, but judges no claim.
"""

import cmath
import math
from collections.abc import Iterable

import numpy as np
from attrs import frozen

from snellen import Array, Context, Image, Perturbation, study
from snellen.data.imaging.geometry import inside, transform_grid, translation
from snellen.data.imaging.silhouettes import coverage, fill
from snellen.data.imaging.warping import warp
from snellen.data.perturbations import BUILT_IN

Rng = np.random.Generator

_DISC = (0.33, 0.38)  # where the fade begins and ends, in shorter sides of the image
# Every view is turned by this much, so that the unchanged one is resampled as the changed ones are.
_TILT = 0.1
_DISTRACTORS = 4
# These join that one resampling. Their registered code adds a random shift, which a code that ignores only
# turns would be blamed for.
_SIMILARITIES = ("translation", "rotation", "scale")


@frozen(kw_only=True)
class _Own(Perturbation):
    """A change that must know the object from its background, so that only :func:`framed` can make it."""

    name: str
    apply: str = ""
    shown: float = 100
    label: str = "{:g}%"


UNCHANGED = study.Change(_Own(name="none", levels=[0], phrase="no change"), 0)
HARDEST = study.Change(
    _Own(
        name="occlusion+clutter",
        levels=[0.3],
        phrase="{:g}% occlusion with clutter",
        title="Occlusion and clutter",
    ),
    0.3,
)
_OWN = (
    _Own(name="mirroring", levels=[1], phrase="mirroring", label="flipped"),
    _Own(name="occlusion", levels=[0.1, 0.3], phrase="{:g}% occlusion"),
    _Own(name="clutter", levels=[0.3], phrase="clutter"),
    HARDEST.perturbation,
)
_PARTS = _OWN[1:3]  # of the hardest change, which a quick run tries only together


def sweeps(context: Context, side: int) -> list[study.Sweep]:
    """What every algorithm meets in a frame of this shorter side. Noise has a study of its own."""
    usual: dict[str, list[float]] = {name: [] for name in BUILT_IN} | {
        "translation": [side / 40, side / 10],
        "rotation": [math.radians(turn) for turn in (10, 45, 90, 150)],
        "scale": [0.8, 1.25],
        "contrast": [0.75, 0.5],
        "brightness": [0.1],
    }
    quick = context.settings.effort == "quick"
    if quick:  # the milder levels seldom tell anything that the others do not
        usual |= {name: usual[name][-1:] for name in ("translation", "contrast")}
        usual["rotation"] = [math.radians(turn) for turn in (45, 150)]
    own = [entry for entry in _OWN if not (quick and entry in _PARTS)]
    return study.sweeps(context, **usual) + _sweeps_of(context, own)


def claimable(context: Context) -> list[study.Sweep]:
    """All that a representation may claim to ignore, at their own levels."""
    return study.sweeps(context) + _sweeps_of(context, _PARTS)


def _sweeps_of(context: Context, entries: Iterable[Perturbation]) -> list[study.Sweep]:
    return [
        study.Sweep(own.name, own, own.levels) for own in entries if own.name not in context.perturbations
    ]


def fits(change: study.Change, side: int) -> bool:
    """Whether the disc stays in the frame."""
    most = {"translation": (0.5 - _DISC[1]) * side, "scale": 0.5 / _DISC[1]}
    return change.level <= most.get(change.perturbation.name, math.inf)


def changed(
    context: Context, image: Image, change: study.Change, seed: int, shape: bool, other: Image
) -> Image:
    """As :func:`framed`, for any change: a registered perturbation is applied to the framed view."""
    rng = np.random.default_rng(seed)
    if isinstance(change.perturbation, _Own) or change.perturbation.name in _SIMILARITIES:
        return framed(image, change, rng, shape, other)
    view = framed(image, UNCHANGED, rng, shape, other)
    after, homography = change.apply(context, view, seed)
    if not change.perturbation.moves:
        return after
    # What it brings in from beyond the frame is background.
    origins = transform_grid(np.linalg.inv(homography), *map(np.arange, view.size)).reshape(2, -1).T
    kept = inside(origins, view.size).reshape(view.pixels.shape[:2] + (1,) * (view.pixels.ndim - 2))
    return Image(np.where(kept, after.pixels, view.pixels[0, 0]), view.white)


def framed(image: Image, change: study.Change, rng: Rng, shape: bool, other: Image) -> Image:
    """``image``, a silhouette if ``shape``, in its disc under ``change``. An image's clutter is cut from ``other``."""
    name, level = change.perturbation.name, change.level
    side, centre = min(image.size), (np.array(image.size) - 1) / 2
    motion = cmath.rect(level if name == "scale" else 1, _TILT + (level if name == "rotation" else 0))
    shift = cmath.rect(level, rng.uniform(0, 2 * math.pi)) if name == "translation" else 0j
    linear = np.array(
        [[motion.real, -motion.imag, shift.real], [motion.imag, motion.real, shift.imag], [0, 0, 1]]
    )
    moved = warp(image, translation(*centre) @ linear @ translation(*-centre))
    pixels = np.atleast_3d(moved.pixels).astype(float)

    places = np.arange(image.size[0]) - centre[0] + 1j * (np.arange(image.size[1])[:, None] - centre[1])
    fade = np.clip((_DISC[1] - np.abs(places - shift) / (abs(motion) * side)) / (_DISC[1] - _DISC[0]), 0, 1)
    source = np.atleast_3d(image.pixels)
    background = source[0, 0] if shape else source.mean(axis=(0, 1))
    pixels = background + (pixels - background) * (fade**2 * (3 - 2 * fade))[..., None]

    hidden = "occlusion" in name or "clutter" in name
    mass = np.clip(coverage(pixels[..., 0]), 0, 1) if shape and hidden else fade
    if "occlusion" in name:
        pixels += (background - pixels) * _half_plane(places, mass, level, rng)[..., None]
    if "clutter" in name:
        paint = (
            source.max()
            if shape
            else np.atleast_3d((other.grey() if image.pixels.ndim == 2 else other).pixels)
        )
        pixels += (paint - pixels) * _distractors(image.size, level * mass.sum(), rng)[..., None]
    pixels = pixels.reshape(image.pixels.shape)
    return Image.quantised(pixels[:, ::-1] if name == "mirroring" else pixels, image.white)


def _half_plane(places: Array, mass: Array, share: float, rng: Rng) -> Array:
    """The cover of a straight-edged screen that comes from a random side and hides ``share`` of ``mass``."""
    depth = (places * cmath.rect(1, rng.uniform(0, 2 * math.pi))).real
    edge = np.quantile(depth, share, weights=mass + 1e-12, method="inverted_cdf")
    return np.asarray(np.clip(edge - depth + 0.5, 0, 1))


def _distractors(size: tuple[int, int], area: float, rng: Rng) -> Array:
    """The cover of a few random quadrilaterals of about this total area, anywhere: they may touch the object."""
    cover = np.zeros(size[::-1])
    for _ in range(_DISTRACTORS):
        angles = (np.arange(4) + rng.uniform(-0.3, 0.3, 4)) * math.pi / 2 + rng.uniform(0, math.pi)
        corners = rng.uniform(0.5, 1.5, 4) * np.exp(1j * angles)
        corners *= math.sqrt(area / _DISTRACTORS / (np.vdot(corners, np.roll(corners, -1)).imag / 2))
        cover = np.maximum(
            cover, fill(corners.view(float).reshape(-1, 2) + rng.uniform(0.1, 0.9, 2) * size, size)
        )
    return cover
