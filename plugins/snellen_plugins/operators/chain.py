"""Operators one after another.

A chain states a variance if every stage is built in. A stage that asks for ``uint8`` gets its input times 255,
rounded and clipped, and a ``uint8`` output is divided by 255.
"""

import functools
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from snellen import Array, Image, Operator, stats
from snellen_plugins import inner
from snellen_plugins.operators.formulas import Formula
from snellen_plugins.operators.linear_filters import GaussianBlur, GradientMagnitude


class _Guest:
    """Anyone's operator as a stage: it gets the pixels that its traits ask for, with 1 as full scale."""

    def __init__(self, operator: Operator) -> None:
        self.operator, self.traits = operator, inner.traits_of(operator)
        function = getattr(operator.apply, "func", None)  # a plain function comes wrapped
        self.name = getattr(function, "__name__", type(operator).__name__)

    def apply(self, image: Array) -> Array:
        pixels = np.array(image, np.float32)
        if self.traits.pixels == "uint8":
            pixels = Image.quantised(pixels * 255).pixels
        if self.traits.colour and pixels.ndim == 2:
            pixels = np.stack([pixels] * 3, axis=-1)
        output = np.asarray(self.operator.apply(pixels))
        return output / 255 if output.dtype == np.uint8 else output


class Chain:
    """Up to six operators in turn, as in ``chain,first=square-root,second=(gaussian-blur,sigma=2)``.

    A stage may be a chain itself. With no stage named, it is a blur and then the gradient's magnitude. If
    every stage is one of Snellen's, it states the variance, with the correlations between the stages.
    """

    def __init__(
        self,
        first: Operator | None = None,
        second: Operator | None = None,
        third: Operator | None = None,
        fourth: Operator | None = None,
        fifth: Operator | None = None,
        sixth: Operator | None = None,
    ) -> None:
        named = [stage for stage in (first, second, third, fourth, fifth, sixth) if stage is not None]
        self.stages: list[Any] = []
        for stage in named or [GaussianBlur(), GradientMagnitude()]:
            if isinstance(stage, Chain):
                self.stages += stage.stages
            else:
                self.stages.append(stage if isinstance(stage, Formula) else _Guest(stage))
        self.traits = attrs.evolve(inner.joint_traits(*self.stages), colour=False)
        if all(isinstance(stage, Formula) for stage in self.stages):
            self.variance = self._variance

    def apply(self, image: ArrayLike) -> Array:
        return functools.reduce(
            lambda pixels, stage: np.asarray(stage.apply(pixels)), self.stages, np.asarray(image)
        )

    def _variance(self, image: ArrayLike, sigma: ArrayLike) -> Array:
        output = stats.uncertain(image, sigma)
        for stage in self.stages:
            output = stage.formula(output)
        return output.variance
