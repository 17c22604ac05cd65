"""The frames of a video or a multi-page TIFF. Frame 3 of clip.avi is named clip.avi/3, as if in a folder."""

import functools
import hashlib
import importlib.util
import itertools
import threading
from pathlib import Path

import numpy as np

from snellen.contracts.errors import UsageError
from snellen.data.files import image_files
from snellen.data.files.raw_image import MOST_PIXELS, Raw, check_size

MOST_FRAMES = 32
# The reader is named, so that no file can pass for a playlist, which would open other files or addresses.
VIDEOS = {".avi": "avi", ".mkv": "matroska", ".webm": "matroska", ".mp4": "mov", ".m4v": "mov", ".mov": "mov"}

_decoding = threading.Lock()


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEOS


def frame_names(root: Path, name: str, most: int) -> list[str]:
    """Those of a file's first ``most`` frames; or its own, if it has one only or is damaged."""
    path = root / name
    try:
        count = len(_video(path)) if is_video(path) else _pages(path)
    except Exception:  # reading it will say why
        count = 1
    return [f"{name}/{number + 1}" for number in range(min(count, most))] if count > 1 else [name]


def read_frame(path: Path) -> Raw:
    """An image file, or one frame of a file."""
    if not (path.name.isdecimal() and path.parent.is_file()):
        return _video(path)[0] if is_video(path) else image_files.read_image(path)
    file, index = path.parent, int(path.name) - 1
    return _video(file)[index] if is_video(file) else image_files.read_page(file, index)


def digest_of(path: Path, raw: Raw) -> str:
    """That of a file's bytes, or of a frame's pixels."""
    if is_video(path) or not path.is_file():
        return hashlib.sha256(raw.pixels.tobytes()).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _pages(path: Path) -> int:
    """How many pages are like the first. One of another size is a preview."""
    if path.suffix.lower() not in (".tif", ".tiff") or not path.is_file():
        return 1
    import tifffile

    with tifffile.TiffFile(path) as file:
        forms = ((page.shape, page.dtype) for page in itertools.islice(file.pages, MOST_FRAMES))
        return len(list(next(itertools.groupby(forms))[1]))


def _video(path: Path) -> list[Raw]:
    if not importlib.util.find_spec("av"):
        raise UsageError(f"{path.name} is a video, which needs an extra: pip install 'av>=14.1'")
    try:
        if not path.is_file():
            raise ValueError("it is not a file")
        with _decoding:
            return _decoded(path, path.stat().st_mtime_ns)
    except Exception as error:  # decoders raise all kinds
        raise UsageError(f"{path.name} cannot be read: {getattr(error, 'strerror', None) or error}") from None


@functools.lru_cache(maxsize=2)
def _decoded(path: Path, changed: int) -> list[Raw]:
    """The first frames, upright. They are kept, as a frame cannot be decoded without those before it."""
    import av

    frames: list[Raw] = []
    with path.open("rb") as stream, av.open(stream, "r", VIDEOS[path.suffix.lower()]) as file:
        for frame in itertools.islice(file.decode(video=0), MOST_FRAMES):
            check_size(frame.width, frame.height)
            bits, grey = frame.format.components[0].bits, frame.format.name.startswith("gray")
            form = (("rgb24", "gray"), ("rgb48le", "gray16le"))[bits > 8][grey]
            pixels = np.rot90(frame.to_ndarray(format=form), round(frame.rotation / 90))
            depth = max(bits, 8)
            frames.append(Raw(pixels >> (8 * pixels.itemsize - depth), 2**depth - 1))
            if len(frames) * pixels.size > MOST_PIXELS:
                break
    if not frames:
        raise ValueError("it has no frame")
    return frames
