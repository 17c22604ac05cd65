"""The pairs that the matcher studies show, in groups. A step covers one scene of one group."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any, TypeVar

import numpy as np
from attrs import frozen

from snellen import Context, Image, Skip, Trial, UsageError, data, study
from snellen.data import pair_sets
from snellen.data.pair_sets import StereoPair
from snellen.data.sets.image_pairs import ImagePair
from snellen.data.synthetic import layered_scenes
from snellen.kinds.matcher import presets, subjects
from snellen.study.real_sequences import NO_PAIRS

GROUPS = REAL, STEREO, PLANES, WARPS = "real", "synthetic stereo", "synthetic planes", "warped photographs"

_WARP_STRENGTHS = (0.03, 0.1, 0.2, 0.3)

Seen = TypeVar("Seen")
Shown = TypeVar("Shown", bound="Showing[Any]")


@frozen
class Showing(study.Step[Seen]):
    """A step that shows the scene with this ``number`` in its group, at the first noise level or at ``noise``."""

    group: str
    number: int
    view: data.View | None = None
    noise: float | None = None


def groups_for(context: Context) -> list[str]:
    """The user's pairs if there are any; else warps of the user's images; else what is built in."""
    if (preset := presets.chosen(context, posed=False)) and (
        context.data is None or not _real_pairs(context)
    ):
        raise UsageError(
            f"The preset {preset.title} needs --data with pairs of images and their homographies."
        )
    if context.settings.real_only:
        if context.data is None or not _real_pairs(context):
            raise Skip(NO_PAIRS)
        return [REAL]
    warps = [] if context.subject.traits.rectified else [WARPS]
    if context.data is None:
        return [REAL, STEREO, *warps]
    return [REAL] if _real_pairs(context) else warps or [STEREO]


def source(context: Context, groups: Iterable[object]) -> str:
    """That of a figure from these groups. One that pools any drawn scene with real ones counts as drawn."""
    return study.data_source(context) if {STEREO, PLANES}.isdisjoint(groups) else "drawn"


def leads(context: Context, group: str) -> bool:
    """Whether a group gives headline figures. The built-in real pair is one scene, and so has no interval."""
    return group != REAL or context.data is not None


def condition(context: Context, group: str) -> study.Condition:
    return {"pairs": group} if group == REAL else {"pairs": group, "noise": _first_noise(context, group)}


def _first_noise(context: Context, group: str) -> float:
    return (study.drawn_noise(context, 2) if group in (STEREO, PLANES) else context.noise_levels(2))[0]


def views(context: Context) -> list[data.View]:
    least, most = context.by_effort((4, 4), (12, 12), (48, 96))
    side = context.subject.traits.smallest_image
    crop = (max(layered_scenes.SIZE[0], side), max(layered_scenes.SIZE[1], side))
    chosen = study.images(context).views(least, most, context.seed("matched views"), crop)
    return [view for view in chosen if min(view.box[2:]) >= side]


def steps(context: Context, group: str, kind: Callable[..., Shown]) -> list[Shown]:
    """A step for each scene of a group, in a fair order."""

    def step(number: int, scene: str, view: data.View | None = None) -> Shown:
        return kind(scene, context.seed(group, number, scene), group, number, view)

    if group == WARPS:
        study.sweeps(context)  # which checks the user's levels
        return [step(n, view.scene, view) for n, view in study.in_fair_order(context, views(context))]
    if group == REAL:
        numbered = [step(number, scene) for number, scene in enumerate(_real_scenes(context))]
        return sorted(numbered, key=lambda own: context.seed("order", own.scene))
    count = context.by_effort(4, 12, 96) if fits_synthetic(context) else 0
    return [step(number, f"{group} {number + 1}") for number in range(count)]


def interleaved(context: Context, groups: Iterable[Sequence[Showing[Any]]]) -> list[Showing[Any]]:
    """The groups' steps in one order, of which any beginning holds each group in proportion."""
    places = [(index / len(group), step) for group in groups for index, step in enumerate(group)]
    if not places:
        side = context.subject.traits.smallest_image
        raise Skip(f"It needs {side} pixels a side, and the images are smaller.")
    return [step for _, step in sorted(places, key=lambda place: place[0])]


def in_order(finished: Iterable[tuple[Shown, Seen]]) -> list[tuple[Shown, Seen]]:
    """By group and number, so that no figure depends on the order in which the steps were taken."""
    return sorted(finished, key=lambda entry: (GROUPS.index(entry[0].group), entry[0].number))


def fits_synthetic(context: Context) -> bool:
    return context.subject.traits.smallest_image <= min(layered_scenes.SIZE)


