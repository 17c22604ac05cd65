"""A table of true points: image, x and y, and perhaps id and scene."""

import contextlib
import hashlib
import re
from collections import Counter
from pathlib import Path, PurePosixPath

import attrs
import numpy as np
from attrs import field, frozen

from snellen.contracts.arrays import Array
from snellen.contracts.datasets import DataRequest
from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.wording import counted
from snellen.data.files.folders import Finder, is_stray
from snellen.data.files.image_files import find_images
from snellen.data.files.tables.reading import read_table, table_stem
from snellen.data.files.tables.table import Table
from snellen.data.layouts import folder
from snellen.data.layouts.points import conventions
from snellen.data.layouts.side_files import unread_files
from snellen.data.layouts.survey import shape_of
from snellen.data.sets.image_sets import ImageSet

_IMAGES = ("image", "file", "filename", "path", "image_path", "image_name", "img")
_COORDINATES = (
    ("x", "y"),
    ("x_px", "y_px"),
    ("x (px)", "y (px)"),
    ("u", "v"),
    ("column", "row"),
    ("col", "row"),
)
_BOXES = ("w", "width")  # then x and y are no point, unless this is the image's size
_OUTPUT = re.compile("predict|detect|result|output|found", re.IGNORECASE)
_ROWS_TRIED = 1000
_LARGEST_BYTES = 100_000_000
_IMAGES_CHECKED, _POINTS_CHECKED = 12, 72


@frozen(eq=False)
class PointSet(ImageSet):
    """An image set, some of whose images have true points.

    Attributes:
        points: (N, 2) for each such image, in its region's frame.
        ids: What the table calls each of them, or else its line.
    """

    points: dict[str, Array] = field(factory=dict)
    ids: dict[str, list[str]] = field(factory=dict)


class PointTable:
    obeys_only = True

    def recognises(self, path: Path) -> bool:
        return bool(_tables(path))

    def open(self, request: DataRequest) -> PointSet:
        table, *others = _tables(request.path)
        if others:
            raise UsageError(
                f"{table.path.name} and {others[0].path.name} both hold points. Give the true one as --data."
            )
        root, xy = table.path.parent, _coordinates(table)
        rows = _rows_by_image(table)
        unlisted = (
            [name for name in folder.names_in(request.path) if name not in rows]
            if request.path.is_dir()
            else []
        )
        images = folder.open_files(request, root, [*rows, *unlisted], _scenes(table, rows), first=rows.keys())
        # Of a file with several frames, the points are the first one's.
        shown = {own: at for name, at in rows.items() for own in (name, f"{name}/1") if own in images.regions}
        if not shown:
            raise UsageError(f"No image of {table.path} can be used. {' '.join(images.notes)}")
        shown = {name: at[~np.isnan(xy[at, 0])] for name, at in shown.items()}
        axes, origin = _convention(request, table, images, {name: xy[at] for name, at in shown.items()})
        labels = _labels(table, rows)
        points, ids, digest = {}, {}, hashlib.sha256(ascii([images.digest, images.scenes]).encode())
        for name, at in shown.items():
            size = np.array(shape_of(images, name, request)[::-1])
            placed = conventions.AXES[axes][1](xy[at] - conventions.ORIGINS[origin], size)
            if not (inside := conventions.within(placed, size)).all():
                row = at[np.argmin(inside)]
                raise UsageError(
                    f"{table.path}, line {table.lines[row]}: ({xy[row, 0]:g}, {xy[row, 1]:g}) lies outside {name}, "
                    f"which has {size[0]}×{size[1]} pixels. The points may be for images of another size."
                )
            corner, part = np.reshape(images.regions[name], (2, 2))
            kept = np.flatnonzero((np.abs(placed - corner - (part - 1) / 2) <= part / 2).all(axis=1))
            kept = kept[np.unique(placed[kept], axis=0, return_index=True)[1]]  # a repeated row counts once
            points[name], ids[name] = placed[kept] - corner, [labels[row] for row in at[kept]]
            digest.update(points[name].tobytes())
        first = (
            f"the first pixel's centre at {conventions.ORIGINS[origin]:g}"
            if axes != "fractions"
            else "0 at the edge"
        )
        notes = [
            f"{table.path.name} gives {sum(map(len, points.values())):,} true points in {counted(len(points), 'image')}, "
            f"read with {conventions.AXES[axes][0]}, and {first}.",
            *table.notes,
            *images.notes,
            *unread_files(request.path, [table.path]),
        ]
        fields = attrs.asdict(attrs.evolve(images, digest=digest.hexdigest(), notes=notes), recurse=False)
        return PointSet(**fields, points=points, ids=ids)


def _columns(table: Table) -> list[str] | None:
    """Those of the image, x and y, if it is a table of points."""
    for pair in _COORDINATES:
        found = [name for name in (table.find(*_IMAGES), *map(table.find, pair)) if name]
        if len(found) == 3:
            sized = table.find(*_BOXES)
            if sized and table.is_numeric(sized):
                widths = table.numbers(sized, missing=True)
                if (table.numbers(found[1], missing=True) > widths).any():
                    return None
            return found
    return None


