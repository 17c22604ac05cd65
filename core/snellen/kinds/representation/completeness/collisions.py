"""Searching for clearly different inputs that have the same code, with the algorithm as a black box.

Twins differ by at least 30% (shapes) or 50% (images), and their codes are nearer than noise of 2 grey levels moves
them, a limit kept between 1% and 10% of the usual distance. Two images must also differ by a fifth of the usual
difference between inputs, so that a nearly blank one proves nothing. Images have their phases scrambled, or are
shuffled, negated or flipped. Two outlines are bent by Levenberg–Marquardt until their codes agree.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np
from attrs import frozen
from scipy import fft, spatial

from snellen import Array, Image, Trial, TrialFailed, data, study
from snellen.data.synthetic.generated_classes import SHAPE_SIDE, draw_radial
from snellen.kinds.representation import codes
from snellen.kinds.representation.completeness import resemblance
from snellen.kinds.representation.exhibits import side_by_side
from snellen.kinds.representation.stimuli import Stimuli

Rng = np.random.Generator

# Codes are the same if they are nearer than noise of 2 grey levels moves them. That limit is kept between
# these shares of the distance between different inputs.
FAINT_NOISE, LEAST, MOST = 2, 0.01, 0.1
CLEARLY = {True: 0.3, False: 0.5}  # the error from which shapes, and images, are clearly different
REFERENCES = 12  # inputs, which show the usual distance

# A nearly blank image differs from any twin by much of its own contrast, even where a lossless code barely
# moves. So a twin must also differ by this share of the usual difference between the inputs' pixels.
_VISIBLE = 2 * MOST
_TILE = 8
_HARMONICS, _ITERATIONS, _RADIUS = 24, 20, 28.0
_NUDGE = 0.005  # of a logarithm of radius: about a seventh of a pixel
_DAMPINGS = 10.0 ** np.arange(-5, 0.1, 0.5)


class Twin(NamedTuple):
    how: str  # it was made
    distance: float  # between the codes, over the usual one
    difference: float  # between the inputs, as a reconstruction error
    pixels: Array  # the two side by side


@frozen
class Search(study.Step[Twin | None]):
    """Tries to make a twin for one input, and gives the first that it finds."""

    needs: tuple[str, ...]
    number: int
    headline = False

    def run(self, trial: Trial) -> Twin | None:
        context, stimuli = trial.context, Stimuli.of(trial)
        rng = np.random.default_rng(context.seed("twins", f"twin-{self.number}"))
        spaced = [stimuli.tested[index] for index in stimuli.varied(REFERENCES)]
        shown, labels = [stimuli.show(item) for item in spaced], [item.label for item in spaced]
        shown = shown if context.subject.traits.colour else [image.grey() for image in shown]
        references = stimuli.plain_codes(trial, stimuli.varied(REFERENCES))
        if np.isnan(usual := codes.typical(codes.distances(trial, references, references), labels)).all():
            raise TrialFailed
        typical, clearly = float(np.nanmean(usual)), CLEARLY[stimuli.shape]

        if stimuli.shape:
            image, candidates = _shape_candidates(trial, rng, LEAST * typical / 2)
        else:
            image = shown[self.number % len(spaced)]
            candidates = _image_candidates(image, rng)
            clearly = max(
                clearly, _VISIBLE * _usual_difference(shown, labels) / max(image.pixels.std(), 1e-9)
            )
        exposures = [
            data.add_noise(image, context.counts(FAINT_NOISE), rng) for _ in range(context.by_effort(2, 4, 4))
        ]
        own, *others = codes.encode(trial, [image, *exposures, *candidates.values()])
        by_noise, apart = np.split(codes.distances(trial, [own], others)[0], [len(exposures)])
        limit = np.clip(np.nan_to_num(by_noise).mean(), LEAST * typical, MOST * typical)
        for (how, twin), distance in zip(candidates.items(), apart, strict=True):
            if distance <= limit and (error := _difference(stimuli, image, twin)) >= clearly:
                pair = side_by_side(image.pixels, twin.pixels, image.white)
                return Twin(how, distance / typical if typical else 0.0, error, pair.pixels)
        return None


def _usual_difference(images: list[Image], labels: list[str]) -> float:
    """The mean RMS difference between the grey pixels of images that have different labels."""
    rows = np.array([image.grey().pixels.ravel() for image in images], float)
    return float(codes.typical(spatial.distance.cdist(rows, rows), labels).mean()) / math.sqrt(rows.shape[1])


def _difference(stimuli: Stimuli, image: Image, twin: Image) -> float:
    compare = resemblance.of_shapes if stimuli.shape else resemblance.of_images
    claims = codes.claims(stimuli.context).values()
    return compare(image.pixels / image.white, twin.pixels / twin.white, claims).error(stimuli.shape)


def _image_candidates(image: Image, rng: Rng) -> dict[str, Image]:
    """Images that keep some statistic of ``image`` and little else, the most telling first."""
    pixels = np.atleast_3d(image.pixels).astype(float)
    height, width, channels = pixels.shape
    mean = pixels.mean(axis=(0, 1))
    phases = np.exp(1j * np.angle(fft.rfft2(rng.normal(size=(height, width)))))[..., None]
    scrambled = fft.irfft2(fft.rfft2(pixels - mean, axes=(0, 1)) * phases, (height, width), axes=(0, 1))
    tiled, (down, across) = pixels.copy(), (height // _TILE, width // _TILE)
    tiles = (
        tiled[: down * _TILE, : across * _TILE].reshape(down, _TILE, across, _TILE, channels).swapaxes(1, 2)
    )
    tiles[...] = rng.permutation(tiles.reshape(-1, _TILE, _TILE, channels)).reshape(tiles.shape)
    stripes = (-1.0) ** np.indices((height, width, 1)).sum(axis=0)
    made = {
        "scrambling its phases": mean + scrambled,
        "shuffling its pixels": rng.permutation(pixels.reshape(-1, channels)),
        "shuffling tiles of it": tiled,
        "taking its negative": 2 * mean - pixels,
        "adding a fine chequer": pixels + 0.6 * pixels.std() * stripes,
        "turning it upside down": pixels[::-1, ::-1],
        "mirroring it": pixels[:, ::-1],
        "shifting it round": np.roll(pixels, (height // 2, width // 2), axis=(0, 1)),
    }
    return {
        how: Image.quantised(values.reshape(image.pixels.shape), image.white) for how, values in made.items()
    }


def _shape_candidates(trial: Trial, rng: Rng, enough: float) -> tuple[Image, dict[str, Image]]:
    """Two shapes with the same lobes in different places, bent until their codes agree; and plain variants."""
    angles = np.arange(360) * math.pi / 180
    k = np.arange(1, _HARMONICS + 1)[:, None]
    # The logarithm of the radius, as a series in which fine detail costs more.
    basis = np.vstack([np.ones(len(angles)), np.cos(k * angles) / k**0.5, np.sin(k * angles) / k**0.5])
    sizes = rng.uniform(0.15, 0.3, _HARMONICS) * ((k >= 2) & (k <= 6)).ravel()

    def lobes() -> Array:
        phases = rng.uniform(0, 2 * math.pi, _HARMONICS)
        return np.concatenate([[0], sizes * np.cos(phases), sizes * np.sin(phases)])

    def draw(weights: Array) -> Image:
        radii = _RADIUS * np.exp(np.clip(weights @ basis, -2, math.log(0.48 * SHAPE_SIDE / _RADIUS)))
        return draw_radial(angles, radii, trial.context.white)

    def vectors(many: Array) -> Array | None:
        found = codes.encode(trial, [draw(weights) for weights in many])
        matrix = codes.vectors(found) if len(codes.present(found)) == len(found) else None
        return None if matrix is None else matrix.astype(float)

    pair = np.array([lobes(), lobes()])
    bent = trial.context.settings.effort != "quick"  # which takes up to 1,200 images
    if bent and (found := vectors(pair)) is not None:
        # Levenberg and Marquardt's method, on each shape by turns, with every damping tried at each step.
        for moving in itertools.islice(itertools.cycle((1, 0)), _ITERATIONS):
            gap = found[1 - moving] - found[moving]
            if (
                np.linalg.norm(gap) <= enough
                or (nudged := vectors(pair[moving] + _NUDGE * np.eye(len(basis)))) is None
            ):
                break
            left, values, right = np.linalg.svd((nudged - found[moving]) / _NUDGE, full_matrices=False)
            gains = values / (values**2 + _DAMPINGS[:, None] * values[0] ** 2 + 1e-300)
            steps = pair[moving] + (gains * (right @ gap)) @ left.T
            if (reached := vectors(steps)) is None:
                break
            misses = np.linalg.norm(reached - found[1 - moving], axis=1)
            if misses.min() < np.linalg.norm(gap):
                pair[moving], found[moving] = steps[misses.argmin()], reached[misses.argmin()]
    image = draw(pair[0])
    return image, {
        "bending two shapes until their codes agree" if bent else "moving its lobes": draw(pair[1]),
        "mirroring it": Image(image.pixels[:, ::-1], image.white),
        "turning it upside down": Image(image.pixels[::-1, ::-1], image.white),
    }