def pairs(trial: Trial, step: Showing[Any]) -> Iterator[tuple[str, ImagePair]]:
    """Each pair of a step's scene, with its label."""
    context = trial.context
    rng, gain = np.random.default_rng(step.seed), context.settings.gain
    sigma = _first_noise(context, step.group) if step.noise is None else step.noise
    if step.group == REAL:
        colour, preset = context.subject.traits.colour, presets.chosen(context, posed=False)
        for pair in (pair for pair in _real_pairs(context) if pair.sequence == step.scene):
            if preset and isinstance(pair, data.Pair):
                yield (
                    pair.label,
                    pair_sets.load_resized(_real_set(context), pair, preset.sized, colour=colour),
                )
            else:
                yield pair.label, pair_sets.load_pair(_real_set(context), pair, colour=colour)
    elif step.view:
        image = study.load(context, step.view)
        for strength in (
            _WARP_STRENGTHS[step.number % 2 :: 2] if subjects.sparing(context) else _WARP_STRENGTHS
        ):
            homography = layered_scenes.random_homography(rng, image.size, strength)
            warped = data.add_noise(data.warp(image, homography), sigma, rng, gain)
            yield f"warp {strength:g}", ImagePair.planar(image, warped, homography)
    else:
        draw = layered_scenes.stereo_scene if step.group == STEREO else layered_scenes.planar_scene
        key = f"{step.group} {step.seed} {sigma}"
        yield "1-2", trial.once(key, lambda: draw(rng, **through_camera(context, sigma, rng)))


def through_camera(context: Context, noise: float, rng: np.random.Generator) -> dict[str, Any]:
    """The keywords by which a layered scene is drawn as the run's camera would record it."""

    def record(view: Image) -> Image:
        return study.photograph(context, view, noise, rng, blurred=True).image

    return {"white": context.white, "blur": study.lens_blur(context, 0), "record": record}


def describe(context: Context, groups: Sequence[str]) -> list[str]:
    """Sentences that say what each group is, and how it falls short of the whole data."""
    notes = []
    if REAL in groups:
        images, scenes = _real_set(context), _real_scenes(context)
        used = [pair for pair in _real_pairs(context) if pair.sequence in scenes]
        if context.data is None:
            notes.append("The real pair is Middlebury's Motorcycle, as bundled with scikit-image.")
        if len(scenes) < (total := len({pair.sequence for pair in _real_pairs(context)})):
            notes.append(
                f"A seeded sample of {len(scenes)} of the {total} scenes was used; --effort thorough uses all."
            )
        if len(scenes) == 1:
            notes.append("The real pairs all show one scene, so a figure from them alone has no interval.")
        if preset := presets.chosen(context, posed=False):
            notes += preset.notes(len(used))
        elif any(
            pair_sets.windows(images, p) != (images.regions[p.first], images.regions[p.second]) for p in used
        ):
            notes.append("Large real pairs were cropped to corresponding windows of 3 megapixels.")
        if any(isinstance(pair, StereoPair) for pair in used):
            notes.append(
                "In a real stereo pair, a match at an occluded pixel or one without truth is not judged."
            )
    if STEREO in groups:
        notes.append(
            "A synthetic stereo scene has slanted objects before a wall, one with a repeated texture. Its truth is "
            "exact, and a match of an occluded point is wrong."
        )
    if not {STEREO, PLANES}.isdisjoint(groups):
        notes += study.describe_camera(context)
    elif context.settings.camera:
        notes.append("No scene was drawn, so the camera that was given plays no part.")
    if WARPS in groups:
        notes += [
            "A warped photograph is turned, zoomed and tilted at random, from slightly to by about 30%."
        ]
        notes += study.images(context).describe(views(context), "warped images")
    return notes


def _real_set(context: Context) -> data.ImageSet:
    return pair_sets.bundled_stereo(context.white) if context.data is None else study.images(context)


def _real_pairs(context: Context) -> list[data.Pair | StereoPair]:
    images, traits = _real_set(context), context.subject.traits
    preset = presets.chosen(context, posed=False)
    return [
        pair
        for pair in pair_sets.pairs_of(images)
        if (isinstance(pair, StereoPair) or not traits.rectified)
        and not (
            preset and (isinstance(pair, StereoPair) or PurePosixPath(pair.sequence).name in preset.left_out)
        )
        and min(images.regions[pair.first][2:] + images.regions[pair.second][2:]) >= traits.smallest_image
    ]


def _real_scenes(context: Context) -> list[str]:
    scenes = list(dict.fromkeys(pair.sequence for pair in _real_pairs(context)))
    most = None if presets.chosen(context, posed=False) else context.by_effort(8, 32, None)
    chosen = set(sorted(scenes, key=lambda scene: context.seed("real scenes", scene))[:most])
    return [scene for scene in scenes if scene in chosen]
