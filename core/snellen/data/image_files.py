"""Reading an image file at its full depth."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageOps

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError

SUFFIXES = frozenset(
    ".png .jpg .jpeg .jpe .jfif .tif .tiff .bmp .gif .webp .avif .jp2 .tga .pgm .ppm .pbm .pnm .pfm".split()  # noqa: SIM905
)
MOST_PIXELS = 400_000_000
DEEPEST_FOLDER = 32

# Named, so that no file can reach a decoder that starts another program, as PostScript's does.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000", "PPM", "TGA")
_DEEP_GREY = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
# TIFF 6.0's tags.
_BITS_PER_SAMPLE, _PHOTOMETRIC, _ORIENTATION = 258, 262, 274

PIL.Image.MAX_IMAGE_PIXELS = MOST_PIXELS


class Raw(NamedTuple):
    """A file's own numbers, (H, W) or (H, W, 3), and the full scale that it declares, if any."""

    pixels: Array
    white: int | None = None


def read_image(path: Path) -> Raw:
    """The first frame of an image file, upright and without alpha.

    Raises:
        UsageError: If it is damaged, too large, or no image.
    """
    try:
        # Given a path, Pillow maps the file into memory, and then scrambles a TIFF that is turned.
        with path.open("rb") as stream:
            raw = _decode(path, stream)
    except PIL.UnidentifiedImageError:
        raise UsageError(f"{path.name} is not an image in a known format") from None
    except Exception as error:  # decoders raise all kinds
        raise UsageError(f"{path.name} cannot be read: {error}") from None
    pixels = raw.pixels
    if pixels.ndim == 3:
        pixels = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    return Raw(pixels.astype(pixels.dtype.newbyteorder("="), copy=False), raw.white)


def _decode(path: Path, stream: BinaryIO) -> Raw:
    PIL.Image.init()
    try:
        file = PIL.Image.open(stream, formats=[name for name in _FORMATS if name in PIL.Image.OPEN])
    except PIL.UnidentifiedImageError:
        if path.suffix.lower() not in (".tif", ".tiff"):
            raise
        return _deep_tiff(path)
    with file:
        _check_size(*file.size)
        # Pillow rescales Netpbm's counts, and cuts deep colour to 8 bits.
        if file.format == "PPM" and file.mode not in ("1", "F"):
            import netpbmfile

            with netpbmfile.NetpbmFile(path) as netpbm:
                pixels = netpbm.asarray()
                return Raw(pixels[0] if netpbm.frames > 1 else pixels, netpbm.maxval)
        if file.format == "PNG" and ";16" in str(file.tile[0][3]):
            import imagecodecs

            return Raw(imagecodecs.png_decode(path.read_bytes()))
        if (
            file.format == "TIFF"
            and file.mode != "CMYK"
            and np.max(file.getexif().get(_BITS_PER_SAMPLE, 1)) > 8
        ):
            return _deep_tiff(path)
        PIL.ImageOps.exif_transpose(file, in_place=True)
        if file.mode in _DEEP_GREY:
            return Raw(np.asarray(file))
        if file.mode == "P":
            return Raw(np.asarray(file.convert("RGBA")), 255)
        return Raw(np.asarray(file.convert("L" if file.mode in ("1", "L", "LA") else "RGB")), 255)


def _deep_tiff(path: Path) -> Raw:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages.first
        _check_size(page.imagewidth, page.imagelength)
        pixels = page.asarray(maxworkers=1)
        if page.axes.startswith("S"):
            pixels = np.moveaxis(pixels, 0, -1)
        white = 2**page.bitspersample - 1 if pixels.dtype.kind == "u" and page.bitspersample <= 16 else None
        if white and page.tags.valueof(_PHOTOMETRIC) == 0:  # zero is white
            pixels = white - pixels
        orientation = int(page.tags.valueof(_ORIENTATION, 1))
    if orientation > 4:
        pixels = pixels.swapaxes(0, 1)
    rows, columns = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return Raw(pixels[::rows, ::columns], white)


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise ValueError(f"it has {width}×{height} pixels, over the limit of {MOST_PIXELS // 10**6} million")


def natural_order(name: object) -> list[int | str]:
    """A sort key that puts img2 before img10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", str(name)))]


def is_image(name: str) -> bool:
    return Path(name).suffix.lower() in SUFFIXES


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under ``root`` with its files' names, in order, without hidden files or Snellen's reports."""
    seen = set()
    for name, folders, files in os.walk(root, followlinks=True):
        folder = Path(name)
        if len(folder.relative_to(root).parts) > DEEPEST_FOLDER:
            raise UsageError(f"{root} has folders nested more than {DEEPEST_FOLDER} deep.")
        if folder.resolve() in seen or (folder != root and {"results.json", "report.html"} <= set(files)):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted(
            (f for f in folders if not f.startswith((".", "__MACOSX", "@eaDir"))), key=natural_order
        )
        yield folder, sorted((file for file in files if not file.startswith(".")), key=natural_order)


def find_images(root: Path) -> list[Path]:
    return [folder / name for folder, names in walk(root) for name in names if is_image(name)]
