"""Which images a representation is shown, and which it may learn from.

The studies that alter images use one frame: crops of the images' usual size, at most 128×128, or silhouettes
redrawn with a radius of 40 px. A silhouette's background is whichever level holds most of its border. Unlabelled
crops of one scene count as one class, unless there is no other scene. The test split, or half of the scenes, is
tested on, and the rest is learnt from.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import evolve, frozen

from snellen import Array, Context, Image, Skip, Trial, study
from snellen.data import ImageSet
from snellen.data.imaging.resizing import enlarged, resize
from snellen.data.imaging.silhouettes import coverage
from snellen.data.sets.labelled import LabelledImages
from snellen.data.synthetic.generated_classes import SHAPE_RADIUS, SHAPE_SIDE, generated, silhouette
from snellen.kinds.representation import codes

KINDS = ("shapes", "textures", "photographs")
NOISE = (2, 8, 32)  # grey levels of 255
INPUTS_PER_STEP = 6

_LARGEST_SIDE = 128
_MEASURED = 7  # inputs, whose median size is the frame's
DEFAULT_DATA = {
    "shapes": "generated polygons and lobed shapes",
    "textures": "generated textures",
    "photographs": "small views of spots in scikit-image's photographs",
}


def kind_of(context: Context) -> str:
    chosen = context.choice("stimuli", ("auto", *KINDS))
    return context.subject.traits.represents if chosen == "auto" else chosen


class OnStimuli(study.Procedure):
    """A study of the user's images, or else of the default ones for what the algorithm represents."""

    def source(self, context: Context, condition: study.Condition) -> str:
        generated = context.data is None and kind_of(context) != "photographs"
        return "drawn" if generated else study.data_source(context)


def noise_levels(context: Context) -> tuple[float, ...]:
    """The user's, or else the usual ones, of which a quick run takes only the headline's."""
    return context.noise_levels(*context.by_effort(NOISE[1:2], NOISE, NOISE))


def labelled(context: Context) -> LabelledImages:
    """The user's labelled images, or else the default ones."""
    if context.data is None:
        classes, members = context.by_effort((12, 8), (24, 6), (48, 20))
        return _default_images(context, classes, members, "classes")
    if not isinstance(data := study.labelled(context), LabelledImages):
        raise Skip(
            "It needs labelled images: a folder for each class, names such as cat-1.png, or a CSV table."
        )
    return data


def _default_images(
    context: Context, classes: int, members: int, label: str, spare: bool = False
) -> LabelledImages:
    """Through any camera, drawn images become its photographs, to which a study adds noise as to the user's."""
    images = generated(kind_of(context), classes, members, context.seed(label), context.white, spare)
    if not context.settings.camera or kind_of(context) == "photographs":
        return images
    return evolve(images, source=_Photographed(images, context))


@frozen
class _Photographed:
    drawn: LabelledImages
    context: Context

    def read(self, rows: Iterable[int]) -> Iterator[Image]:
        for row in rows:
            rng = np.random.default_rng(self.context.seed(self.drawn.digest, row))
            yield study.photograph(self.context, self.drawn.load(row), None, rng).image


def scenes_of(context: Context, data: LabelledImages, rows: Array) -> list[str]:
    """Each image's independent unit. The default images of one class, or of one photograph, count as one."""
    if context.data is not None:
        return [data.names[first] for first in data.groups[rows]]
    labels = [data.classes[label] for label in data.labels[rows]]
    return [label.rpartition(" ")[0] for label in labels] if kind_of(context) == "photographs" else labels


def halves(context: Context) -> tuple[Array, Array]:
    """Rows to learn from and rows to test on: the data's own split, or every other group of each class."""
    data = labelled(context)
    if data.test is not None:
        return np.flatnonzero(~data.test), np.flatnonzero(data.test)
    units = np.random.default_rng(context.seed("halves")).permutation(np.unique(data.groups))
    tested = np.isin(data.groups, units[np.argsort(data.labels[units], kind="stable")][::2])
    return np.flatnonzero(~tested), np.flatnonzero(tested)


class Input(NamedTuple):
    """One stimulus. Inputs with different labels count as different things. ``read`` gets its image."""

    name: str
    scene: str
    label: str
    read: Callable[[], Image]


