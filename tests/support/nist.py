"""NIST's 27 nonlinear regressions: their models, and a reader of their files."""

import re

import numpy as np
from numpy import arctan, cos, exp, pi, sin

from snellen import stats


def _cycle(x, period, a, b):
    return a * cos(2 * pi * x / period) + b * sin(2 * pi * x / period)


def _rational(x, *b):
    top = (len(b) + 1) // 2
    return np.polyval(b[:top][::-1], x) / np.polyval([*b[top:][::-1], 1], x)


def _peaks(x, a, b, c, d, e, f, g, h):
    return a * exp(-b * x) + c * exp(-((x - d) ** 2) / e**2) + f * exp(-((x - g) ** 2) / h**2)


def _decays(x, *b):
    return sum(size * exp(-rate * x) for size, rate in zip(b[::2], b[1::2], strict=True))


MODELS = {
    "Bennett5": lambda x, a, b, c: a * (b + x) ** (-1 / c),
    **dict.fromkeys(["BoxBOD", "Misra1a"], lambda x, a, b: a * (1 - exp(-b * x))),
    **dict.fromkeys(["Chwirut1", "Chwirut2"], lambda x, a, b, c: exp(-a * x) / (b + c * x)),
    "DanWood": lambda x, a, b: a * x**b,
    "ENSO": lambda x, *b: b[0] + _cycle(x, 12, *b[1:3]) + _cycle(x, *b[3:6]) + _cycle(x, *b[6:]),
    "Eckerle4": lambda x, a, b, c: a / b * exp(-0.5 * ((x - c) / b) ** 2),
    **dict.fromkeys(["Gauss1", "Gauss2", "Gauss3"], _peaks),
    **dict.fromkeys(["Hahn1", "Kirby2", "Thurber"], _rational),
    **dict.fromkeys(["Lanczos1", "Lanczos2", "Lanczos3"], _decays),
    "MGH09": lambda x, a, b, c, d: a * (x**2 + x * b) / (x**2 + x * c + d),
    "MGH10": lambda x, a, b, c: a * exp(b / (x + c)),
    "MGH17": lambda x, a, b, c, d, e: a + b * exp(-x * d) + c * exp(-x * e),
    "Misra1b": lambda x, a, b: a * (1 - (1 + b * x / 2) ** -2),
    "Misra1c": lambda x, a, b: a * (1 - (1 + 2 * b * x) ** -0.5),
    "Misra1d": lambda x, a, b: a * b * x / (1 + b * x),
    "Nelson": lambda x, a, b, c: a - b * x[0] * exp(-c * x[1]),
    "Rat42": lambda x, a, b, c: a / (1 + exp(b - c * x)),
    "Rat43": lambda x, a, b, c, d: a / (1 + exp(b - c * x)) ** (1 / d),
    "Roszman1": lambda x, a, b, c, d: a - b * x - arctan(c / (x - d)) / pi,
}


def digits(folder, name, start=2):
    """The fewest digits to which the fit's parameters, and its standard deviations, match the certified."""
    lines = (folder / "nist-strd-nls" / f"{name}.dat").read_text().splitlines()
    table = np.array([line.split()[2:] for line in lines[40:60] if re.match(r"\s*b\d+ =", line)], float)
    y, *x = np.loadtxt(lines[60:]).T
    fit = stats.fit_curve(
        MODELS[name], np.squeeze(x), np.log(y) if name == "Nelson" else y, table[:, start - 1]
    )
    pairs = (fit.value, table[:, 2]), (fit.deviations, table[:, 3])
    return [-np.log10(max(np.abs(found / certified - 1).max(), 1e-11)) for found, certified in pairs]
