"""PNG files without compression. Pillow tries every filter on every row even then, which takes ten times as long."""

import struct
import zlib
from pathlib import Path

import numpy as np

from snellen import Array

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {(): 0, (3,): 2, (4,): 6}  # by the shape of a pixel: grey, RGB and RGBA
_CHUNK = 2**16  # bytes of pixels in one; some readers refuse large chunks


def write_png(pixels: Array, path: Path) -> None:
    """Grey or colour pixels of 8 or 16 bits."""
    shaped = pixels.ndim > 1 and pixels.shape[2:] in _COLOUR_TYPES and pixels.size
    if not shaped or pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise ValueError(f"expected an image of bytes, not {pixels.dtype} of shape {pixels.shape}")
    height, width = pixels.shape[:2]
    header = struct.pack(
        ">2I5B", width, height, 8 * pixels.itemsize, _COLOUR_TYPES[pixels.shape[2:]], 0, 0, 0
    )
    rows = np.zeros((height, 1 + pixels.nbytes // height), np.uint8)  # each starts with its filter: none
    rows[:, 1:].view(pixels.dtype.newbyteorder(">"))[:] = pixels.reshape(height, -1)
    stream = zlib.compress(rows.data, 0)
    parts = [(b"IDAT", stream[start : start + _CHUNK]) for start in range(0, len(stream), _CHUNK)]
    with path.open("wb") as file:
        file.write(_SIGNATURE)
        for name, content in (b"IHDR", header), *parts, (b"IEND", b""):
            check = zlib.crc32(content, zlib.crc32(name))
            file.writelines([struct.pack(">I4s", len(content), name), content, struct.pack(">I", check)])
