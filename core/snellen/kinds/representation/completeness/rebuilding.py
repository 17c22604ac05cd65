"""Getting pictures back from codes: by the algorithm's own decoder, or by one learnt for it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Array, ContractError, Image, Traits, Trial, TrialFailed, data, study
from snellen.kinds.representation import codes
from snellen.kinds.representation.completeness import resemblance
from snellen.kinds.representation.exhibits import side_by_side
from snellen.kinds.representation.stimuli import Stimuli

_MOST_COLUMNS = 2**15  # of a code that the learnt decoder sees; using fewer still gives a bound


class Rebuilt(NamedTuple):
    scores: Array  # (inputs, 3) the ``wrong``, ``total`` and ``mass`` of each Resemblance
    pixels: Array  # the first input beside its reconstruction, at 8 bits
    size: int  # a round trip's components, 0 if the code is no vector; or the examples that a decoder learnt from


@frozen
class RoundTrip(study.Step[Rebuilt]):
    """Encodes and decodes some inputs: under noise, with fewer ``terms``, or from a ``share`` of the code."""

    needs: tuple[str, ...]
    inputs: tuple[int, ...]
    noise: float = 0.0
    terms: int | None = None
    share: float | None = None

    @property
    def headline(self) -> bool:
        return not (self.noise or self.terms or self.share)

    def run(self, trial: Trial) -> Rebuilt:
        context, stimuli, traits = trial.context, Stimuli.of(trial), trial.context.subject.traits
        if traits.terms and self.terms:
            trial.use(**{traits.terms: self.terms})
            if codes.learns(context):
                codes.fit(trial, [stimuli.show(item) for item in stimuli.training])
        clean = [stimuli.show(index) for index in self.inputs]
        rngs = (np.random.default_rng(context.seed("completeness", index)) for index in self.inputs)
        shown = [data.add_noise(image, self.noise, rng) for image, rng in zip(clean, rngs, strict=True)]
        found = (
            codes.encode(trial, shown)
            if self.noise or self.terms
            else stimuli.plain_codes(trial, self.inputs)
        )
        kept = codes.present(found)
        matrix = codes.vectors([found[index] for index in kept])
        if self.share and matrix is not None:
            matrix[:, max(1, round(self.share * matrix.shape[1])) :] = 0
            for index, row in zip(kept, matrix, strict=True):
                found[index] = row.reshape(np.shape(found[index]))
        # A shape is its outline, which noise does not change. An image is its pixels, noise and all.
        truths = clean if stimuli.shape else shown
        rebuilt = [
            _as_pixels(traits, own, image) for own, image in zip(_decoded(trial, found), shown, strict=True)
        ]
        scored = _scored(stimuli, truths, rebuilt, traits.rebuilds == "outline", shown[0])
        return Rebuilt(*scored, 0 if matrix is None else matrix.shape[1])


def _decoded(trial: Trial, found: codes.Codes) -> list[Any]:
    """None where a code is missing. If the call fails, each is tried alone, so that only those at fault are lost."""
    kept = codes.present(found)
    try:
        pictures = trial.call("decode", codes.packed([found[index] for index in kept])) if kept else []
    except TrialFailed:
        pictures = [None] if len(kept) == 1 else [_decoded(trial, [found[index]])[0] for index in kept]
    return list(map(dict(zip(kept, pictures, strict=True)).get, range(len(found))))


def _as_pixels(traits: Traits, picture: Any, image: Image) -> Array | None:
    """The picture from 0 to 1."""
    if picture is None:
        return None
    matrix = codes.vectors([picture])
    shape = tuple(np.shape(picture))
    if len(shape) == 1 and shape[0] == (shown := image.convert(traits)).size:
        shape = shown.shape
    if matrix is None or len(shape) < 2 or shape[2:] not in ((), (1,), (3,)):
        raise ContractError(f"decode() must give images, (H, W) or (H, W, 3), not arrays of shape {shape}.")
    pixels = matrix.reshape(shape if shape[2:] == (3,) else shape[:2])
    return np.asarray(pixels / (255.0 if traits.pixels == "uint8" else 1.0))


def _scored(
    stimuli: Stimuli, truths: Sequence[Image], rebuilt: Sequence[Array | None], outline: bool, first: Image
) -> tuple[Array, Array]:
    """Each input's resemblance, and the ``first`` as it was shown beside its reconstruction."""
    claims, found = codes.claims(stimuli.context).values(), []
    for truth, picture in zip(truths, rebuilt, strict=True):
        colour = picture is not None and picture.ndim == 3
        if stimuli.shape:
            grey = picture.mean(axis=2) if picture is not None and colour else picture
            found.append(resemblance.of_shapes(truth.convert(Traits()), grey, claims, outline))
        else:
            found.append(resemblance.of_images(truth.convert(Traits(colour=colour)), picture, claims))
    aligned = found[0].aligned
    pair = side_by_side(255 * first.convert(Traits(colour=aligned.ndim == 3)), 255 * aligned, 255)
    return np.array([one[:3] for one in found]), pair.pixels


