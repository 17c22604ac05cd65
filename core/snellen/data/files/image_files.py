"""Reading an image file at its full depth."""

import os
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.files import dicom
from snellen.data.files.folders import check_file, walk
from snellen.data.files.raw_image import MOST_PIXELS, Raw, check_size

SUFFIXES = frozenset(
    ".png .jpg .jpeg .jpe .jfif .tif .tiff .bmp .gif .webp .avif .jp2 .tga .pgm .ppm .pbm .pnm .pfm".split()  # noqa: SIM905
).union(dicom.SUFFIXES)
LARGEST_BYTES = 8 * 10**9

# Named, so that no file can reach a decoder that starts another program, as PostScript's does.
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "JPEG2000", "PPM", "TGA")
_NETPBM = (b"P2", b"P3", b"P5", b"P6", b"PF")
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_DEEP_GREY = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
# TIFF's tags, and its photometric interpretations.
_BITS_PER_SAMPLE, _PHOTOMETRIC, _ORIENTATION, _SAMPLE_FORMAT = 258, 262, 274, 339
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK, _MOSAIC = 0, 1, 2, 5, 32803
_FLAT = 0.02  # of alpha's peak: colours that vary by less hold no picture
# Scanners name their files IM0001, or by a dotted number.
_NO_SUFFIX = re.compile(r"[^.]*|.*\.[0-9]+")

PIL.Image.MAX_IMAGE_PIXELS = MOST_PIXELS


def read_image(path: str | os.PathLike[str]) -> Raw:
    """The first frame of the image file at ``path``, upright and at its full depth.

    Returns:
        A record whose ``pixels`` are the file's own numbers, (H, W) or (H, W, 3) RGB, and whose ``white`` is
        the full scale that the file declares, or None. Alpha is used only if it holds the picture.

    Raises:
        UsageError: If it is damaged, too large, or no image.
    """
    return read_page(Path(path))


def read_page(path: Path, page: int | None = None) -> Raw:
    """As :func:`read_image`, or else one ``page`` of a TIFF, counted from 0."""
    try:
        check_file(path, LARGEST_BYTES)
        # Given a path, Pillow maps the file into memory, and then scrambles a TIFF that is turned.
        with path.open("rb") as stream:
            raw = _decode(path, stream, page or 0)
        raw = raw if page is None else raw._replace(more_frames=False)
        pixels = raw.pixels
        if pixels.ndim not in (2, 3) or pixels.dtype.kind not in "iuf" or not pixels.size:
            raise ValueError("it holds no picture of real numbers")
    except PIL.UnidentifiedImageError:
        raise UsageError(f"{path.name} is not an image in a known format") from None
    except Exception as error:  # decoders raise all kinds
        raise UsageError(f"{path.name} cannot be read: {getattr(error, 'strerror', None) or error}") from None
    raw = raw._replace(pixels=pixels.astype(pixels.dtype.newbyteorder("="), copy=False))
    return _without_alpha(raw) if pixels.ndim == 3 else raw


def _without_alpha(raw: Raw) -> Raw:
    """Ink of one colour on a clear ground is drawn by its alpha alone, and is read as light on black."""
    planes = raw.pixels
    colour = planes[..., :3] if planes.shape[2] >= 3 else planes[..., 0]
    if planes.shape[2] not in (2, 4) or (alpha := planes[..., -1]).min() == alpha.max():
        return raw._replace(pixels=colour)
    spread = colour.max(axis=(0, 1)).astype(float) - colour.min(axis=(0, 1))
    if np.max(spread) > _FLAT * float(alpha.max()):
        return raw._replace(pixels=colour, alpha="ignored")
    ink = colour[0, 0].astype(float)
    if np.ptp(ink) > _FLAT * float(alpha.max()):
        alpha = (alpha[..., None] * (ink / ink.max())).astype(alpha.dtype)
    return raw._replace(pixels=alpha, alpha="read")


