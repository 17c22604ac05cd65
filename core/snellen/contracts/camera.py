"""A camera's profile: what its lens, its sensor and its processing do to a scene."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import attrs
from attrs import field, frozen

from snellen.contracts.errors import UsageError

_LEAST_FILL = 8  # full scale over the counts of a full well, at most
_FILL = (0.5, 1.15)  # the share of the counts that a data sheet's full well takes
_WELLS = (2_000, 200_000)  # electrons, of the usual sensors
_MOST_LAG = 8  # px, in the table of the noise's correlation
# A key means nothing without these: electrons become counts by the gain, and counts have a full scale.
_NEEDS = {
    "gain": "bit_depth",
    "noise": "bit_depth",
    "black_level": "bit_depth",
    "gain_confirmed": "gain",
    "read_noise": "gain",
    "full_well": "gain",
    "dsnu": "gain",
    "noise_at": "noise",
}


class Range(NamedTuple):
    least: float
    most: float
    unit: str


def _key(least: float, most: float, unit: str) -> Any:
    return field(default=None, metadata={Range: Range(least, most, unit)})


def _table(rows: Iterable[Iterable[float]] | None) -> tuple[tuple[float, ...], ...] | None:
    return None if rows is None else tuple(tuple(map(float, row)) for row in rows)


def doubt_of_gain(keys: Mapping[str, Any]) -> str:
    """Why a profile's gain seems to be 1/K, which data sheets print beside K; or "" if it does not."""
    if not (gain := keys.get("gain")):
        return ""
    counts, well = 2 ** keys["bit_depth"] - 1 - (keys.get("black_level") or 0), keys.get("full_well")
    if well:
        given, other = well * gain, well / gain
        least, most = (share * counts for share in _FILL)
        effect = f"its full_well comes to {given:,.0f} of the {counts:,.0f} counts above black"
    else:
        given, other, (least, most) = counts / gain, counts * gain, _WELLS
        effect = f"a pixel saturates at {given:,.0f} electrons"
    if least <= given <= most or not least <= other <= most:
        return ""
    return (
        f"The camera's gain seems to be upside down. At {gain:g} counts for each electron {effect}, and at "
        f"{gain:g} electrons for each count, {other:,.0f}. For the second give gain = {1 / gain:.4g}. If the first "
        "is right, as at a raised gain, add gain_confirmed = true."
    )


