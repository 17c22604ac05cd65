"""Finding images that show one thing: frames of a video, a burst, or copies that were re-encoded or shifted.

Coarse signatures propose a few partners for each image. A pair is then aligned, and is accepted only if its
fine detail agrees, and there is so much of that detail that two different things would not share it.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import PIL.Image
import scipy  # whose parts load when first used

from snellen.contracts.arrays import Array

_SIDES = (64, 48, 32, 24)  # px of a sketch. A smaller image cannot tell a copy from a likeness
_BAND = (0.7, 2.0)  # px of a sketch: detail is the difference of these two Gaussians
_REACH = 6  # a shift may be up to one part in this many of a side
_FREQUENCIES = 8  # of a signature, along each axis
_LEAST_LIKENESS = 0.6  # the correlation of two signatures from which the pair is worth aligning
_LEAF = 512  # signatures that are all compared with each other
_LEAST_ROUNDS, _MOST_ROUNDS = 8, 16
_PARTNERS = 3  # for each image in a round
_LEAST_BUDGET = 1000  # pairs aligned in a round; a large set gets one for every six images
_BATCH = 256

# The least correlation of detail and the least evidence (see _confirmed), of which any one pair suffices, by the
# greatest share of the picture that is plain. They lie beyond what Fashion-MNIST's garments, scikit-learn's digits,
# drawn shapes and tiles of scikit-image's photographs reach by likeness alone.
_NEEDED = ((0.35, 0.75, 800), (0.35, 0.9, 350), (0.8, 0.93, 600), (1.0, 0.93, 3000))
_LEAST_CORRELATION = min(least for _, least, _ in _NEEDED)
_UNMOVED = 6, 350  # or else the most by which the sketches differ at any pixel, and the least evidence
_CLOSEST = 0.999  # a correlation counts as no higher, so that a match of very little detail never suffices


def sketch(pixels: Array) -> Array:
    """An (H, W) or (H, W, 3) image as a small grey square of bytes, which is empty if the image is tiny."""
    return sketched([pixels])[0]


def sketched(images: Sequence[Array]) -> list[Array]:
    """The :func:`sketch` of each. Neighbours of one shape are done together, which counts for thumbnails."""
    runs = itertools.groupby(images, lambda pixels: (pixels.shape, pixels.dtype))
    return [each for _, run in runs for each in _sketches(list(run))]


def _sketches(images: list[Array]) -> Array:
    shortest = min(images[0].shape[:2])
    side = next((side for side in _SIDES if side <= shortest), 0)
    if not side:
        return np.zeros((len(images), 0, 0), np.uint8)
    step = max(1, shortest // (8 * side))
    grey = np.array([pixels[::step, ::step] for pixels in images], np.float32)
    if grey.ndim == 4:
        grey = (grey.reshape(-1, 3) @ np.full(3, 1 / 3, np.float32)).reshape(grey.shape[:3])
    grey = np.array([resized(each, side) for each in grey])
    low, high = grey.min(axis=(1, 2), keepdims=True), grey.max(axis=(1, 2), keepdims=True)
    if images[0].dtype != np.uint8:  # a hot pixel would take up the whole range
        low, high = np.quantile(grey, (0.002, 0.998), axis=(1, 2), keepdims=True)
    return np.asarray(
        ((grey - low) * (255 / np.where(high > low, high - low, 1)) + 0.5).clip(0, 255), np.uint8
    )


def near_copies(sketches: Sequence[Array], progress: Callable[[], None] = lambda: None) -> Array:
    """(M, 2) pairs of indices, enough to link each set of near-identical images."""
    rows = np.flatnonzero([each.size for each in sketches])
    if len(rows) < 2:
        return np.empty((0, 2), np.intp)
    sketches = [sketches[row] for row in rows.tolist()]
    runs = itertools.groupby(enumerate(sketches), lambda entry: (entry[0] // _BATCH, len(entry[1])))
    signatures = np.concatenate([_signatures(np.array([each for _, each in run])) for _, run in runs])
    count, rng = len(rows), np.random.default_rng(0)
    links, tried = np.empty((0, 2), np.intp), np.empty(0, np.intp)
    for turn in range(1, _MOST_ROUNDS + 1):
        pairs = _proposals(signatures, linked(count, links), tried, rng)[: max(_LEAST_BUDGET, count // 6)]
        tried = np.concatenate([tried, pairs @ (count, 1)])
        found = pairs[_confirmed(sketches, pairs, progress)]
        links = np.concatenate([links, found])
        if (count <= _LEAF or turn >= _LEAST_ROUNDS) and len(found) <= count // 1000:
            break
    return np.asarray(rows[links])


def linked(count: int, links: Array) -> Array:
    """For each of ``count`` things, the first of those that the (M, 2) ``links`` connect it with.

    >>> linked(4, np.array([[3, 1]])).tolist()
    [0, 1, 2, 1]
    """
    graph = scipy.sparse.coo_array((np.ones(len(links)), tuple(links.T)), shape=(count, count))
    parts = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(parts, return_index=True)[1][parts])


def resized(grey: Array, side: int) -> Array:
    if grey.shape == (side, side):
        return grey
    return np.asarray(PIL.Image.fromarray(grey).resize((side, side), PIL.Image.Resampling.BILINEAR))


@functools.cache
def _cosines(side: int) -> tuple[Array, Array]:
    """The lowest rows of the cosine transform, and weights that keep shading from deciding alone."""
    index = np.arange(_FREQUENCIES)
    basis = scipy.fft.dct(np.eye(side), axis=0, norm="ortho")[:_FREQUENCIES]
    return basis.astype(np.float32), np.sqrt(np.hypot(index, index[:, None])).astype(np.float32)


def _signatures(images: Array) -> Array:
    basis, weights = _cosines(images.shape[1])
    spectra = (basis @ images.astype(np.float32) @ basis.T * weights).reshape(len(images), -1)
    return np.asarray(spectra / (np.sqrt(spectra[:, None] @ spectra[..., None])[:, 0] + 1e-3))


def _leaves(signatures: Array, rows: Array, rng: np.random.Generator) -> Iterator[Array]:
    """The leaves of a random-projection tree, in which neighbours usually stay together."""
    if len(rows) <= _LEAF:
        yield rows
        return
    one, other = signatures[rng.choice(rows, 2, replace=False)]
    for half in np.array_split(rows[np.argsort(signatures[rows] @ (one - other), kind="stable")], 2):
        yield from _leaves(signatures, half, rng)


def _proposals(signatures: Array, units: Array, tried: Array, rng: np.random.Generator) -> Array:
    """(M, 2) pairs, the most alike first, that are not yet of one unit and whose codes are not in ``tried``."""
    count, sizes, codes, scores = len(units), np.bincount(units), [], []
    for rows in _leaves(signatures, np.arange(count), rng):
        own, each = signatures[rows], np.arange(len(rows))
        likeness, joined = own @ own.T.copy(), np.flatnonzero(sizes[units[rows]] > 1)
        likeness[each, each] = -1
        likeness[joined] = np.where(units[rows[joined], None] == units[rows], -1, likeness[joined])
        for _ in range(_PARTNERS):
            best = likeness.argmax(axis=1)
            codes.append(np.minimum(rows, rows[best]) * count + np.maximum(rows, rows[best]))
            scores.append(likeness[each, best])
            likeness[each, best] = -1
    order = np.argsort(-(score := np.concatenate(scores)), kind="stable")
    ranked = np.concatenate(codes)[order[score[order] >= _LEAST_LIKENESS]]
    ranked = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
    return np.column_stack(np.divmod(ranked[~np.isin(ranked, tried)], count))


def _confirmed(sketches: Sequence[Array], pairs: Array, progress: Callable[[], None]) -> Array:
    """Which pairs are copies. The evidence is the information that they share, -n·log(1 - r²) for n values."""
    sides = np.array([min(len(sketches[a]), len(sketches[b])) for a, b in pairs], int)
    same = np.zeros(len(pairs), bool)
    for side in np.unique(sides).tolist():
        chosen = np.flatnonzero(sides == side)
        for batch in np.split(chosen, range(_BATCH, len(chosen), _BATCH)):
            progress()
            images = np.array([[resized(sketches[row], side) for row in rows] for rows in pairs[batch].T])
            # At half the size, most look-alikes are dismissed for an eighth of the work.
            if len(pairs) > _LEAST_BUDGET:
                small, other = map(_detail, _halved(images))
                hopeful = _aligned_correlation(small, other, side // _REACH // 2 + 1) >= _LEAST_CORRELATION
                hopeful[0] = True  # or the batch might be empty
                images, batch = images[:, hopeful], batch[hopeful]
            a, b = map(_detail, images)
            correlation = _aligned_correlation(a, b, side // _REACH)
            close = correlation >= _LEAST_CORRELATION
            images, correlation = images[:, close], correlation[close].clip(max=_CLOSEST)
            evidence = -np.minimum(_amount(a[close]), _amount(b[close])) * np.log1p(-(correlation**2))
            plain = np.array([min(map(_plainness, both)) for both in zip(*images, strict=True)])
            apart = np.abs(images[0] - images[1].astype(int)).max(axis=(1, 2))
            tests = [
                (plain <= share) & (correlation >= r) & (evidence >= least) for share, r, least in _NEEDED
            ]
            same[batch[close]] = np.any([*tests, (apart <= _UNMOVED[0]) & (evidence >= _UNMOVED[1])], axis=0)
    return same


def _halved(images: Array) -> Array:
    rows = images[..., ::2, :].astype(np.float32) + images[..., 1::2, :]
    return np.asarray((rows[..., ::2] + rows[..., 1::2]) / 4)


@functools.cache
def _smoothers(side: int) -> list[Array]:
    return [scipy.ndimage.gaussian_filter1d(np.eye(side, dtype=np.float32), sigma, axis=0) for sigma in _BAND]


def _detail(images: Array) -> Array:
    """(N, side, side), band-passed. Strong edges are subdued, so that an outline alone does not decide."""
    stack = images.astype(np.float32)
    fine, coarse = _smoothers(stack.shape[1])
    detail = fine @ stack @ fine.T - coarse @ stack @ coarse.T
    power = coarse @ detail**2 @ coarse.T
    return np.asarray(detail / np.sqrt(power + 0.3 * power.mean(axis=(1, 2), keepdims=True) + 0.1))


def _aligned_correlation(a: Array, b: Array, reach: int) -> Array:
    """The greatest correlation, over shifts of under ``reach`` pixels, of the parts of each pair that overlap."""
    side = a.shape[1]
    shifts, each = np.arange(-reach, reach + 1), np.arange(len(a))
    padded = (scipy.fft.next_fast_len(side + reach, real=True),) * 2
    spectrum = scipy.fft.rfft2(a, padded) * scipy.fft.rfft2(b, padded).conj()
    products = scipy.fft.irfft2(spectrum, padded)[:, shifts][:, :, shifts]
    moved = np.arange(side) - shifts[:, None]
    overlap = ((moved >= 0) & (moved < side)).astype(np.float32)
    surface = products / np.sqrt(
        (overlap @ a**2 @ overlap.T) * (overlap[::-1] @ b**2 @ overlap[::-1].T) + 1e-3
    )
    inner = surface[:, 1:-1, 1:-1]
    y, x = np.add(np.divmod(inner.reshape(len(a), -1).argmax(axis=1), inner.shape[2]), 1)
    peak = best = surface[each, y, x]
    for down, right in (1, 0), (0, 1):  # the top of a parabola, for the shift's fraction of a pixel
        before, after = surface[each, y - down, x - right], surface[each, y + down, x + right]
        rise = (after - before) ** 2 / (8 * np.maximum(2 * peak - before - after, 1e-6))
        best = best + np.where(np.maximum(before, after) <= peak, rise, 0)
    return np.asarray(best)


def _plainness(image: Array) -> float:
    """The share of a sketch that is at its two commonest grey levels, as a backdrop and a silhouette are."""
    counts = np.bincount(image.ravel() >> 3)
    return float(np.sort(counts)[-2:].sum() / image.size)


def _amount(detail: Array) -> Array:
    """Roughly how many independent values each image's detail has.

    An outline has few because it fills little of the image, and stripes because they fill little of the spectrum.
    """

    def filled(power: Array) -> Array:
        root = np.sqrt(np.abs(power)).mean(axis=(1, 2))
        return np.asarray(root**2 / (power.mean(axis=(1, 2)) + 1e-12))

    coarse = _smoothers(detail.shape[1])[1]
    area, band = filled(coarse @ detail**2 @ coarse.T), filled(np.abs(scipy.fft.fft2(detail)) ** 2)
    return np.asarray(detail.shape[1] ** 2 * area**2 * band)