class Stimuli:
    """Images of one size for the studies that alter them, and other images to learn from."""

    def __init__(self, context: Context) -> None:
        self.context, self.kind, count = context, kind_of(context), context.by_effort(24, 72, 192)
        self.shape = self.kind == "shapes"
        self._training: list[Input] | None = None
        if context.data is None:
            self.tested = self._generated(count, 1, spare=False)
            self.size = self.tested[0].read().size
            return
        if study.labelled(context) is None and (images := study.given_images(context)):
            self._training, self.tested = self._from_scenes(images, count)
            self._total = sum(map(len, images.scenes.values()))
        else:
            data, (learnt, tested) = labelled(context), halves(context)
            seed, self._total = context.seed("inputs"), len(data)
            self._training = self._rows(data, data.sample(context.by_effort(200, 1000, 4000), seed, learnt))
            self.tested = self._rows(data, data.sample(count, seed, np.setdiff1d(tested, data.leaked())))
        if len({item.label for item in self.tested}) < 2:
            raise Skip(
                "It needs at least two different images besides those that are set aside to learn from."
            )
        self.size = (SHAPE_SIDE, SHAPE_SIDE) if self.shape else _usual_size(self.tested)

    @classmethod
    def of(cls, trial: Trial) -> "Stimuli":
        """Those of a step, whose trial from now on calls the algorithm as :class:`Fit` left it."""
        codes.restore(trial)
        return cls(trial.context)

    def fitting(self, done: study.Done) -> codes.Steps:
        """The step that must come before all others, unless it is done or the algorithm learns nothing."""
        return codes.waiting(done, [Fit("", self.context.seed("fit"))] if codes.learns(self.context) else [])

    def preparing(self, done: study.Done) -> codes.Steps:
        """As :meth:`fitting`, and then the step that :meth:`plain_codes` reads."""
        plain = Plain("", codes.seed(self.context), codes.model(self.context))
        return self.fitting(done) or codes.waiting(done, [plain])

    @property
    def needs(self) -> tuple[str, ...]:
        """What a step needs in order to call :meth:`plain_codes`."""
        return (*codes.model(self.context), codes.key(self.context, "plain"))

    @property
    def shared(self) -> list[int]:
        """The inputs that several studies show as they are."""
        return self.varied(self.context.by_effort(12, 24, 96))

    def plain_codes(self, trial: Trial, inputs: Sequence[int]) -> codes.Codes:
        """The codes of these inputs as they are. Those that are ``shared`` are encoded once in a run."""
        known = dict(zip(self.shared, trial.artefact(self.needs[-1]), strict=True))
        new = [index for index in inputs if index not in known]
        known.update(zip(new, codes.encode(trial, [self.show(index) for index in new]), strict=True))
        return [known[index] for index in inputs]

    def summary(self, done: study.Done, inputs: Sequence[int], method: str, **rest: Any) -> study.Summary:
        """An empty answer, which says what these inputs were and what the algorithm learnt from."""
        (width, height), subsample = self.size, ""
        if self.context.data is None:
            notes = [f"The inputs are {len(inputs)} {DEFAULT_DATA[self.kind]}, {width} pixels a side."]
            notes += study.describe_camera(self.context) * (self.kind != "photographs")
        else:
            how = "silhouettes, centred and redrawn at" if self.shape else "crops of"
            subsample = (
                f"It used a seeded subsample: {len(inputs)} {how} {width}×{height} pixels, from "
                f"{len({self.tested[index].name for index in inputs})} of {self._total:,} images."
            )
            notes = [subsample]
        if len(set(self.scenes(inputs))) == 1:
            notes.append("There is only one scene, so these figures have no interval and hold for it alone.")
        notes += [f"It learnt from {count} other images." for count in done.seen(Fit)]
        if (least := self.context.subject.traits.smallest_image) > min(self.size):
            notes.append(f"The images were enlarged to the {least} pixels that it needs.")
        return study.Summary(method=method, notes=notes, subsample=subsample, **rest)

    @property
    def training(self) -> list[Input]:
        if self._training is None:
            self._training = self._generated(self.context.by_effort(48, 144, 480), 2, spare=True)
        return self._training

    def _generated(self, classes: int, members: int, spare: bool) -> list[Input]:
        data = _default_images(self.context, classes, members, "inputs", spare)
        return self._rows(data, np.arange(len(data)))

    def _rows(self, data: LabelledImages, rows: Array) -> list[Input]:
        read = functools.partial(data.load, colour=True)
        return [
            Input(data.names[row], scene, data.classes[data.labels[row]], functools.partial(read, row))
            for row, scene in zip(rows.tolist(), scenes_of(self.context, data, rows), strict=True)
        ]

    def _from_scenes(self, images: ImageSet, count: int) -> tuple[list[Input], list[Input]]:
        crop = (2**31, 2**31) if self.shape else (_LARGEST_SIDE, _LARGEST_SIDE)
        # Crops of one scene may overlap, so they count as different things only if there is nothing else.
        inputs = [
            Input(
                name,
                scene,
                scene if len(images.scenes) > 1 else f"{name} {box}",
                functools.partial(images.load, name, box, colour=True),
            )
            for scene, name, box in dict.fromkeys(
                images.views(2 * count, 2 * count, self.context.seed("inputs"), crop)
            )
        ]
        scenes = list(dict.fromkeys(item.scene for item in inputs))
        if len(scenes) >= 4:
            tested = set(scenes[::2])
            return [i for i in inputs if i.scene not in tested], [i for i in inputs if i.scene in tested]
        if codes.learns(self.context):
            raise Skip(
                "It learns from images, so it needs at least 4 scenes: some to learn from, some to test on."
            )
        return [], inputs[:: 2 if len(inputs) > count else 1]

    def show(self, item: Input | int) -> Image:
        """An input in its frame. A number stands for one of those that are tested."""
        image = (item if isinstance(item, Input) else self.tested[item]).read()
        if self.context.data is None:
            return image
        return _redrawn(image) if self.shape else _middle(image, self.size)

    def varied(self, count: int | None = None) -> list[int]:
        """At most ``count`` of the tested inputs, of which any first few span as many scenes and classes as they can."""
        seen: Counter[tuple[str, str]] = Counter()
        repeats = []
        for item in self.tested:
            keys = ("scene", item.scene), ("label", item.label)
            repeats.append([seen[key] for key in keys])
            seen.update(keys)
        return sorted(range(len(repeats)), key=repeats.__getitem__)[:count]

    def further(self) -> list[int]:
        """The inputs that also meet the conditions on which no headline figure rests: all, if any was asked for."""
        few = self.context.settings.effort == "quick" and not self.context.settings.perturbations
        return self.varied(INPUTS_PER_STEP if few else None)

    def scenes(self, inputs: Iterable[int]) -> list[str]:
        return [self.tested[index].scene for index in inputs]


