"""Finding files in users' folders, whichever system wrote them, and reading those that hold text."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from snellen.contracts.errors import UsageError

DEEPEST_FOLDER = 32

# Hidden files, and what macOS, Windows, Office and Synology leave behind.
_STRAY = (".", "__MACOSX", "$RECYCLE.BIN", "System Volume Information", "~$", "@eaDir")
# Unicode, and what Excel's plain CSV is in the West. Among more code pages, a few accents are guessed wrongly.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def natural_order(name: object) -> list[int | str]:
    """A sort key that puts img2 before img10."""
    parts = re.split(r"([0-9]{1,100})", unicodedata.normalize("NFC", str(name)))
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]


def is_stray(name: str) -> bool:
    return name.startswith(_STRAY)


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under ``root`` with its files' names, in order, without stray files or Snellen's reports."""
    seen = set()
    for name, folders, files in os.walk(root, followlinks=True):
        folder = Path(name)
        if len(folder.relative_to(root).parts) > DEEPEST_FOLDER:
            raise UsageError(f"{root} has folders nested more than {DEEPEST_FOLDER} deep.")
        if folder.resolve() in seen or (folder != root and {"results.json", "report.html"} <= set(files)):
            folders.clear()
            continue
        seen.add(folder.resolve())
        folders[:] = sorted((f for f in folders if not is_stray(f)), key=natural_order)
        yield folder, sorted((file for file in files if not is_stray(file)), key=natural_order)


class Finder:
    """Finds paths under ``root`` as Windows and macOS do, in any letter case and either form of an accent."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[str, dict[str, list[str]]] = {}

    def name(self, written: str) -> str | None:
        """The path from the root, as it is spelt on disk, or None if there is none or it could be several."""
        if "\0" in written:
            return None
        found = Path()
        # os.path's tests, unlike Path's, do not raise on a name that is too long.
        for part in Path(os.path.normpath(written.replace("\\", "/"))).parts:
            if not os.path.lexists(self._root / found / part):
                alike = self._listing(self._root / found).get(_key(part), [])
                if len(alike) != 1:
                    return None
                part = alike[0]
            found /= part
        return found.as_posix()

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if str(folder) not in self._listings:
            listing = self._listings[str(folder)] = {}
            _, folders, files = next(os.walk(folder), ("", [], []))
            for name in folders + files:
                listing.setdefault(_key(name), []).append(name)
        return self._listings[str(folder)]


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def locate(folder: Path, name: str) -> Path:
    """``folder / name``, in the spelling that it has on disk if it exists."""
    return folder / (Finder(folder).name(name) or name)


def check_file(path: Path, largest: int) -> None:
    """Refuse what is over ``largest`` bytes, or no file, such as an endless pipe. The caller names the path."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise UsageError("it is not a file" if os.path.exists(path) else "it does not exist")  # noqa: PTH110
    if path.stat().st_size > largest:
        size = f"{largest / 1e9:g} GB" if largest >= 10**9 else f"{round(largest / 1e6, 1):g} MB"
        raise UsageError(f"it is over the limit of {size}")


def encoding_of(content: bytes) -> str:
    import chardet

    found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    if not found["encoding"]:
        raise ValueError('it is not text. Save it as UTF-8: in a spreadsheet, "CSV UTF-8"')
    return str(found["encoding"])


def read_text(path: Path, largest: int) -> str:
    """The text of the file at ``path``, in any usual encoding and with any line ends.

    Raises:
        UsageError: If it cannot be read, or has more than ``largest`` bytes.
    """
    try:
        check_file(path, largest)
        return path.read_text(encoding=encoding_of(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
