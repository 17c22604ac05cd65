"""Charts and pictures, described as plain data. The report decides how they look."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from attrs import field, frozen


@frozen
class Series:
    """One curve, with its 95% band if ``low`` and ``high`` are given. None leaves a gap.

    A ``"limit"`` (a ceiling) or ``"chance"`` (a floor) is drawn dashed, in the colour of the data
    series with the same label. ``"points"`` are not joined.

    ``label`` names it in the legend, ``x`` and ``y`` are lists of equal length, and ``role`` says how it is
    drawn.
    """

    label: str
    x: list[float | None]
    y: list[float | None]
    low: list[float | None] = field(factory=list)
    high: list[float | None] = field(factory=list)
    role: Literal["data", "points", "limit", "chance"] = "data"

    @classmethod
    def of(cls, label: str, x: Iterable[float], measurements: Sequence[Any]) -> list["Series"]:
        """The curve through measurements or intervals, followed by their ceiling and floor if they have any."""

        def column(name: str) -> list[float | None]:
            return [getattr(measurement, name, None) for measurement in measurements]

        xs: list[float | None] = list(x)
        series = [cls(label, xs, column("value"), column("low"), column("high"))]
        roles: tuple[Literal["limit", "chance"], ...] = ("limit", "chance")
        return series + [
            cls(label, xs, column(role), role=role)
            for role in roles
            if any(y is not None for y in column(role))
        ]


@frozen
class Chart:
    """Series on shared axes. ``dashes`` gives the legend other names for ``"limit"`` and ``"chance"``.

    Attributes:
        title, x_title, y_title, caption: The words above it, on its axes, and under it.
        series: A list of :class:`Series`.
        x_log, y_log: Whether each axis is logarithmic.
        y_range: (least, greatest), in place of the range that fits the data.
    """

    title: str
    x_title: str
    y_title: str
    series: list[Series]
    caption: str = ""
    x_log: bool = False
    y_log: bool = False
    y_range: tuple[float, float] | None = None
    dashes: dict[str, str] = field(factory=dict)


@frozen
class Marks:
    """Points drawn on a picture, in its pixel coordinates. With ``to``, each has a line to its partner.

    ``boxes`` are rectangles, each as (left, top, right, bottom) from the picture's corner.

    Attributes:
        label: Their name in the legend.
        role: ``"truth"``, ``"found"`` or ``"lost"``, which decides how they look.
        xy: A list of (x, y).
    """

    label: str
    role: Literal["truth", "found", "lost"]
    xy: list[tuple[float, float]]
    to: list[tuple[float, float]] = field(factory=list)
    boxes: list[tuple[float, float, float, float]] = field(factory=list)


@frozen
class Picture:
    """A small image for the report. :func:`snellen.data.picture` makes one.

    Attributes:
        caption: The words under it.
        width, height: In pixels.
        format, base64: ``"png"`` or ``"jpeg"``, and the file's bytes in base64.
        marks: A list of :class:`Marks`.
    """

    caption: str
    width: int
    height: int
    format: Literal["png", "jpeg"]
    base64: str = field(repr=False)
    marks: list[Marks] = field(factory=list)


@frozen
class Level:
    """One place in a :class:`Strip`, whose ``condition`` finds its measurement.

    ``label`` stands under the picture, as "2 px" does, and ``phrase`` in a sentence, as "2 px of blur" does.
    """

    label: str
    phrase: str
    condition: dict[str, Any]
    picture: Picture | None = None


@frozen
class Strip:
    """A row of the eye chart: one ``metric`` at the levels of one sweep, mildest first.

    ``unchanged`` is the condition of the same metric with no perturbation, if that was measured, and
    ``original`` the picture with none, for a strip so short that it has room.
    """

    name: str
    title: str
    metric: str
    levels: list[Level]
    unchanged: dict[str, Any] | None = None
    original: Picture | None = None


@frozen
class Grid:
    """A labelled matrix, such as a confusion matrix. Larger values are shaded darker.

    Attributes:
        title, caption: The words above and under it.
        rows, columns: Their labels.
        values: A list for each row, in ``unit``. None leaves a cell empty.
    """

    title: str
    rows: list[str]
    columns: list[str]
    values: list[list[float | None]]
    unit: str = ""
    caption: str = ""


@frozen
class Listing:
    """Lines of ``text`` under a ``title``, shown as they are in a fixed-width font: a decision tree, for one.

    A ``private`` one names samples in ways that no pseudonym covers, and is left out wherever pictures are.
    """

    title: str
    text: str
    private: bool = False
