"""The mistakes in what an algorithm takes: the range of its values, its channels and the sizes of its images."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from snellen import Array
from snellen.contracts.padding import call_padded
from snellen.study.diagnosis.broken import Broken
from snellen.study.diagnosis.equality import difference
from snellen.study.diagnosis.suspicions import Remedy, Suspicion

if TYPE_CHECKING:
    from snellen.study.diagnosis.exerciser import Exerciser

_SUFFICIENT_GAIN = 4  # enough to pass a cautious threshold meant for 0–1, and not one meant for 0–255
# The usual means and deviations, for grey images and for colour: −1 to 1, and MNIST's or ImageNet's.
_NORMALISATIONS: dict[bool, list[Any]] = {
    False: [(0.5, 0.5), (0.1307, 0.3081)],
    True: [(0.5, 0.5), ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])],
}
_MULTIPLES = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 24, 28, 32, 64)


def _in_doubt(given: Exerciser) -> bool:
    return given.takes_images and given.in_doubt


def _symptom(given: Exerciser, shown: str) -> str:
    if isinstance(failure := given.failure, Broken):
        return f"Given {shown}, {failure}."
    return f"Given {shown} it {'does badly' if given.works() else 'finds next to nothing'}."


def _colour(given: Exerciser) -> Iterator[Remedy[Exerciser]]:
    if _in_doubt(given) and not given.traits.colour:
        advice = f"{_symptom(given, 'grey images')} It wants (H, W, 3): traits = snellen.Traits(colour=True)."
        yield Remedy(advice, given.changed(colour=True))


def _range(given: Exerciser) -> Iterator[Remedy[Exerciser]]:
    if not _in_doubt(given):
        return
    if given.traits.pixels == "uint8":
        seen = _symptom(given, "uint8 from 0 to 255")
        advice = f'{seen} It expects floats from 0 to 1: take pixels="uint8" out of its traits.'
        yield Remedy(advice, given.changed(pixels="float"))
    elif given.failure or not _only_cautious(given):
        seen = f"{_symptom(given, 'floats from 0 to 1')} It expects 0–255:"
        louder = given.changed(recode=lambda image: image * 255)
        # Where floats of that range do not help, all that bytes add is the rounding or overflow of integers.
        if given.failure or louder.marks.mean() > given.marks.mean():
            yield Remedy(f'{seen} traits = snellen.Traits(pixels="uint8").', given.changed(pixels="uint8"))
        yield Remedy(f"{seen} image = image * 255.", louder)


def _centred(given: Exerciser) -> Iterator[Remedy[Exerciser]]:
    """The ranges that networks are trained on. Any range gives some answer, so only truth can choose among them."""
    if not (_against_truth(given) and given.traits.pixels == "float"):
        return
    for mean, spread in _NORMALISATIONS[bool(given.traits.colour)]:
        advice = f"It expects normalised images, and is given 0–1: image = (image - {mean}) / {spread}."
        centre = functools.partial(_standardised, mean=np.float32(mean), spread=np.float32(spread))
        yield Remedy(advice, given.changed(recode=centre))


def _standardised(image: Array, mean: Any, spread: Any) -> Array:
    return np.asarray((image - mean) / spread)


def _against_truth(given: Exerciser) -> bool:
    """Whether it answers, and is marked against a truth that it often misses."""
    return _in_doubt(given) and len(given.marks) > 1


def _inverted(given: Exerciser) -> Iterator[Remedy[Exerciser]]:
    if _against_truth(given):
        white = 1 if given.traits.pixels == "float" else 255
        advice = f"It expects light and dark the other way round: image = {white} - image."
        yield Remedy(advice, given.changed(recode=lambda image: white - image))


def _transposed(given: Exerciser) -> Iterator[Remedy[Exerciser]]:
    if _against_truth(given):
        advice = "It expects rows and columns the other way round: image = image.swapaxes(0, 1)."
        yield Remedy(advice, given.changed(recode=lambda image: image.swapaxes(0, 1).copy()))


def _only_cautious(given: Exerciser) -> bool:
    """Whether a little more contrast is all that it needs, and it reads fractions of a level."""
    if given.works():
        return False
    louder = given.changed(recode=lambda image: image * _SUFFICIENT_GAIN)
    try:
        return louder.works() and bool(
            difference(louder.response(), louder.changed(recode=np.floor).response())
        )
    except Broken:  # it refuses values above 1, so it knows its range
        return True


def _channels(given: Exerciser) -> Iterator[Remedy[Exerciser]]:
    if _in_doubt(given) and given.traits.colour and not given.failure:
        advice = "It expects BGR, as OpenCV reads, and is given RGB: image = image[..., ::-1].copy()."
        yield Remedy(advice, given.changed(recode=lambda image: image[..., ::-1].copy()))


def _multiple(given: Exerciser) -> Iterator[Remedy[Exerciser]]:
    if not (_in_doubt(given) and given.failure):
        return
    for multiple in _MULTIPLES:
        # Neighbouring numbers share no factor, so nothing larger divides both sides.
        cells = -(-given.ordinary.height // multiple)
        fitting = attrs.evolve(given.ordinary, height=cells * multiple, width=(cells + 1) * multiple)
        if given.learns or not isinstance(given.outcome(fitting), Broken):
            advice = (
                f"Its images' sides must be multiples of {multiple}: otherwise {given.failure}. Snellen pads "
                f"them for it, given traits = snellen.Traits(size_multiple={multiple})."
            )
            padded = _padded(given, multiple)
            with contextlib.suppress(Broken):
                padded.response()
                yield Remedy(advice, padded)
                return


def _padded(given: Exerciser, multiple: int) -> Exerciser:
    return given.changed(
        around=lambda method, call, *arguments: call_padded(
            given.kind.method(method), call, multiple, *arguments
        )
    )


_RANGE = Suspicion("wrong-range", "It expects another range of pixel values. Convert them.", _range)
INPUT_SUSPICIONS = (
    Suspicion("needs-colour", "It wants colour, and is given grey. Declare that in its traits.", _colour),
    Suspicion("image-inverted", "It expects light and dark exchanged. Invert the image.", _inverted),
    attrs.evolve(_RANGE, remedies=_centred),
    _RANGE,
    Suspicion("channels-reversed", "It expects BGR, and is given RGB. Reverse the channels.", _channels),
    Suspicion("image-transposed", "It expects rows and columns exchanged. Transpose the image.", _transposed),
    Suspicion("size-multiple", "It takes only some sizes of image. Declare size_multiple.", _multiple),
)
