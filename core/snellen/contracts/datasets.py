"""What a data layout does."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from attrs import frozen

from snellen.contracts.settings import Settings


class Data(Protocol):
    """An opened data set. It is pickled for the workers, so it should name files and not hold them."""

    @property
    def digest(self) -> str:
        """Changes whenever the content does."""

    @property
    def notes(self) -> Sequence[str]:
        """Sentences for the report: what was found, chosen and left out."""

    @property
    def white(self) -> int:
        """The count that stands for full scale."""


@frozen
class DataRequest:
    """A path to open. A slow layout calls ``progress(done, total)``, which also shows that it is alive."""

    path: Path
    settings: Settings = Settings()
    workers: int = 1
    progress: Callable[[int, int], None] = lambda done, total: None


class Layout(Protocol):
    """One way of laying data out on disk."""

    def recognises(self, path: Path) -> bool: ...

    def open(self, request: DataRequest) -> Data: ...
