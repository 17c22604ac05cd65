"""A silhouette as the pairwise geometric histograms of its outlines.

The code is not exactly invariant, as resampling changes where an outline is cut into segments.
"""

import math
from collections.abc import Sequence

import numpy as np
from attrs import frozen
from skimage.measure import approximate_polygon

from snellen import Array, Traits
from snellen.data import resize
from snellen.data.imaging.silhouettes import coverage, outlines, perimeter
from snellen_plugins.parameters import within
from snellen_plugins.representations import pairwise_matching as matching
from snellen_plugins.representations.inputs import floats
from snellen_plugins.representations.pairwise_histograms import Binning, histograms, lengths
from snellen_plugins.representations.pairwise_inverse import rebuild

_SHORTEST_OUTLINE, _SHORTEST_SEGMENT = 16.0, 2.0  # pixels; a short segment's direction is mostly error
_MOST_SEGMENTS = 128
_BLUR = 0.6  # bins, for matching


@frozen(eq=False)
class Histograms:
    """One histogram for each segment. They are built when needed, as they are far larger than the segments.

    Attributes:
        segments: (S, 2) starts and ends as x + iy, in the image shrunk by ``zoom``.
    """

    segments: Array
    zoom: float = 1.0

    def full(self) -> tuple[Array, Array]:
        """The (S, 64, D) histograms at one pixel a bin, and the distances of those bins."""
        ends = self.segments.ravel()
        binning = Binning(reach=float(np.abs(ends - ends[:, None]).max()) + 5)
        return histograms(self.segments, binning), binning.distances


class Pgh:
    """For each straight piece of the outlines, a histogram of the angles and distances of all the others.

    The distance between two shapes is 1 − B, where B is the mean of each segment's best Bhattacharyya
    coefficient. ``decode`` rebuilds a map of the outline from the histograms alone, taken unclipped
    and at one pixel a bin.

    Args:
        tolerance: How far the segments may stray from the outline, in pixels.
        angles, step: The number of angle bins, and a distance bin's width in pixels, for matching.
        radius: For matching, a histogram holds only what lies this near to its segment, which keeps
            clutter out of it. 0 sets no limit.
        scale_range: Models are tried at scales from its inverse up to this factor, eight to the octave.
        mirror: Whether models are tried mirrored too.
        directed: Whether it matters which side of a segment is inside.
        views: How many histograms ``decode`` uses, those of the longest segments first.
        size: Larger images are shrunk to this many pixels along their longer side.
    """

    def __init__(
        self,
        tolerance: float = 0.4,
        angles: int = 48,
        step: float = 2.5,
        radius: float = 24.0,
        scale_range: float = 1.0,
        mirror: bool = False,
        directed: bool = True,
        views: int = 32,
        size: int = 128,
    ) -> None:
        within("tolerance", tolerance, 0.1, 20)
        within("angles", angles, 8, 128)
        within("views", views, 1, _MOST_SEGMENTS)
        within("size", size, 16, 512)
        within("step", step, size / 256, size)
        within("radius", radius, 0, 1000)
        within("scale_range", scale_range, 1, 4)
        claims = {"translation", "rotation", "contrast"}
        claims |= ({"scale"} if scale_range > 1 else set()) | ({"mirroring"} if mirror else set())
        self.traits = Traits(represents="shapes", rebuilds="outline", invariant_to=claims, terms="views")
        self.tolerance, self.mirror, self.views, self.size = tolerance, mirror, views, size
        self._binning = Binning(angles, step, min(radius or size, 0.75 * size), _BLUR, radius, directed)
        self._scales = matching.scales_within(scale_range)

    def encode(self, images: Sequence[Array]) -> list[Histograms]:
        return [self._code(floats(image)) for image in images]

    def distances(self, a: Sequence[Histograms], b: Sequence[Histograms]) -> Array:
        scenes, models = [code.segments for code in a], [code.segments for code in b]
        best = matching.similarities(scenes, models, self._binning, self._scales).max(axis=0)
        if self.mirror:
            mirrored = [model.conj()[:, ::-1] for model in models]
            best = np.maximum(
                best, matching.similarities(scenes, mirrored, self._binning, self._scales).max(axis=0)
            )
        return np.asarray(np.maximum(1 - best, 0))

    def recognise(self, scene: Histograms, library: Sequence[Histograms]) -> matching.Recognition:
        """Which of ``library``, unmirrored, the scene shows, and its pose in the images' own pixels."""
        found = matching.recognise(scene.segments, [c.segments for c in library], self._binning, self._scales)
        scale = found.scale * library[found.model].zoom / scene.zoom
        return found._replace(scale=scale, shift=found.shift / scene.zoom)

    def _code(self, pixels: Array) -> Histograms:
        zoom = min(1.0, self.size / max(pixels.shape))
        pieces = [np.empty((0, 2), complex)]
        for contour in outlines(coverage(pixels))[:_MOST_SEGMENTS]:
            if perimeter(contour) * zoom >= _SHORTEST_OUTLINE:
                corners = _polygon(contour * zoom, self.tolerance)
                pieces.append(np.column_stack([corners[:-1], corners[1:]]))
        segments = np.concatenate(pieces)
        longest = np.sort(np.argsort(-lengths(segments))[:_MOST_SEGMENTS])
        return Histograms(segments[longest[lengths(segments)[longest] >= _SHORTEST_SEGMENT]], zoom)

    def decode(self, codes: Sequence[Histograms]) -> list[Array]:
        maps = []
        for code in codes:
            edges = np.zeros((self.size, self.size))
            if len(code.segments):
                stack, distances = code.full()
                stack = stack[np.argsort(-stack.sum(axis=(1, 2)))[: self.views]]
                edges = rebuild(stack, distances, max(self.size, 2 * math.ceil(0.7 * distances[-1])))[0]
            side = round(len(edges) / code.zoom)
            maps.append(resize(edges / max(edges.max(), 1e-30), (side, side)))
        return maps


def _polygon(contour: Array, tolerance: float) -> Array:
    """Douglas and Peucker's, closed, from the point furthest from the middle so that it turns with the shape."""
    start = int(np.argmax(np.square(contour - contour.mean(axis=0)).sum(axis=1)))
    return np.asarray(
        approximate_polygon(np.vstack([contour[start:], contour[: start + 1]]), tolerance) @ [1, 1j]
    )
