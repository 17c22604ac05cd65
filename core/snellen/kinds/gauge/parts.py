"""Drawn parts whose size or direction is known exactly, and the least error with which it can be measured."""

import math

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Image, stats
from snellen.data.imaging.geometry import transform
from snellen.data.problems import Rigid
from snellen.data.synthetic.optics import Optics
from snellen.data.synthetic.tiles import TileCamera

WIDTH, HEIGHT = 176, 144
LENGTHS = (24.0, 72.0)  # px, of a disc's diameter and a bar's width
OF_DIAMETER = {"diameter": 1.0, "radius": 0.5, "circumference": math.pi}
POLARITIES = ("bright", "dark")

# A long part ends outside the frame, and short of the tile's next copy of the frame.
_TILE, _REACH = 288, 145.0
_FRAME = np.s_[:HEIGHT, :WIDTH]
_ROD = np.array([52.0, 5.0])  # half its length and width
_OPENINGS = (math.radians(30), math.radians(120))
_LEAN = math.radians(20)  # the most by which a direction strays from its pose
_AXES = {"upright": math.pi / 2, "level": 0.0, "V": -math.pi / 2, "Λ": math.pi / 2, "<": 0.0}
_CORNERS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
_STEP = 1e-4


@frozen
class Presentation:
    """What is measured, and how the part is put before the camera.

    Attributes:
        polarity: Whether the part is brighter or darker than its background.
        pose: One of :attr:`poses`.
        centred: Whether it is within half a pixel of the middle of the image.
    """

    measures: str
    polarity: str = "bright"
    pose: str = "any"
    centred: bool = False

    @property
    def shape(self) -> str:
        return self.measures.partition("-")[0]

    @property
    def quantity(self) -> str:
        return self.measures.partition("-")[2]

    @property
    def unit(self) -> str:
        return "rad" if self.quantity in ("angle", "direction") else "px"

    @property
    def poses(self) -> tuple[str, ...]:
        """The most demanding first."""
        return "any", *{"disc": (), "wedge": ("V", "<", "Λ")}.get(self.shape, ("upright", "level"))

    @property
    def part(self) -> str:
        """Such as "dark upright bar"."""
        pose = "" if self.pose == "any" else f"{self.pose}-shaped" if self.shape == "wedge" else self.pose
        return " ".join(filter(None, [self.polarity, "centred" * self.centred, pose, self.shape]))

    @property
    def condition(self) -> dict[str, str | float]:
        return {"quantity": self.quantity, "part": self.part}


@frozen(eq=False)
class Part:
    """One part in one place.

    Attributes:
        size: A disc's diameter, a bar's width or a wedge's opening.
        axis: The direction of its length, from +x towards +y.
        levels: Those of the darker and the brighter side, as shares of full scale.
    """

    shown: Presentation
    size: float
    axis: float
    xy: Array
    levels: Array

    @classmethod
    def draw(cls, shown: Presentation, rng: np.random.Generator, at: Array | None = None) -> "Part":
        """``at`` places its size and its direction in their ranges, from 0 to 1. Otherwise they are random."""
        large, turned = rng.random(2) if at is None else at
        size = float(np.interp(large, (0, 1), _OPENINGS if shown.shape == "wedge" else LENGTHS))
        lean = _LEAN * (2 * turned - 1) * (shown.quantity == "direction")
        axis = math.tau * turned if shown.pose == "any" else _AXES[shown.pose] + lean
        # A disc is far enough from the middle row and column that neither is as long as its diameter.
        reach = 0.3 * size if shown.shape == "disc" else 10
        offset = reach * rng.uniform(0.8, 1.2, 2) * rng.choice([-1, 1], 2) * (not shown.centred)
        xy = np.array([WIDTH - 1, HEIGHT - 1]) / 2 + offset
        return cls(shown, size, axis, xy, rng.uniform([0.16, 0.76], [0.24, 0.84]))

    def put_back(self, rng: np.random.Generator) -> "Part":
        """The same part, within half a pixel of the same place."""
        return attrs.evolve(self, xy=self.xy + rng.uniform(-0.5, 0.5, 2))

    @property
    def truth(self) -> float:
        if self.shown.quantity == "direction":
            return self.axis
        return self.size * OF_DIAMETER.get(self.shown.quantity, 1)

    def spectrum(self, lens: TileCamera) -> Array:
        match self.shown.shape:
            case "disc":
                return lens.disc(self.size / 2)
            case "bar":
                outline = _CORNERS * [_REACH, self.size / 2]
            case "rod":
                outline = _CORNERS * _ROD
            case shape:
                first, last = (0, math.pi) if shape == "edge" else (-self.size / 2, self.size / 2)
                rim = np.linspace(first, last, 7)
                outline = np.vstack([[0, 0], _REACH * np.column_stack([np.cos(rim), np.sin(rim)])])
        return lens.polygon(transform(Rigid().matrix(np.array([self.axis, 0, 0])), outline))

    def cover(self, lens: TileCamera, spectrum: Array | None = None) -> Array:
        """The share of each pixel's light that comes from the part."""
        return lens.record(self.spectrum(lens) if spectrum is None else spectrum, self.xy)[_FRAME]

    def lit(self, cover: Array, polarity: str, white: int) -> Image:
        """The scene, free of noise."""
        ground, own = white * (self.levels if polarity == "bright" else self.levels[::-1])
        return Image(ground + (own - ground) * cover, white)

    def slopes(self, lens: TileCamera) -> Array:
        """(parameters, pixels) the cover's derivatives: by the truth, and then by all else that is unknown."""
        spectrum = self.spectrum(lens)
        cover = self.cover(lens, spectrum)
        larger = attrs.evolve(self, size=self.size + _STEP)
        turned = attrs.evolve(self, axis=self.axis + _STEP)
        wanted, other = (turned, larger) if self.shown.quantity == "direction" else (larger, turned)
        by_truth = (wanted.cover(lens) - cover) / (wanted.truth - self.truth)
        by_x, by_y, by_blur = (slope[_FRAME] for slope in lens.derivatives(spectrum, self.xy))
        # A slide along a straight edge changes nothing, and its rounding errors must not pass for a parameter.
        across = [by_y * math.cos(self.axis) - by_x * math.sin(self.axis)]
        place = across if self.shown.shape in ("bar", "edge") else [by_x, by_y]
        rest = [other.cover(lens) - cover, *place, by_blur, cover, np.ones_like(cover)]
        return np.reshape([by_truth, *rest], (len(rest) + 1, -1))

    def bound(self, slopes: Array, information: Array, white: int) -> float:
        """The least variance of any unbiased reading."""
        contrast = white * np.ptp(self.levels)
        return float(stats.cramer_rao(slopes * contrast, information.ravel(), 1)[0, 0])


def lens_of(optics: Optics) -> TileCamera:
    return TileCamera(_TILE, optics)
