"""The built-in perturbations: each has one meaning and one unit, whatever kind of algorithm meets it."""

import math

from snellen.contracts.hooks import Perturbation

_NOISE, _GREY, _WARP = "snellen.data.perturbations.noise", f"{__name__}.photometric", f"{__name__}.geometric"


def _degrees(*angles: float) -> tuple[float, ...]:
    return tuple(map(math.radians, angles))


_ENTRIES = (
    Perturbation(
        name="noise", apply=f"{_NOISE}:add_noise", unit="counts", levels=(2, 5, 10, 20, 40),
        phrase="noise σ={:g}", axis="Gaussian noise (grey levels)", label="σ {:g}",
    ),
    Perturbation(
        name="poisson", apply=f"{_NOISE}:add_poisson_noise", unit="photons", levels=(3000, 1000, 300, 100, 30),
        neutral=1e5, limits=(1, 1e5 - 1), log=True,
        title="Shot noise", phrase="shot noise of {:g} photons at full scale", axis="photons at full scale",
        plain="Few photons",
    ),
    Perturbation(
        name="blur", apply=f"{_GREY}:blur", unit="px", levels=(0.5, 1, 2, 3, 5), limits=(0, 50),
        phrase="{:g} px of blur", axis="Gaussian blur (px)", label="{:g} px",
    ),
    Perturbation(
        name="contrast", apply=f"{_GREY}:contrast", unit="factor", levels=(0.5, 0.25, 0.1, 0.05, 0.02),
        neutral=1, limits=(1e-3, 10), log=True,
        shown=100, phrase="{:g}% of the contrast", axis="contrast factor", label="{:g}%", plain="Low contrast",
    ),
    Perturbation(
        name="brightness", apply=f"{_GREY}:brightness", unit="fraction",
        levels=(-0.1, -0.25, -0.5, 0.1, 0.25, 0.5), limits=(-1, 1), sides=("darker", "brighter"),
        shown=100, phrase="brightness {:+g}%", axis="shift (% of full scale)",
        label="{:+g}%", plain=("Darkening", "Brightening"),
    ),
    Perturbation(
        name="gamma", apply=f"{_GREY}:gamma", unit="exponent", levels=(0.7, 0.5, 0.3, 1.5, 2, 3),
        neutral=1, limits=(0.01, 100), log=True, phrase="gamma {:g}", axis="gamma",
        plain=("Low gamma", "High gamma"),
    ),
    Perturbation(
        name="jpeg", apply=f"{_GREY}:jpeg", unit="quality", levels=(75, 40, 20, 10, 3),
        neutral=100, limits=(1, 99), title="JPEG", phrase="JPEG quality {:g}", axis="JPEG quality",
        plain="JPEG quality",
    ),
    Perturbation(
        name="rotation", apply=f"{_WARP}:rotation", moves=True, unit="rad", levels=_degrees(5, 15, 45, 90, 180),
        limits=(0, math.pi + 0.01), shown=math.degrees(1), phrase="a rotation of {:g}°", axis="rotation (degrees)",
        label="{:g}°",
    ),
    Perturbation(
        name="scale", apply=f"{_WARP}:scale", moves=True, unit="factor", levels=(0.8, 0.5, 0.3, 1.25, 2, 3),
        neutral=1, limits=(0.1, 10), log=True, sides=("zoom-out", "zoom-in"),
        phrase="a zoom of ×{:g}", axis="scale factor", label="×{:g}", plain=("Zooming out", "Zooming in"),
    ),
    Perturbation(
        name="viewpoint", apply=f"{_WARP}:viewpoint", moves=True, unit="rad", levels=_degrees(10, 30, 45, 60, 70),
        limits=(0, 1.4), shown=math.degrees(1), phrase="a tilt of {:g}°", axis="tilt (degrees)",
        label="{:g}°", plain="Viewpoint",
    ),
    Perturbation(
        name="translation", apply=f"{_WARP}:translation", moves=True, unit="px", levels=(1, 2, 4),
        phrase="a shift of {:g} px", axis="shift (px)", label="{:g} px", plain="Shift",
    ),
)  # fmt: skip

BUILT_IN = {entry.name: entry for entry in _ENTRIES}
