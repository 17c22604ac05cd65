"""The stability study's experiment: one scene, shown many times under each noise."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import Factory, define, frozen

from snellen import Array, ContractError, Image, Operator, Trial, TrialFailed, data, study
from snellen.kinds.operator.stability import output_noise, stimuli

_FEWEST_DRAWS = 8
_GLANCE_DRAWS = (
    6  # so that at a second a call, a minute holds two scenes for each headline with time to spare
)
_AUDITED_DRAWS = 4
_MAP_DRAWS = 128
_MOST_VALUES = 2**25  # in one stack of outputs


class Key(NamedTuple):
    noise: float
    law: str
    signal: str

    def condition(self, **more: float | str) -> study.Condition:
        return self._asdict() | more


@define
class Noise:
    """The noise of the outputs for one scene. The fields with defaults are not measured under every key."""

    key: Key
    variance: float
    border: float
    variation: float  # squared, as are the stages'
    input: float  # the images' own variance
    correlations: dict[str, list[float]] = Factory(dict)
    pulls: dict[str, Array] = Factory(dict)
    stages: list[float] = Factory(list)
    map: Array | None = None


Cases = list[tuple[str, Noise]]  # each with its scene, of which a photograph may give several crops


class Exposed(NamedTuple):
    case: Noise | None
    stages: list[str]
    scene: Array | None


@frozen
class Expose(study.Step[Exposed]):
    """A drawn scene, or the ``view`` of a photograph, under one noise.

    Attributes:
        mapped: Whether it gives the report's pictures.
        glance: Whether it takes only the fewest draws, for a run that has no time for more.
    """

    key: Key
    view: data.View | None
    headline: bool
    mapped: bool = False
    glance: bool = False

    def run(self, trial: Trial) -> Exposed:
        context, rng, (noise, law, signal) = trial.context, np.random.default_rng(self.seed), self.key
        if self.view:
            photograph = study.load(context, self.view)
            scene = photograph.pixels / photograph.white
        else:
            scene = stimuli.pattern(signal, stimuli.size_for(context), rng)
        stages, first = (
            _stages_of(trial.algorithm),
            self.key[:2] == (stimuli.noise_levels(context)[0], "gaussian"),
        )
        names = [str(getattr(stage, "name", type(stage).__name__)) for stage in stages]
        count = _GLANCE_DRAWS if self.glance else _MAP_DRAWS if self.mapped else context.by_effort(32, 48, 64)
        images = stimuli.expose(context, scene, law, noise, count, context.seed(self.seed, law, noise))
        shown, stack, shape = _outputs(trial, images)
        if stack is None:
            if self.glance:  # which a single failed call spoils
                return Exposed(None, names, None)
            raise TrialFailed
        inputs = output_noise.interior(np.array([image.pixels for image in shown]))
        given = stimuli.as_shown(context, output_noise.variances(inputs).mean())
        case = Noise(self.key, *output_noise.describe(stack), given)
        if first and signal == "high":
            case.correlations = output_noise.correlations(stack)
        if self.mapped:
            case.map = output_noise.noise_map(stack)
        if law == "gaussian" and "variance" in context.subject.methods:
            audited = [shown[0], *shown[-1 if self.glance else -_AUDITED_DRAWS :]]
            with contextlib.suppress(TrialFailed):
                case.pulls = output_noise.pulls(stack, _claims(trial, audited, noise, shape), rng)
        if stages and first and not self.glance:
            case.stages = _by_stage(trial, stages, images)
        return Exposed(
            case, names, Image.quantised(scene * 255).grey().pixels if self.mapped and first else None
        )


def _outputs(trial: Trial, images: list[Image]) -> tuple[list[Image], Array | None, tuple[int, ...]]:
    """The images whose calls worked, the stack of their outputs if there are enough, and an output's shape."""
    shown, outputs = [], []
    for image, output in zip(images, trial.map("apply", images), strict=True):
        if output is not None:
            outputs.append(output)
            shown.append(image)
        if len(outputs) >= _FEWEST_DRAWS and len(outputs) * outputs[0].size > _MOST_VALUES:
            break
    if len({output.shape for output in outputs}) > 1:
        raise ContractError("apply() must return the same shape for images of the same size.")
    if len(outputs) < min(_FEWEST_DRAWS, len(images)) or not outputs[0].size:
        return shown, None, ()
    planes = [output_noise.as_planes(output, images[0].size) for output in outputs]
    return shown, np.array(planes), outputs[0].shape


def _claims(trial: Trial, shown: list[Image], noise: float, shape: tuple[int, ...]) -> list[Array]:
    sigma = math.sqrt(stimuli.as_shown(trial.context, noise**2 + 1 / 12))  # rounding is noise too
    claims = [trial.call("variance", image, sigma) for image in shown]
    if any(claim.shape != shape or claim.min() < 0 for claim in claims):
        raise ContractError(f"variance() must return no negative value, in the shape of apply()'s: {shape}.")
    return [output_noise.as_planes(claim, shown[0].size) for claim in claims]


def _stages_of(operator: Any) -> list[Any]:
    """Its ``stages``, if those are operators: the name may mean something else to its author."""
    stages = getattr(operator, "stages", None)
    chained = isinstance(stages, list | tuple) and all(isinstance(stage, Operator) for stage in stages)
    return list(stages or ()) if chained else []


@frozen
class _FirstStages:
    stages: Sequence[Any]

    def apply(self, image: Any) -> Any:
        for stage in self.stages:
            image = stage.apply(image)
        return image


def _by_stage(trial: Trial, stages: list[Any], images: list[Image]) -> list[float]:
    variations = []
    for count in range(1, len(stages) + 1):
        trial.use(_FirstStages(stages[:count]))
        stack = _outputs(trial, images)[1]
        variations.append(math.nan if stack is None else output_noise.squared_variation(stack))
    trial.use()
    return variations