def _tables(path: Path) -> list[Table]:
    """The table of points that ``path`` is, or those that lie in it."""
    found = []
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if (
            table_stem(file)
            and file.is_file()
            and not is_stray(file.name)
            and file.stat().st_size <= _LARGEST_BYTES
        ):
            # A folder's other tables are named as not read, unless they are plainly meant to be.
            meant = file == path or table_stem(file) in ("truth", "points")
            with contextlib.suppress(*[] if meant else [UsageError]):
                table = read_table(file)
                found += [table] if _columns(table) and (meant or not _is_output(table)) else []
    return found


def _is_output(table: Table) -> bool:
    """Whether it looks like what an algorithm found, which is no truth unless the user names it."""
    return bool(_OUTPUT.search(table.path.name) or table.find("score", "confidence", "response"))


def _coordinates(table: Table) -> Array:
    """(rows, 2), with NaN in a row that only says that its image has no point."""
    columns = (_columns(table) or [])[1:]
    # No image is 100,000 pixels wide, so there the mark is no thousands'.
    cells = (cell for name in columns for cell in table.column(name).cells(0, _ROWS_TRIED))
    mark = next((found[1] for cell in cells if (found := re.fullmatch(r"\d{3}([.,])\d{3}", cell))), None)
    xy = attrs.evolve(table, decimal=table.decimal or mark).matrix(columns, missing=True)
    if (half := np.isnan(xy).sum(axis=1) == 1).any():
        raise UsageError(f"{table.path}, line {table.lines[np.argmax(half)]}: a point needs both x and y.")
    if (frames := table.find("frame", "slice", "page")) and len(set(table.text(frames))) > 1:
        raise UsageError(
            f"{table.path} has points for several values of {frames}. Save each frame as an image."
        )
    return xy


def _rows_by_image(table: Table) -> dict[str, Array]:
    """By the image's path from the table. A bare name, or another machine's path, may be in any folder below."""
    root, (cells, codes) = table.path.parent, table.column(table.require(*_IMAGES)).distinct()
    finder, below, rows = Finder(root), dict[str, list[str]](), dict[str, list[Array]]()
    by_code = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    for cell, at in zip(cells, by_code, strict=True):
        name = finder.name(cell) if cell else None
        if name is None or not (root / name).is_file():
            for file in [] if below else find_images(root):
                for key in {file.name.casefold(), file.stem.casefold()}:
                    below.setdefault(key, []).append(file.relative_to(root).as_posix())
            alike = below.get(PurePosixPath(cell.replace("\\", "/")).name.casefold(), [])
            if len(alike) != 1:
                problem = f"could be {alike[0]} or {alike[1]}" if alike else f"is no image under {root}"
                raise UsageError(f"{table.path}, line {table.lines[at[0]]}: {cell!r} {problem}.")
            name = alike[0]
        rows.setdefault(name, []).append(at)
    return {name: np.concatenate(parts) for name, parts in rows.items()}


def _scenes(table: Table, rows: dict[str, Array]) -> dict[str, str]:
    if not (column := table.find("scene")):
        return {}
    cells, scenes = table.text(column), dict[str, str]()
    for name, at in rows.items():
        if len(own := sorted({cells[row] for row in at} - {""})) > 1:
            raise UsageError(f"{table.path} puts {name} in two scenes, {own[0]} and {own[1]}.")
        scenes |= {name: own[0]} if own else {}
    return scenes


def _labels(table: Table, rows: dict[str, Array]) -> list[str]:
    """What to call each row's point. One id for two places in an image is refused."""
    column, xy = table.find("id"), _coordinates(table)
    cells = table.text(column) if column else [""] * len(table)
    for name, at in rows.items() if column else ():
        places = {(cells[row], *xy[row]) for row in at if cells[row]}
        if twice := [label for label, count in Counter(place[0] for place in places).items() if count > 1]:
            raise UsageError(f"{table.path} gives the point {twice[0]} of {name} two positions.")
    return [
        f"point {cell}" if cell else f"line {line}" for cell, line in zip(cells, table.lines, strict=True)
    ]


def _convention(
    request: DataRequest, table: Table, images: ImageSet, xy: dict[str, Array]
) -> tuple[str, str]:
    """The axes and the origin: the user's, or else the usual ones unless the images speak against them."""
    axes, origin = (str(request.settings.options.get(name, "")).lower() for name in ("axes", "origin"))
    origin = {"center": "centre", "0": "centre", "0.5": "corner", "1": "one"}.get(origin, origin)
    for what, given, known in ("axes", axes, conventions.AXES), ("origin", origin, conventions.ORIGINS):
        if given and given not in known:
            raise unknown(what, given, known)
    if axes == "fractions":
        return axes, "centre"
    rng, names = np.random.default_rng(0), sorted(name for name in xy if len(xy[name]))
    if not names:
        raise UsageError(f"{table.path} gives no point.")
    names = [names[i] for i in rng.permutation(len(names))[:_IMAGES_CHECKED]]
    samples = [
        conventions.Sample(
            images.depth.image(images.read(name)).grey().pixels,
            rng.permutation(np.unique(xy[name], axis=0))[: _POINTS_CHECKED // len(names)],
        )
        for name in names
    ]
    doubt = None if axes else conventions.rival_axes(samples)
    if doubt := doubt or (None if origin else conventions.rival_origin(samples, axes or "xy")):
        raise UsageError(f"{table.path} can be read in two ways. {doubt}")
    return axes or "xy", origin or "centre"
