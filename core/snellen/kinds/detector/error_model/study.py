"""How far will a detector's points err between views, and which will be found again under noise?

The model of views is learnt from the 1,000 strongest points, in copies tilted by 5° to 35°, turned by up to 15°,
zoomed by up to 1.25, blurred by 0.4 to 0.7 px, and noisy; if the detector has descriptors, from those that they
match. No real pair is learnt from. The noise is even, from 1 to 20 grey levels or ``--noise``, whatever ``--gain``
is, since the model is applied at each point's own noise. For edges only the move across counts, and its variance is
stated in every direction.

A model records its detector's 50 strongest points in one bundled photograph, by which ``with-errors`` refuses
another detector. Models of 0.3.0 and of random detectors have no such record.
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np
from attrs import frozen

from snellen import Array, Context, Features, Image, Skip, Trial, UsageError, data, stats, study
from snellen.data.perturbations import fingerprints, noise_trials
from snellen.data.perturbations.noise_trials import NoiseTrial
from snellen.kinds.detector import bursts, stimuli
from snellen.kinds.detector.error_model import validation
from snellen.kinds.detector.error_model.validation import Tested
from snellen.kinds.detector.honesty import between_views, real_pairs
from snellen.kinds.detector.pairing import distinct
from snellen.stats.cameras.image_noise import SensorNoise, estimate_sensor
from snellen.stats.error_model import (
    BETWEEN,
    LEAST_POINTS,
    RADIUS,
    ErrorModel,
    constant_log_likelihood,
)
from snellen.stats.local_structure import POINTS, local_structure

MODEL = "error-model"
_EVIDENT = 0.75  # of the noise given: an image that shows this much has it already
_LIKELY = 0.9
_PLAINLY = "How predictable its errors are", "actual ÷ predicted error, on $data"


class Followed(NamedTuple):
    """How many points were found again between frames and between views, and whether they have descriptors."""

    frames: int
    views: int
    describes: bool


class Fitted(NamedTuple):
    """``warps`` has the scene and the pulls of each held-out warp."""

    frames: ErrorModel
    views: ErrorModel | None
    tests: list[Tested]
    warps: list[tuple[str, Array]]


@frozen
class AddNoise(study.Step[Followed | None]):
    number: int
    view: data.View
    levels: list[float]

    def artefact(self, context: Context) -> str:
        return f"{MODEL} {context.subject.name} view-{self.number}"

    def run(self, trial: Trial) -> Followed | None:
        """None if there were no points to find. The trials are kept."""
        context, rng, described = trial.context, np.random.default_rng(self.seed), []
        image, edges = study.load(context, self.view), context.subject.traits.finds == "edges"

        def detect(shown: Image) -> Features:
            found = distinct(trial.detect(shown))
            described.append(found.descriptors is not None)
            return found

        trials = noise_trials.noise_trials(detect, image, self.levels, rng, edges, _warps(context))
        trial.keep(self.artefact(context), trials)
        frames, views = (noise_trials.found_again(trials, between) for between in ("frames", "views"))
        return Followed(frames, views, any(described)) if trials else None


@frozen
class Fingerprint(study.Step[Array | None]):
    def run(self, trial: Trial) -> Array | None:
        context, detect = trial.context, functools.partial(trial.call, "detect")
        return fingerprints.fingerprint(detect, context.white, context.subject.traits.smallest_image)


@frozen
class Fit(study.Step[Fitted]):
    """Learns from all scenes but the ``held_out`` ones, and is tested on those."""

    views: dict[str, str]  # the scene of each artefact
    held_out: list[str]

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(self.views)

    def run(self, trial: Trial) -> Fitted:
        steps, kept = (
            trial.context.by_effort(200, 300, 1500),
            {key: trial.artefact(key) for key in self.views},
        )

        def chosen(between: str, held_out: bool) -> list[tuple[str, NoiseTrial]]:
            keys = [key for key, scene in self.views.items() if (scene in self.held_out) == held_out]
            return [(self.views[key], one) for key in keys for one in kept[key] if one.between == between]

        noisy, warped = ([one for _, one in chosen(between, False)] for between in ("frames", "views"))
        frames, views, warps = noise_trials.learn_from(noisy, steps=steps), None, []
        if noise_trials.found_again(warped, "views") >= LEAST_POINTS:
            views = noise_trials.learn_from(warped, steps=steps)
            for scene, one in chosen("views", True)[::2]:  # the other direction has the same moves
                inputs, axes, moves = one.repeats
                pulls = stats.standardise(moves.astype(float), views.apply(inputs, axes).covariance)
                warps.append((scene, pulls.astype(np.float32)))
        return Fitted(frames, views, _tested(trial.context, frames, noisy, chosen("frames", True)), warps)


@frozen
class Keep(study.Step[bool]):
    """Makes the finished model an artefact, for its audit on real pairs."""

    key: str
    model: dict[str, Any]

    def run(self, trial: Trial) -> bool:
        trial.keep(self.key, ErrorModel.from_plain(self.model))
        return True


class ErrorLearning(study.OnData):
    inputs = 1

    def steps(self, context: Context, done: study.Done) -> list[study.Step[Any]]:
        if context.data is None and context.settings.effort == "quick":
            raise Skip("A quick run learns an error model only from your own images, given with --data.")
        _levels(context)
        _warps(context)
        if not (finished := sorted(done.of(AddNoise), key=lambda pair: pair[0].number)):
            noisy = [
                AddNoise(view.scene, context.seed(MODEL, i, view.image), i, view, _portion(context, i))
                for i, view in enumerate(_views(context))
            ]
            return [*bursts.steps(context), Fingerprint("", 0), *noisy]
        bursts.sensors(done)
        useful = [(step, seen) for step, seen in finished if seen is not None]
        if (total := sum(seen.frames for _, seen in useful)) < LEAST_POINTS:
            raise Skip(f"Under {LEAST_POINTS} of its points were found again, too few to learn from.")
        scenes, folds = list(dict.fromkeys(step.scene for step, _ in useful)), context.by_effort(2, 4, 5)
        held_out = [
            held
            for held in (scenes[i::folds] for i in range(min(folds, len(scenes))))
            if total - sum(seen.frames for step, seen in useful if step.scene in held) >= LEAST_POINTS
        ]
        views = {step.artefact(context): step.scene for step, _ in useful}
        fits: list[study.Step[Any]] = [Fit("", 0, views, held) for held in [[], *held_out]]
        if context.data is None or not (model := _models(context, done).get("views")):
            return fits
        if not done.of(Keep):
            return [Keep("", 0, f"{MODEL} {context.subject.name}", model.to_plain())]
        return real_pairs.steps(
            context, done, any(seen.describes for _, seen in useful), done.of(Keep)[0][0].key
        )

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        if not (models := _models(context, done)):
            raise Skip("The model could not be fitted.")
        summary = study.Summary(
            method=(
                f"Noise is added to {study.source(context)}, and a small network learns from local structure, "
                f"score and noise whether each of the {POINTS} strongest points comes back within {RADIUS:g} px, "
                "and how it scatters between frames: as a Gaussian core plus outliers. "
                + "Another learns the error between views, from tilted, blurred and noisy copies. "
                * _warps(context)
                + "Figures on such copies are from scenes that the model in question never saw, and the saved "
                "model is learnt from them all."
            ),
            notes=["The model knows nothing of bias: an error that every image shares is invisible to it."],
        )
        if models["frames"].whole_pixels:
            summary.notes.append("It returns whole pixels, so every variance is at least 1/12 px².")
        plain: dict[str, Any] = {"detector": context.subject.name}
        if "views" in models:
            models["views"] = attrs.evolve(models["views"], pair_scale=_report_views(context, done, summary))
        elif _warps(context):
            plain["views"] = None  # so that the scatter cannot pass for it
            summary.notes.append(
                "Too few points were found again in warps, so only between=frames can be used."
            )
        for model in models.values():
            plain |= model.to_plain()
        summary.models[MODEL] = plain
        # Beside the error between views, a good mark for scatter would be read as one for that.
        tests = [test for fitted in done.seen(Fit) for test in fitted.tests]
        validation.report(summary, tests, headline="views" not in models)
        summary.notes.extend(study.images(context).describe(_views(context)))
        return summary

    def predict(self, plain: Any, images: list[Image], trial: Trial) -> dict[str, Any]:
        model, image, given = ErrorModel.from_plain(plain, "frames"), images[0], trial.context.settings.noise
        found = distinct(trial.call("detect", image)).take(slice(POINTS))
        if not len(found):
            return {"sentences": ["It finds no point in this image."], "values": {"points": 0}, "points": {}}
        structure = local_structure(noise_trials.unit_grey(image), found)
        noise, present, origin = _noise(image, structure.level, given, model.sensor)
        probability, outliers, covariance = model.predict(structure, noise / image.white, present)
        scatter, usual = _rms(covariance), float(np.median(noise))
        least, most = (level * image.white for level in model.noise_range)
        where = "without that noise" if present else "once that noise is added"
        sentences = [
            f"The noise is {usual:.3g} grey levels of {image.white}, {origin}.",
            f"Of its {len(found)} strongest points, {probability.mean():.0%} should be found again {where}, and "
            f"{(probability >= _LIKELY).sum()} have a chance of {_LIKELY:.0%} or more.",
            f"Between frames of a still scene the median point should scatter by {np.median(scatter):.2g} px RMS "
            "about its noise-free position. The model knows nothing of bias.",
        ]
        errors = scatter
        if plain.get("views"):
            _, outliers, covariance = ErrorModel.from_plain(plain).predict(
                structure, noise / image.white, True
            )
            errors = _rms(covariance)
            sentences.insert(
                2, f"Between different views the median point should err by {np.median(errors):.2g} px RMS."
            )
        if not 0.99 * least <= usual <= 1.01 * most:
            sentences.append(
                f"The model was learnt at noise {least:.3g} to {most:.3g}, so this is extrapolated."
            )
        values = {"points": len(found), "noise": usual, "repeatability": probability.mean()}
        points = {"x": found.xy[:, 0], "y": found.xy[:, 1], "score": found.score, "probability": probability}
        entries = {"var_x": covariance[:, 0, 0], "var_y": covariance[:, 1, 1], "cov_xy": covariance[:, 0, 1]}
        return {
            "sentences": sentences,
            "values": values | {"median_error": np.median(errors), "median_scatter": np.median(scatter)},
            "points": points | {"error": errors} | entries | {"outlier_share": outliers, "scatter": scatter},
        }


def _models(context: Context, done: study.Done) -> dict[str, ErrorModel]:
    """Those learnt from every scene, by what they are between."""
    sensor, points = bursts.mean_sensor(bursts.sensors(done)), next(iter(done.seen(Fingerprint)), None)
    return {
        model.between: attrs.evolve(model, sensor=sensor, white=context.white, fingerprint=points)
        for fitted in done.seen(Fit, held_out=[])
        for model in (fitted.frames, fitted.views)
        if model
    }


def _report_views(context: Context, done: study.Done, summary: study.Summary) -> float | None:
    """Returns the scale on real pairs, if there were any."""
    pairs, scale = real_pairs.seen(done), None
    if pairs:
        figures = between_views.on_pairs(pairs)
        figures.add_to(summary, *_PLAINLY)
        figures.say(summary, "its error model states", " Give with-errors rescale=true, to fit these pairs.")
        note = " The model was learnt from single images, and from no pair."
        summary.notes.extend(
            [real_pairs.describe(context, len(pairs)) + note, *between_views.spread(figures)]
        )
        summary.charts.append(between_views.chart(figures))
        scale = figures.scale.value or None
    else:
        summary.notes.append("No real pair was at hand, so the error between views is tested on warps alone.")
    if warps := between_views.on_warps(warp for fitted in done.seen(Fit) for warp in fitted.warps):
        warps.add_to(summary, *_PLAINLY, headline=not pairs)
        if not pairs:
            warps.say(summary, "its error model states", judged=False)
    return scale


def _rms(covariances: Array) -> Array:
    return np.asarray(np.sqrt(np.trace(covariances, axis1=1, axis2=2)))


def _warps(context: Context) -> bool:
    return context.choice("between", list(BETWEEN)) == "views"


def _views(context: Context) -> list[data.View]:
    least, most = context.by_effort((6, 6), (12, 24), (96, 192))
    chosen = study.views(context, least, most, MODEL, stimuli.crop(context))
    return [view for _, view in study.in_fair_order(context, chosen)[:most]]


def _portion(context: Context, turn: int) -> list[float]:
    """The noise levels for one image: all, or in a quick run one of the two weakest and one of the others."""
    levels = _levels(context)
    return [levels[turn // 2 % 2], levels[2 + turn % 3]] if stimuli.sparing(context) else levels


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