def _decode(path: Path, stream: BinaryIO, page: int) -> Raw:
    """Pillow's reading, except where it would rescale counts, lose their sign or cut deep colour to 8 bits."""
    start = stream.read(132)
    if dicom.has_signature(start) or path.suffix.lower() in dicom.SUFFIXES:
        return dicom.read_dicom(path)
    if start.startswith(_NETPBM):
        return _netpbm(path)
    PIL.Image.init()
    try:
        file = PIL.Image.open(stream, formats=[name for name in _FORMATS if name in PIL.Image.OPEN])
    except PIL.UnidentifiedImageError:
        if not start.startswith(_TIFF):
            raise
        return _tiff(path, page)
    except PIL.Image.DecompressionBombError:
        raise ValueError(f"it is over the limit of {MOST_PIXELS // 10**6} million pixels") from None
    with file:
        if page:
            file.seek(page)
        check_size(*file.size)
        if file.format == "TIFF":
            tags = file.getexif()
            if np.max(tags.get(_BITS_PER_SAMPLE, 1)) > 8 or np.max(tags.get(_SAMPLE_FORMAT, 1)) > 1:
                return _tiff(path, page)
        if file.format == "PNG" and ";16" in str(file.tile[0][3]):
            import imagecodecs

            # PNG's own getexif would decode the whole file, to look behind the pixels.
            orientation = PIL.Image.Image.getexif(file).get(_ORIENTATION)
            return Raw(_upright(imagecodecs.png_decode(path.read_bytes()), orientation))
        if file.format == "JPEG2000" and file.mode not in ("P", "PA", "CMYK"):
            import imagecodecs

            pixels = imagecodecs.jpeg2k_decode(path.read_bytes())
            return Raw(pixels, 255 if pixels.dtype == np.uint8 else None)
        return _shallow(file)


def _shallow(file: PIL.Image.Image) -> Raw:
    file.load()  # which turns a TIFF, and then drops its orientation
    orientation = file.getexif().get(_ORIENTATION)
    # The further frames of a camera's JPEG are previews.
    several = file.format != "MPO" and getattr(file, "is_animated", False)
    if file.mode in _DEEP_GREY:
        return Raw(_upright(np.asarray(file), orientation), None, several)
    mode = {"1": "L", "L": "L", "LA": "LA", "P": "RGBA", "PA": "RGBA", "RGBA": "RGBA"}.get(file.mode, "RGB")
    return Raw(
        _upright(np.asarray(file if file.mode == mode else file.convert(mode)), orientation), 255, several
    )


def _netpbm(path: Path) -> Raw:
    import netpbmfile

    with netpbmfile.NetpbmFile(path) as file:
        check_size(file.width, file.height)
        frames = file.asarray().reshape(-1, file.height, file.width, file.depth)
        if file.magicnumber == "PF":  # from the bottom row up
            return Raw(frames[0, ::-1])
        if frames[0].max() > file.maxval:
            raise ValueError(f"it has values over its own maximum of {file.maxval}")
        return Raw(frames[0], file.maxval, len(frames) > 1)


def _tiff(path: Path, index: int) -> Raw:
    import tifffile

    with tifffile.TiffFile(path) as file:
        page = file.pages[index].aspage()
        check_size(page.imagewidth, page.imagelength, page.samplesperpixel * page.imagedepth)
        photometric = page.tags.valueof(_PHOTOMETRIC, _BLACK_IS_ZERO)
        if photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _CMYK, _MOSAIC):
            raise ValueError("beyond 8 bits, a TIFF must be grey, RGB or CMYK")
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (separate samples, H, W, adjacent samples)
        pixels = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
        white = 2**page.bitspersample - 1 if pixels.dtype.kind == "u" else None
        if photometric == _WHITE_IS_ZERO:
            pixels = white - pixels if white else 1 - pixels if pixels.dtype.kind == "f" else ~pixels
        elif photometric == _CMYK:
            paper = 1 - pixels[..., :4] / np.float32(white or 1)
            light = paper[..., :3] * paper[..., 3:]
            pixels = np.rint(light * white).astype(pixels.dtype) if white else light
        return Raw(_upright(pixels, page.tags.valueof(_ORIENTATION)), white, file.pages.is_multipage)


def _upright(pixels: Array, orientation: object) -> Array:
    """``pixels`` as a viewer shows them, for an EXIF ``orientation`` from 1 to 8."""
    rows, columns = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return (pixels.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else pixels)[::rows, ::columns]


def is_image(path: str | Path) -> bool:
    """Whether ``path`` has an image's extension or, having none, is a DICOM file."""
    path = Path(path)
    if path.suffix.lower() in SUFFIXES:
        return True
    if not _NO_SUFFIX.fullmatch(path.name) or path.name.lower() == dicom.INDEX:
        return False
    try:
        check_file(path, LARGEST_BYTES)
        with path.open("rb") as stream:
            return dicom.has_signature(stream.read(132))
    except (OSError, ValueError):
        return False


def find_images(root: Path) -> list[Path]:
    return [file for folder, names in walk(root) for name in names if is_image(file := folder / name)]
