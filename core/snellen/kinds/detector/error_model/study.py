"""Which of a detector's points will be found again under noise, and how precisely?"""

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from attrs import frozen

from snellen import Context, Image, Skip, Trial, UsageError, data, stats, study
from snellen.data.perturbations import noise_trials
from snellen.data.perturbations.noise_trials import NoiseTrial
from snellen.kinds.detector import bursts, stimuli
from snellen.kinds.detector.error_model import validation
from snellen.kinds.detector.error_model.validation import Tested
from snellen.kinds.detector.pairing import distinct
from snellen.stats.cameras.error_model import LEAST_POINTS, RADIUS, ErrorModel, constant_log_likelihood
from snellen.stats.cameras.image_noise import SensorNoise, estimate_sensor
from snellen.stats.cameras.local_structure import POINTS, local_structure

MODEL = "error-model"
_EVIDENT = 0.75  # of the noise given: an image that shows this much has it already
_LIKELY = 0.9


@frozen
class AddNoise(study.Step[int | None]):
    number: int
    view: data.View

    def artefact(self, context: Context) -> str:
        return f"{MODEL} {context.subject.name} view-{self.number}"

    def run(self, trial: Trial) -> int | None:
        """How many points were found again, or None if there were none to find. The trials are kept."""
        context, rng = trial.context, np.random.default_rng(self.seed)
        image, edges = study.load(context, self.view), context.subject.traits.finds == "edges"
        trials = noise_trials.noise_trials(
            lambda i: distinct(trial.detect(i)), image, _levels(context), rng, edges
        )
        trial.keep(self.artefact(context), trials)
        return int(sum(t.repeats.found.sum() for t in trials if t.present)) if trials else None


@frozen
class Fit(study.Step[tuple[ErrorModel, list[Tested]]]):
    """Learns from all scenes but the ``held_out`` ones, and is tested on those."""

    views: dict[str, str]  # the scene of each artefact
    held_out: list[str]

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(self.views)

    def run(self, trial: Trial) -> tuple[ErrorModel, list[Tested]]:
        trials = [(scene, one) for key, scene in self.views.items() for one in trial.artefact(key)]
        training = [one for scene, one in trials if scene not in self.held_out]
        model = noise_trials.learn_from(training, steps=trial.context.by_effort(200, 300, 1500))
        tests = [(scene, one) for scene, one in trials if scene in self.held_out]
        return model, _tested(trial.context, model, training, tests)


class ErrorLearning(study.OnData):
    inputs = 1

    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        if context.data is None and context.settings.effort == "quick":
            raise Skip("A quick run learns an error model only from your own images, given with --data.")
        _levels(context)
        if not (finished := sorted(done.of(AddNoise), key=lambda pair: pair[0].number)):
            chosen = study.in_fair_order(context, _views(context))
            noisy = [AddNoise(view.scene, context.seed(MODEL, i, view.image), i, view) for i, view in chosen]
            return [*bursts.steps(context), *noisy]
        bursts.sensors(done)
        useful = {step: repeats for step, repeats in finished if repeats is not None}
        if (total := sum(useful.values())) < LEAST_POINTS:
            raise Skip(f"Under {LEAST_POINTS} of its points were found again, too few to learn from.")
        scenes, folds = list(dict.fromkeys(step.scene for step in useful)), context.by_effort(2, 4, 5)
        held_out = [
            held
            for held in (scenes[i::folds] for i in range(min(folds, len(scenes))))
            if total - sum(n for step, n in useful.items() if step.scene in held) >= LEAST_POINTS
        ]
        views = {step.artefact(context): step.scene for step in useful}
        return [Fit("", 0, views, held) for held in [[], *held_out]]

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        if not (final := done.seen(Fit, held_out=[])):
            raise Skip("The model could not be fitted.")
        model = attrs.evolve(
            final[0][0], sensor=bursts.mean_sensor(bursts.sensors(done)), white=context.white
        )
        summary = study.Summary(
            method=(
                f"Noise is added to {study.source(context)}, and a small network learns from local structure, "
                "score and noise "
                f"whether each of the {POINTS} strongest points comes back within {RADIUS:g} px, and how it "
                "scatters: as a Gaussian core plus outliers. Every figure is from scenes that the model in "
                "question never saw, and the saved model is learnt from them all."
            ),
            notes=[
                "The model predicts scatter, not bias: an error that every exposure shares is invisible to it."
            ],
            models={MODEL: {"detector": context.subject.name} | model.to_plain()},
        )
        if model.whole_pixels:
            summary.notes.append("It returns whole pixels, so every variance is at least 1/12 px².")
        validation.report(summary, [test for _, tests in done.seen(Fit) for test in tests])
        summary.notes.extend(study.images(context).describe(_views(context)))
        return summary

    def predict(self, plain: Any, images: list[Image], trial: Trial) -> dict[str, Any]:
        model, image, given = ErrorModel.from_plain(plain), images[0], trial.context.settings.noise
        found = distinct(trial.call("detect", image)).take(slice(POINTS))
        if not len(found):
            return {"sentences": ["It finds no point in this image."], "values": {"points": 0}, "points": {}}
        structure = local_structure(noise_trials.unit_grey(image), found)
        noise, present, origin = _noise(image, structure.level, given, model.sensor)
        probability, outliers, covariance = model.predict(structure, noise / image.white, present)
        errors, usual = np.sqrt(np.trace(covariance, axis1=1, axis2=2)), float(np.median(noise))
        least, most = (level * image.white for level in model.noise_range)
        where = "without that noise" if present else "once that noise is added"
        sentences = [
            f"The noise is {usual:.3g} counts of {image.white}, {origin}.",
            f"Of its {len(found)} strongest points, {probability.mean():.0%} should be found again {where}, and "
            f"{(probability >= _LIKELY).sum()} have a chance of {_LIKELY:.0%} or more.",
            f"The median point should scatter by {np.median(errors):.2g} px RMS about its noise-free position. "
            "That is scatter only: the model knows nothing of bias.",
        ]
        if not 0.99 * least <= usual <= 1.01 * most:
            sentences.append(
                f"The model was learnt at noise {least:.3g} to {most:.3g}, so this is extrapolated."
            )
        values = {"points": len(found), "noise": usual, "repeatability": probability.mean()}
        points = {"x": found.xy[:, 0], "y": found.xy[:, 1], "score": found.score, "probability": probability}
        entries = {"var_x": covariance[:, 0, 0], "var_y": covariance[:, 1, 1], "cov_xy": covariance[:, 0, 1]}
        return {
            "sentences": sentences,
            "values": values | {"median_error": np.median(errors)},
            "points": points | {"error": errors} | entries | {"outlier_share": outliers},
        }


