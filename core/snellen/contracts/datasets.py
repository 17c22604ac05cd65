"""What a data layout does, and what its data must offer to feed the built-in studies."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from attrs import frozen

from snellen.contracts.settings import Settings

if TYPE_CHECKING:
    from snellen.contracts.arrays import Array
    from snellen.contracts.image import Image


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


@runtime_checkable
class Images(Data, Protocol):
    """Images by index. These attributes are optional, and all but ``pairs`` have an entry for each image.

    Attributes:
        names: What a report calls each. They must differ.
        scenes: Images with equal entries count as one unit. Without it, near-identical ones do.
        pairs: ``(first, second, truth)``: two indices, and either the 3×3 homography from the first to the
            second or the first's map of disparities, with NaN where they are unknown.
    """

    def __len__(self) -> int: ...

    def image(self, index: int) -> "Image": ...


@runtime_checkable
class Labelled(Images, Protocol):
    """:class:`Images` with a class for each. An optional ``test`` says whether each is held out."""

    @property
    def labels(self) -> Sequence[object]: ...


@runtime_checkable
class Features(Data, Protocol):
    """(N, D) numbers, NaN where missing, and a class for each row.

    It may have ``names``, ``scenes`` and ``test``, as :class:`Labelled` may, and the names of its ``columns``.
    """

    @property
    def features(self) -> "Array": ...

    @property
    def labels(self) -> Sequence[object]: ...


@frozen
class DataRequest:
    """A ``path`` to open, with the run's ``settings`` and the number of ``workers`` that may read it.

    A slow layout calls ``progress(done, total)``, which also shows that it is alive.
    """

    path: Path
    settings: Settings = Settings()
    workers: int = 1
    progress: Callable[[int, int], None] = lambda done, total: None


class Layout(Protocol):
    """One way of laying data out on disk."""

    def recognises(self, path: Path) -> bool: ...

    def open(self, request: DataRequest) -> Data: ...