@frozen
class LearntDecoder(study.Step[Rebuilt]):
    """Decodes held-out inputs by ridge regression on grey pixels; shapes, and codes that are no vectors, by recall."""

    needs: tuple[str, ...]
    inputs: tuple[int, ...]
    headline = False

    def run(self, trial: Trial) -> Rebuilt:
        stimuli, rng = Stimuli.of(trial), np.random.default_rng(trial.context.seed("decoder", "decoder"))
        examples, inputs = ([stimuli.show(item) for item in own] for own in (stimuli.training, self.inputs))
        if not stimuli.shape:
            wanted = trial.context.by_effort(600, 600, 1500)
            examples += [_shifted(examples[i % len(examples)], rng) for i in range(wanted - len(examples))]
        known = [code for batch in codes.chunks(examples, 64) for code in codes.encode(trial, list(batch))]
        found = stimuli.plain_codes(trial, self.inputs)
        kept, asked, guesses = codes.present(known), codes.present(found), np.empty(0)
        if len(kept) > 1 and asked:
            pixels = np.array([examples[index].convert(Traits()) for index in kept])
            sources, queries = [known[index] for index in kept], [found[index] for index in asked]
            if not stimuli.shape and (matrix := codes.vectors(sources + queries)) is not None:
                guesses = regressed(matrix[:, :: -(-matrix.shape[1] // _MOST_COLUMNS)].astype(float), pixels)
            else:
                apart = np.nan_to_num(codes.distances(trial, queries, sources), nan=np.inf)
                if stimuli.shape and trial.context.data is not None:  # recalling its class rebuilds nothing
                    labels = np.array([[stimuli.tested[self.inputs[index]].label] for index in asked])
                    apart[labels == [stimuli.training[index].label for index in kept]] = np.inf
                guesses = pixels[apart.argmin(axis=1)]
        rebuilt: list[Any] = list(map(dict(zip(asked, guesses, strict=False)).get, range(len(inputs))))
        return Rebuilt(*_scored(stimuli, inputs, rebuilt, False, inputs[0]), len(kept))


def _shifted(image: Image, rng: np.random.Generator) -> Image:
    """One more example: the image flipped at random and rolled round."""
    flipped = image.pixels[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
    return Image(np.roll(flipped, rng.integers(0, flipped.shape[:2]), axis=(0, 1)), image.white)


def regressed(matrix: Array, pixels: Array) -> Array:
    """The pictures for the rows of ``matrix`` beyond those whose ``pixels`` are known.

    The penalty is that with the least leave-one-out error, as in scikit-learn's ``RidgeCV``. There are far more
    pixels than examples, so working with products of examples alone takes a fraction of its time.
    """
    count, mean = len(pixels), pixels.mean(axis=0, dtype=float)
    matrix, targets = matrix - matrix[:count].mean(axis=0), (pixels - mean).reshape(count, -1)
    products = matrix[:count] @ matrix[:count].T
    values, axes = np.linalg.eigh(products)
    energy = axes.T @ (targets @ targets.T) @ axes

    def left_out_error(penalty: float) -> float:
        missed = axes * (penalty / (values + penalty))
        unexplained = np.sum(missed * axes, axis=1) - 1 / count  # 1 less each example's leverage
        return float(np.sum(np.sum(missed @ energy * missed, axis=1) / unexplained**2))

    penalty = min(max(np.trace(products) / count, 1e-12) * 10.0 ** np.arange(-4, 3, 2), key=left_out_error)
    weights = (matrix[count:] @ matrix[:count].T @ axes / (values + penalty)) @ axes.T
    return np.asarray(mean + (weights @ targets).reshape(-1, *mean.shape))
