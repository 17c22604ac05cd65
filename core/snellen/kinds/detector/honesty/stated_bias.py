"""Whether bias, and not scatter, is why a detector's stated errors are too small."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from snellen import Measurement, stats
from snellen.kinds.detector.honesty.pulls import Shot, by_condition
from snellen.kinds.detector.honesty.scatter_check import SCATTER_SCALE
from snellen.kinds.detector.position_errors import axis_phrase, bias_design
from snellen.study import audits
from snellen.study.diagnosis.coordinates import offset_phrase

_FEWEST = 30  # features; a fit to fewer would take away too much of their scatter


class _Bias(NamedTuple):
    """The error scale with a bias and without it, and a phrase that says what the bias is."""

    biased: float
    unbiased: float
    phrase: str


def explained(
    audit: audits.Audit, shots: Sequence[Shot], on_photographs: Sequence[Measurement]
) -> audits.Audit:
    """``audit``, with a word on the bias if that alone is more than the tolerance allows."""
    if not any(finding.code == "overconfident" for finding in audit.findings):
        return audit
    fits = [fit for condition, own in by_condition(shots).items() if (fit := _fit(*condition, own))]
    worst = max(fits, key=lambda fit: fit.biased / fit.unbiased, default=None)
    if not worst or worst.biased <= audits.SCALE_TOLERANCE[1] * max(worst.unbiased, 1):
        return audit
    text = (
        f" Bias is a cause, and covariances that describe only scatter cannot cover it: {worst.phrase}. Without "
        f"that mean bias, actual over stated error there would be {worst.unbiased:.3g} and not {worst.biased:.3g}."
    )
    scatter = np.array([row.value for row in on_photographs if row.metric == SCATTER_SCALE.name], float)
    if np.isfinite(scatter).any():
        text += f" On photographs, where all bias cancels, it is at most {np.nanmax(scatter):.3g}."
    return audit._replace(
        verdict=attrs.evolve(audit.verdict, reason=audit.verdict.reason + text),
        findings=[attrs.evolve(finding, message=finding.message + text) for finding in audit.findings],
    )


def _fit(feature: str, noise: float, shots: Sequence[Shot]) -> _Bias | None:
    """The biases of the localisation study, by least squares."""
    pulls, axes, covariances = (
        np.concatenate([getattr(shot, name) for shot in shots]) for name in ("pulls", "axes", "covariances")
    )
    if len(pulls) < _FEWEST:
        return None
    errors = (np.linalg.cholesky(covariances) @ pulls[..., None])[..., 0]
    design = bias_design(axes, errors.shape[1])
    bias = np.linalg.lstsq(design.reshape(-1, 3), errors.ravel())[0]
    unbiased = stats.error_scale([stats.standardise(errors - design @ bias, covariances)]).value
    turning = abs(bias[2]) > np.hypot(*bias[:2])
    where = (
        f"lie {axis_phrase(bias[2])} the true ones" if turning else f"are offset by {offset_phrase(bias[:2])}"
    )
    return _Bias(
        stats.error_scale([pulls]).value, max(unbiased, 1e-9), f"at noise {noise:g} its {feature}s {where}"
    )