@frozen(kw_only=True)
class Camera:
    """A camera's profile, in the terms of EMVA 1288. What is None is not stated, and is not simulated.

    The attributes are the keys of ``--camera FILE.toml``, in the order in which light meets them.

    Attributes:
        blur: The standard deviation of the lens's blur in pixels, apart from the pixel's own width.
        distortion: The fraction by which a corner of the frame lies too far out; negative for a barrel.
        vignetting: The fraction of the light that a corner of the frame loses.
        bit_depth: That of the counts in which the other values are given.
        gain: Counts for each electron (K), which sets the shot noise.
        gain_confirmed: Whether the gain is meant, although its reciprocal would suit the other values better.
        read_noise: The temporal dark noise, in electrons.
        black_level: The counts of a pixel in the dark.
        full_well: The saturation capacity, in electrons.
        prnu: The standard deviation of the pixels' sensitivities, as a fraction.
        dsnu: That of their dark signals, in electrons.
        noise, noise_at: In place of ``read_noise``, the temporal noise in counts, before rounding, of a pixel
            whose level is ``noise_at`` counts: by default, black.
        noise_correlation: That of the noise of two pixels, where ``[dy][dx]`` is their distance.
        bayer: The colour filter's pattern, such as ``"RGGB"``. It is undone by bilinear interpolation.
        gamma: Light is stored as its power 1/``gamma``.
        smoothing: The standard deviation, in pixels, of a Gaussian filter on the noisy frame.
        sharpening: The amount of an unsharp mask, whose Gaussian is 1 px wide.
        jpeg: libjpeg's quality.

    >>> Camera(bit_depth=12, gain=0.4, read_noise=6.5, black_level=100).deviation(100)
    2.6
    """

    blur: float | None = _key(0.3, 6, "pixels")
    distortion: float | None = _key(-0.2, 0.2, "a fraction")
    vignetting: float | None = _key(0, 0.9, "a fraction")
    bit_depth: int | None = _key(8, 16, "bits")
    gain: float | None = _key(1e-6, 1e3, "counts for each electron")
    gain_confirmed: bool | None = field(default=None, eq=False)
    read_noise: float | None = _key(0, 1e4, "electrons")
    black_level: float | None = _key(0, 2**15, "counts")
    full_well: float | None = _key(10, 1e8, "electrons")
    prnu: float | None = _key(0, 0.1, "a fraction")
    dsnu: float | None = _key(0, 1e4, "electrons")
    noise: float | None = _key(0, 2**14, "grey levels")
    noise_at: float | None = _key(0, 2**16, "the grey level at which it has that noise")
    noise_correlation: tuple[tuple[float, ...], ...] | None = field(default=None, converter=_table)
    bayer: str | None = None
    gamma: float | None = _key(1, 4, "2.2 for sRGB")
    smoothing: float | None = _key(0, 4, "pixels")
    sharpening: float | None = _key(0, 5, "an unsharp mask's amount")
    jpeg: int | None = _key(1, 100, "a quality")

    def __attrs_post_init__(self) -> None:
        stated = self.stated()
        for name, value in stated.items():
            span = attrs.fields_dict(Camera)[name].metadata.get(Range)
            if span and not span.least <= value <= span.most:
                raise UsageError(
                    f"The camera's {name} must be from {span.least:g} to {span.most:g} ({span.unit}), "
                    f"not {value:g}."
                )
            if name in _NEEDS and _NEEDS[name] not in stated:
                unit = f" ({span.unit})" if span else ""
                raise UsageError(f"The camera's {name}{unit} needs its {_NEEDS[name]} too.")
        if self.read_noise is not None and self.noise is not None:
            raise UsageError(
                "Give the camera's read_noise (electrons) or its noise (grey levels), and not both: to use a data "
                "sheet's read_noise, remove noise and noise_at."
            )
        if self.bayer not in (None, "RGGB", "BGGR", "GRBG", "GBRG"):
            raise UsageError(f"The camera's bayer must be RGGB, BGGR, GRBG or GBRG, not {self.bayer!r}.")
        if not self.gain_confirmed and (doubt := doubt_of_gain(stated)):
            raise UsageError(doubt)
        if self.bit_depth:
            self._check_counts(2**self.bit_depth - 1)
        if (table := self.noise_correlation) is not None and not (
            0 < len(table) <= _MOST_LAG + 1
            and all(len(row) == len(table) and all(abs(value) <= 1 for value in row) for row in table)
            and table[0][0] == 1
        ):
            raise UsageError(
                f"The camera's noise_correlation must be a square table of at most {_MOST_LAG + 1} rows, with "
                "values from -1 to 1, that begins with 1."
            )

    def _check_counts(self, white: int) -> None:
        for name, counts, most in (
            ("black_level", self.black_level, white / 2),
            ("noise_at", self.noise_at, white),
            ("noise", self.noise, white / 4),
            ("gain", self.gain, white / 10),
            ("read_noise", (self.read_noise or 0) * (self.gain or 0), white / 4),
            ("dsnu", (self.dsnu or 0) * (self.gain or 0), white / 4),
        ):
            if counts and counts > most:
                raise UsageError(
                    f"The camera's {name} comes to {counts:g} counts, where a bit_depth of {self.bit_depth} "
                    f"allows {most:g} at most."
                )
        # A sensor's converter is matched to its wells, and a raised gain only ever overfills it.
        if self.full_well and self.gain and (counts := self.full_well * self.gain) < white / _LEAST_FILL:
            raise UsageError(
                f"The camera's full_well comes to {counts:g} counts of {white}. Give it in electrons, not thousands "
                "of them, and the gain in counts for each electron, at this bit_depth."
            )

    def stated(self) -> dict[str, Any]:
        """The keys that have a value."""
        return {name: value for name, value in attrs.asdict(self).items() if value is not None}

    @property
    def states_noise(self) -> bool:
        return bool(self.gain or self.noise)

    def span(self, white: int) -> tuple[float, float]:
        """The counts of black and of saturation, where ``white`` is the greatest that can be stored."""
        black = self.black_level or 0.0
        return black, min(white, black + (self.gain or 1) * (self.full_well or math.inf))

    @property
    def dark_variance(self) -> float:
        """The temporal variance of black, in counts². Below 0 if there is a black level that is not stated."""
        gain, black = self.gain or 0.0, self.black_level or 0.0
        if self.noise is None:
            return (gain * (self.read_noise or 0.0)) ** 2
        return self.noise**2 - gain * (0.0 if self.noise_at is None else self.noise_at - black)

    def deviation(self, level: float) -> float:
        """The temporal noise of a pixel at this level, both in counts, before rounding and processing."""
        return math.sqrt(max(self.dark_variance + (self.gain or 0) * (level - (self.black_level or 0)), 0))
