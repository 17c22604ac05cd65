"""A camera's profile from what its bursts showed. It states only what they can tell."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.camera import Camera, doubt_of_gain
from snellen.data.cameras.burst_reading import BurstReading
from snellen.stats.cameras import noise_spectrum
from snellen.stats.cameras.image_noise import SensorNoise, transfer_line

_DARK = re.compile(r"(?<![a-z])(darks?|bias|capped)(?![a-z])", re.IGNORECASE)
_FLAT = re.compile(r"(?<![a-z])flats?(field)?(?![a-z])", re.IGNORECASE)
_LEAST_RISE = 0.15  # of the variance over the levels that were seen, from which it counts as shot noise
_MOST_MISFIT = 0.25  # of the line's variance, in nine bands of ten


class Profile(NamedTuple):
    """``remarks`` say why a key is missing. ``typical`` is the noise half-way up the scenes' edges, in counts."""

    camera: Camera
    remarks: list[str]
    typical: float


def named_dark(name: str) -> bool:
    return bool(_DARK.search(name))


def named_flat(name: str) -> bool:
    return bool(_FLAT.search(name))


def dark_bursts(readings: Mapping[str, BurstReading], white: int) -> list[str]:
    """Those that are named as taken in the dark, and that look it: even, and as dark as anything that was seen."""
    darkest = min(reading.levels[0] for reading in readings.values())

    def looks_dark(own: BurstReading) -> bool:
        reach = 4 * math.sqrt(own.variances.mean() + max(own.pattern, 0)) + 1
        return bool(own.levels[-1] - darkest <= 2 * reach and darkest < white / 4 and math.isnan(own.blur))

    return [name for name, own in readings.items() if named_dark(name) and looks_dark(own)]


def noise_line(readings: Sequence[BurstReading], white: int) -> SensorNoise | None:
    """Their photon transfer line, without rounding; None if their noise is not that of one linear sensor."""
    levels, variances = _bands(readings)
    line = transfer_line(levels, variances, white)
    if abs(line.gain) * np.ptp(levels) < _LEAST_RISE * variances.mean():
        line = SensorNoise(0.0, float(variances.mean()))
    misfit = np.abs(line.offset + line.gain * levels - variances) / (variances + noise_spectrum.ROUNDING)
    return line if line.gain >= 0 and np.quantile(misfit, 0.9) <= _MOST_MISFIT else None


def _bands(readings: Sequence[BurstReading]) -> tuple[Array, Array]:
    return np.concatenate([r.levels for r in readings]), np.concatenate([r.variances for r in readings])


def profile_of(readings: Mapping[str, BurstReading], white: int) -> Profile:
    """From each burst's reading, by the name of its folder or file."""
    dark = dark_bursts(readings, white)
    every, lit = list(readings.values()), [own for name, own in readings.items() if name not in dark]
    edged = [own for own in lit if not math.isnan(own.blur)]
    shown, line, remarks = edged or lit or every, noise_line(every, white), []
    level = float(np.mean([own.edge_level for own in shown]))
    variance = np.mean([np.interp(own.edge_level, own.levels, own.variances) for own in shown])
    qualities = sorted(own.jpeg for own in shown)
    if qualities[0] != qualities[-1]:
        remarks.append("The bursts differ in their JPEG quality, of which the middle one is stated.")
    covariance = np.mean([own.covariance for own in shown], axis=0)
    unsharpened = float(covariance[0, 0])
    keys: dict[str, Any] = {
        "bit_depth": white.bit_length(),
        "noise": math.sqrt(unsharpened * max(line.offset + line.gain * level if line else variance, 0)),
        "noise_correlation": noise_spectrum.trimmed(
            covariance, min(own.samples for own in shown) * len(shown)
        ),
        "sharpening": float(np.mean([own.sharpening for own in shown])) or None,
        "jpeg": qualities[len(qualities) // 2] or None,
    }
    typical = keys["noise"]
    if edged:
        keys["blur"] = float(np.clip(np.median([own.blur for own in edged]), 0.3, 6))
    else:
        remarks.append("No blur is stated: the scenes have too few sharp edges.")
    if line and line.gain:
        keys |= {"gain": unsharpened * line.gain, "noise_at": level}
    elif line:
        remarks.append("No gain is stated: the noise is not seen to grow with the level.")
    else:
        remarks.append(
            "No gain is stated: the noise follows no one line against the level, as happens after gamma or when "
            "the camera's settings change. The noise is that at the level of the scenes' edges."
        )
    if dark:
        keys |= _from_the_dark([readings[name] for name in dark], readings, keys.get("gain"), unsharpened)
        if "read_noise" in keys and "prnu" not in keys:
            remarks.append(
                "No PRNU is stated: it needs a burst of an even surface, in a folder named flat."
                if "dsnu" in keys
                else "No PRNU, DSNU or full well is stated: the camera's processing hides them."
            )
    else:
        remarks.append(
            "No black level, read noise or DSNU is stated: those need a burst with the lens capped, in a folder "
            "named dark."
        )
        if named := [name for name in readings if named_dark(name)]:
            remarks.append(f"{named[0]} is not evenly dark, so it counts as an ordinary scene.")
    if keys["noise_correlation"] or keys["sharpening"] or keys["jpeg"]:
        remarks.append(
            "The camera processes its frames. These values give frames like them, and need not be the sensor's own."
        )
    rounded: dict[str, Any] = {
        key: float(f"{v:.4g}") if isinstance(v, float) else v for key, v in keys.items()
    }
    rounded["gain_confirmed"] = bool(doubt_of_gain(rounded)) or None  # it was measured, not typed
    return Profile(Camera(**rounded), remarks, typical)


def _from_the_dark(
    dark: Sequence[BurstReading], readings: Mapping[str, BurstReading], gain: float | None, unsharpened: float
) -> dict[str, Any]:
    black, variance = (float(values.mean()) for values in _bands(dark))
    keys: dict[str, Any] = {"black_level": black}
    if not gain:
        return keys
    fixed = max(float(np.mean([own.pattern for own in dark])), 0)
    keys |= {"noise": None, "noise_at": None, "read_noise": math.sqrt(unsharpened * variance) / gain}
    if any(
        own.sharpening or noise_spectrum.trimmed(own.covariance, own.samples) for own in readings.values()
    ):
        return keys  # the fixed pattern is filtered too
    keys["dsnu"] = math.sqrt(fixed) / gain
    if full := [own.saturation for own in readings.values() if not math.isnan(own.saturation)]:
        keys["full_well"] = (max(full) - black) / gain
    if flat := [own for name, own in readings.items() if named_flat(name) and math.isnan(own.blur)]:
        brightest = max(flat, key=lambda own: own.levels.mean())
        prnu = math.sqrt(max(brightest.pattern - fixed, 0)) / (brightest.levels.mean() - black)
        keys |= {"prnu": float(prnu)} if 0 <= prnu <= 0.1 else {}
    return keys
