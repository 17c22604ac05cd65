"""Whether the points found in a photograph lie as a target's do."""

import numpy as np
from scipy.spatial import KDTree

from snellen import Array, data

FEWEST_POINTS = 8  # of a target that can be found in parts
_DEGREES = (8, 20, 50, 120, 300)  # the points from which the map may have each further degree
_MISFIT = 0.2  # of the points' spacing


def enough(target: data.Target) -> int:
    """How many of its points must be found."""
    return min(FEWEST_POINTS, len(target.xy)) if target.in_parts else len(target.xy) or FEWEST_POINTS


def lie_as(places: Array, xy: Array) -> bool:
    """Whether a smooth map, such as any pose and lens give, takes the (N, 2) ``places`` to ``xy``."""
    centred = places - places.mean(axis=0)
    if len(xy) < 4 or np.linalg.matrix_rank(centred) < 2:
        return False
    (u, v), degree = (centred / np.abs(centred).max()).T, 1 + np.searchsorted(_DEGREES, len(xy), "right")
    terms = np.transpose([u**i * v**j for i in range(degree + 1) for j in range(degree + 1 - i)])
    misses = np.hypot(*(terms @ np.linalg.lstsq(terms, xy)[0] - xy).T)
    # Rows that lie end to end are a smooth map too, so neighbours on the target must be near in the image.
    spacing = np.median(KDTree(xy).query(xy, 2)[0][:, 1])
    neighbours = xy[KDTree(places).query(places, 4)[1]]
    steps = np.median(np.linalg.norm(neighbours - xy[:, None], axis=2).max(axis=1))
    return bool(np.sqrt(np.mean(misses**2)) < _MISFIT * spacing and steps < 8 * spacing)


def grids(xy: Array) -> list[tuple[int, int]]:
    """The (columns, rows) as which the points lie, if they are a grid's, row by row."""
    sizes = [(columns, len(xy) // columns) for columns in range(3, 101) if len(xy) % columns == 0]
    return [(c, r) for c, r in sizes if 3 <= r <= 100 and lie_as(data.flat_target(f"grid {c}x{r}").xy, xy)]
