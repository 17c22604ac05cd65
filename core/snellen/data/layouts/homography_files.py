"""A text file that holds one 3×3 matrix."""

import re
from pathlib import Path

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError

_LARGEST_FILE = 64 * 1024


def read_homography(path: Path) -> Array:
    """Nine numbers, row by row, between spaces, tabs, semicolons or commas.

    Where splitting at commas does not give nine numbers, they are decimal commas. Lines of words above
    the numbers are a title.
    """
    if path.stat().st_size > _LARGEST_FILE:
        raise UsageError(f"{path} is too large to be a homography of nine numbers.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    text = text.replace("\N{MINUS SIGN}", "-").replace('"', " ")
    lines = [line for line in text.splitlines() if not re.match(r"[\s,;]*(#|[^\W\d]{2})", line)]
    body = " ".join(lines)
    fields = re.findall(r"[^\s;,]+", body)
    if len(fields) != 9:
        fields = [field.replace(",", ".") for field in re.findall(r"[^\s;]+", body) if field.strip(",")]
    try:
        matrix = np.array(fields, float).reshape(3, 3)
    except ValueError:
        raise UsageError(f"{path} must hold a homography as nine numbers, three on each line.") from None
    if not np.isfinite(matrix).all() or np.linalg.matrix_rank(matrix) < 3:
        raise UsageError(f"{path} holds a matrix that cannot be inverted, so it is no homography.")
    return matrix
