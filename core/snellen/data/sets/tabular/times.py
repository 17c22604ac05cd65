"""The hours and dates in columns of times, as a time to the second describes only one row."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from snellen.contracts.arrays import Array
from snellen.data.files.tables.cells import MISSING

_TIME = re.compile(
    r"((?P<date>\d{1,4}[-/.:]\d\d?[-/.:]\d{1,4})(T|,? +|_))?(?P<hour>[01]?\d|2[0-3]):[0-5]\d(:\d\d([.,]\d+)?)?"
    r"( ?(?P<half>[AP])\.?M\.?)? ?(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)?",
    re.IGNORECASE,
)


def hours_and_dates(cells: Array) -> tuple[Array, Array] | None:
    """(N,) hours from 0 to 23 as they are written, and dates as text. None unless every cell is a time or empty."""
    if cells.dtype.kind != "U":
        return None
    texts, which = np.unique(cells, return_inverse=True)
    hours, dates = np.full(len(texts), np.nan), [""] * len(texts)
    for place, text in enumerate(texts.tolist()):
        if time := _TIME.fullmatch(text.strip()):
            hour, dates[place] = int(time["hour"]), time["date"] or ""
            hours[place] = hour % 12 + 12 * (time["half"] in "Pp") if time["half"] else hour
        elif text.strip().casefold() not in MISSING:
            return None
    return None if np.isnan(hours).all() else (hours[which], np.array(dates)[which])


def with_times_parted(columns: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
    """The columns, with each one of times replaced by its hours and any dates."""
    parted: dict[str, ArrayLike] = {}
    for name, cells in columns.items():
        if (times := hours_and_dates(np.asarray(cells))) is None:
            parted[name] = cells
            continue
        parted[f"the hour of {name}"] = times[0]
        if (times[1] != "").any():
            parted[f"the date of {name}"] = times[1]
    return parted
