"""Every setting of a run. Its option, its keyword and its key in an experiment file follow from its field.

One that changes the numbers is a field of :class:`Settings`, and any other of :class:`Choices`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import attrs
from attrs import frozen

from snellen.contracts.errors import UsageError
from snellen.contracts.settings import DEFAULT_TIMEOUT, Settings, Spelling, setting

_MOST_JOBS = 1024


@frozen(kw_only=True)
class Choices:
    """What ``characterise``, ``compare`` and ``tune`` share."""

    kind: str | None = setting(None, "What a plain function is, such as a detector.", "KIND")
    data: Path | None = setting(
        None,
        "An image, a folder of images, a table or a data set.",
        form="one path or, for a classifier, the features and their labels as (X, y)",
    )
    studies: tuple[str, ...] = setting((), "Run only these studies.", "NAME,...", keyword="study")
    settings: Settings = Settings()
    requirements: tuple[str, ...] = setting(
        (),
        "As in 'repeatability at least 0.7 at noise 5'. A run's summary ends with the names.",
        "TEXT",
        option="require",
        in_commands=False,
    )
    budget: float | None = setting(
        None, "End within this time, with the headline figures first.", "SECONDS", in_commands=False
    )
    beside: str | None = setting(
        None,
        "The reference for a datasheet's headline figures, or none. Comparisons and searches have none.",
        "ALGORITHM|none",
        usual="a familiar one of its kind",
    )
    jobs: int | None = setting(
        None, "How many workers.", "N", usual="one for each core", in_files=False, in_commands=False
    )
    scheduler: str | None = setting(
        None,
        "A Dask cluster for the jobs: its address, or scheduler file.",
        "ADDRESS",
        in_files=False,
        in_commands=False,
    )
    timeout: float = setting(DEFAULT_TIMEOUT, "The seconds that one call may take.", "SECONDS")
    memory: float | None = setting(None, "The gigabytes of one worker.", "GB", usual="its share of 80%")
    pictures: bool | None = setting(
        None, "Whether the results show pictures and file names.", usual="yes, but no for medical data"
    )

    def __attrs_post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= _MOST_JOBS:
            raise UsageError(f"--jobs must be from 1 to {_MOST_JOBS}, not {self.jobs}.")
        for name, limit in ("timeout", self.timeout), ("memory", self.memory), ("budget", self.budget):
            if limit is not None and not limit > 0:
                raise UsageError(f"--{name} must be above 0, not {limit:g}.")


class Setting(NamedTuple):
    """One field of ``record``. ``name`` is also its key in an experiment file, and ``type`` is without None."""

    record: type
    name: str
    type: Any
    default: Any
    spelling: Spelling

    @property
    def keyword(self) -> str:
        return self.spelling.keyword or self.name

    @property
    def option(self) -> str:
        return self.spelling.option or self.keyword.replace("_", "-")

    @property
    def usual(self) -> str:
        """Its default, in words."""
        single = type(self.default) in (str, int, float)
        return self.spelling.usual or (str(self.default).removesuffix(".0") if single else "")

    @property
    def described(self) -> str:
        """Its entry in a docstring."""
        form = self.spelling.form or " or ".join(map(repr, self.spelling.choices))
        more = [f"It is {form}."] * bool(form) + [f"Default: {self.usual}."] * bool(self.usual)
        return " ".join([self.spelling.help, *more])

    def of(self, choices: Choices) -> Any:
        return getattr(choices.settings if self.record is Settings else choices, self.name)


def _declared(record: type) -> Iterator[Setting]:
    for field in attrs.fields(record):
        if field.type is Settings:
            yield from _declared(Settings)
            continue
        optional = type(None) in getattr(field.type, "__args__", ())
        default = field.default.factory() if hasattr(field.default, "factory") else field.default
        form = field.type.__args__[0] if optional else field.type
        yield Setting(record, field.name, form, default, field.metadata[Spelling])


SETTINGS = {entry.keyword: entry for entry in _declared(Choices)}