def _views(context: Context) -> list[data.View]:
    return study.views(context, *context.by_effort((8, 8), (12, 24), (96, 192)), MODEL, stimuli.crop(context))


def _levels(context: Context) -> list[float]:
    """The user's noise levels, with one to each side if they are too few to learn a trend from."""
    levels = [level for level in context.noise_levels(*noise_trials.NOISE) if level > 0]
    if not levels:
        raise Skip("It learns from added noise, and --noise is 0.")
    return levels if len(levels) > 2 else [levels[0] / 2, *levels, levels[-1] * 2]


def _noise(
    image: Image, level: Any, given: Sequence[float] | None, sensor: SensorNoise | None
) -> tuple[Any, bool, str]:
    """Each point's noise in counts, whether the image has it already, and how it is known."""
    if given and len(given) > 1:
        raise UsageError("A prediction is for one noise level.")
    if sensor and not given:
        return sensor.at(level * image.white), True, "from the gain and read noise that the burst showed"
    each = estimate_sensor(image.grey().pixels, image.white).at(level * image.white)
    if not given:
        return each, True, "estimated from the image"
    own = np.median(each)
    present = own >= _EVIDENT * given[0]
    origin = "as given" if present else f"as given; the image shows only {own:.3g}, so it is taken as added"
    return np.full(len(level), given[0]), present, origin


def _tested(
    context: Context, model: ErrorModel, training: list[NoiseTrial], tests: list[tuple[str, NoiseTrial]]
) -> list[Tested]:
    """Each held-out trial beside what the model, and its constant rival at that noise, expected of it."""

    def moves(trials: Sequence[NoiseTrial]) -> Any:
        return np.concatenate([one.repeats.moves[one.repeats.found] for one in trials]).astype(float)

    results = []
    for noise in sorted({one.noise for _, one in tests}):
        own = [(scene, one) for scene, one in tests if one.noise == noise]
        alike = [one for one in training if one.noise == noise and one.present and one.repeats.found.any()]
        rival = constant_log_likelihood(moves(alike or training), moves([one for _, one in own]))
        ends = np.cumsum([one.repeats.found.sum() for _, one in own])[:-1]
        for (scene, one), constant in zip(own, np.split(rival, ends), strict=True):
            expected, found = model.apply(one.repeats.inputs, one.repeats.axes), one.repeats.found
            tested = Tested(
                scene=scene,
                noise=float(f"{noise * context.white:.12g}"),
                present=one.present,
                pulls=stats.standardise(moves([one]), expected.covariance[found]).astype(np.float32),
                gain=float((model.log_likelihood(one.repeats) - constant).sum()),
                outliers=expected.outlier_share[found].sum(),
                probability=expected.probability.astype(np.float32),
                found=found,
                partners=one.partners,
            )
            results.append(tested)
    return results