@frozen
class Fit(study.Step[int]):
    """Fits the algorithm, once for all the studies that use :class:`Stimuli`."""

    shared = True

    def run(self, trial: Trial) -> int:
        stimuli = Stimuli(trial.context)
        return codes.fit(trial, [stimuli.show(item) for item in stimuli.training], "fit")


@frozen
class Plain(study.Step[None]):
    """Keeps the codes of the ``shared`` inputs."""

    needs: tuple[str, ...]
    shared = True

    def run(self, trial: Trial) -> None:
        stimuli = Stimuli.of(trial)
        trial.keep(stimuli.needs[-1], codes.encode(trial, [stimuli.show(index) for index in stimuli.shared]))


def _usual_size(inputs: Sequence[Input]) -> tuple[int, int]:
    sizes = [item.read().size for item in inputs[:: math.ceil(len(inputs) / _MEASURED)]]
    width, height = np.minimum(np.median(sizes, axis=0), _LARGEST_SIDE)
    return int(width), int(height)


def _middle(image: Image, size: tuple[int, int]) -> Image:
    image = enlarged(image, size)
    return image.crop((image.size[0] - size[0]) // 2, (image.size[1] - size[1]) // 2, *size)


def _redrawn(image: Image) -> Image:
    """A silhouette of any size and polarity, as the generated ones are: light, central, with room around it."""
    cover = np.clip(coverage(image.grey().pixels), 0, 1)
    canvas = np.zeros((SHAPE_SIDE, SHAPE_SIDE))
    y, x = np.nonzero(cover > 0.5)
    if len(x):
        box = cover[max(0, y.min() - 1) : y.max() + 2, max(0, x.min() - 1) : x.max() + 2]
        zoom = SHAPE_RADIUS / (np.hypot(x - (x.min() + x.max()) / 2, y - (y.min() + y.max()) / 2).max() + 1)
        height, width = (max(1, round(side * zoom)) for side in box.shape)
        top, left = (SHAPE_SIDE - height) // 2, (SHAPE_SIDE - width) // 2
        canvas[top : top + height, left : left + width] = resize(box, (width, height))
    return silhouette(canvas, image.white)
