"""Can the input be rebuilt from its code, up to the invariances that the representation claims?"""

from collections.abc import Sequence

import numpy as np

from snellen import Chart, Context, Finding, Image, Series, Skip, UsageError, data, study
from snellen.kinds.representation import codes
from snellen.kinds.representation.completeness.claims import MASS, TOLERANCE, audit, error_metric
from snellen.kinds.representation.completeness.collisions import FAINT_NOISE, LEAST, MOST, REFERENCES, Search
from snellen.kinds.representation.completeness.rebuilding import LearntDecoder, Rebuilt, RoundTrip
from snellen.kinds.representation.stimuli import INPUTS_PER_STEP, OnStimuli, Stimuli, noise_levels

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_RARELY = 0.1
_FEW = 3  # inputs that a quick run encodes again, under each noise and with each number of terms


class Completeness(OnStimuli):
    def steps(self, context: Context, done: study.Done) -> codes.Steps:
        stimuli, seed = Stimuli(context), codes.seed(context)
        needs, inputs = stimuli.needs, stimuli.shared
        if "decode" not in context.subject.methods:
            steps: codes.Steps = [
                Search("", seed, needs, n)
                for n in range(context.by_effort(1 if context.data is None else 3, 6, 16))
            ]
            # A decoder learns from hundreds of codes, which is more than half of a quick run.
            if context.settings.effort != "quick" and stimuli.training:
                steps.insert(1, LearntDecoder("", seed, needs, tuple(inputs)))
            return stimuli.preparing(done) or steps
        further = inputs[: context.by_effort(_FEW, None, None)]
        steps = [
            RoundTrip("", seed, needs, some, noise)
            for noise in _noise_levels(context)
            for some in codes.chunks(further if noise else inputs, INPUTS_PER_STEP)
        ]
        steps += [
            RoundTrip("", seed, needs, tuple(further if terms else inputs), 0.0, terms, share)
            for terms, share in _shortenings(context)
        ]
        return stimuli.preparing(done) or steps

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        answer = _with_decoder if "decode" in context.subject.methods else _without_decoder
        return answer(Stimuli(context), done)


def _noise_levels(context: Context) -> list[float]:
    return sorted({0.0, *noise_levels(context)})


def _shortenings(context: Context) -> list[tuple[int | None, float | None]]:
    """Numbers of terms if a parameter sets them, and otherwise shares of the code."""
    if not (name := context.subject.traits.terms):
        return [(None, share) for share in _SHARES]
    if not isinstance(full := context.subject.parameters.get(name), int):
        raise UsageError(f"Its traits give terms={name!r}, which is not one of its whole-number parameters.")
    return [(n, None) for n in sorted({max(2, round(full * share)) for share in _SHARES}) if n < full]


def _report(
    summary: study.Summary,
    stimuli: Stimuli,
    found: Sequence[tuple[RoundTrip | LearntDecoder, Rebuilt]],
    condition: study.Condition,
    caption: str,
    headline: str | None = None,
) -> study.Figure:
    """Add the figures and a picture of the reconstructions under one condition, and give their error."""
    scenes, shape = stimuli.scenes(index for step, _ in found for index in step.inputs), stimuli.shape
    wrong, total, mass = np.concatenate([seen.scores for _, seen in found]).T
    if own := isinstance(found[0][0], RoundTrip):
        metric = error_metric("reconstruction_error", shape).known_as(
            "Detail lost", "when rebuilt from its code"
        )
    else:
        metric = error_metric(
            "learnt_decoder_error", shape, "An upper bound on what the code loses. "
        ).known_as("Detail lost", "when a simple trained decoder rebuilds the input")
    error = metric.over(scenes, wrong, total, condition, chance=None if shape else 1.0, headline=headline)
    summary.add(error, [MASS.over(scenes, mass * total, total, condition)] if shape and own else [])
    summary.pictures.append(data.picture(Image(found[0][1].pixels), caption))
    return error


def _with_decoder(stimuli: Stimuli, done: study.Done) -> study.Summary:
    subject, tolerance = stimuli.context.subject, TOLERANCE[stimuli.shape]
    if not (clean := done.of(RoundTrip, noise=0, terms=None, share=None)):
        raise Skip("Nothing could be rebuilt: see the failures.")
    summary = stimuli.summary(
        done,
        [index for step, _ in clean for index in step.inputs],
        "Inputs are encoded and decoded, the changes that the representation claims to ignore are undone, and "
        f"the result is compared with the input. It counts as complete if the error is at most {tolerance:.0%}.",
        pictures_title="An input, and beside it what is rebuilt",
    )
    by_noise, by_terms, name = {}, {}, subject.traits.terms
    for noise in _noise_levels(stimuli.context):
        if found := done.of(RoundTrip, noise=noise, terms=None, share=None):
            title = None if noise else "Reconstruction error"
            by_noise[noise] = _report(summary, stimuli, found, {"noise": noise}, f"At noise {noise:g}", title)
    for step, seen in done.of(RoundTrip):
        if terms := max(1, round(step.share * seen.size)) if step.share and seen.size else step.terms:
            caption = f"With {name}={terms}" if name else f"From the first {terms:,} components"
            if terms not in by_terms:  # as two shares of a short code may be the same
                by_terms[terms] = _report(
                    summary, stimuli, [(step, seen)], {"noise": 0.0, "terms": terms}, caption
                )

    summary.verdicts.append(verdict := audit(subject.traits, stimuli.shape, by_noise))
    if verdict.verdict == "refuted":
        summary.findings.append(
            Finding(
                code="incomplete",
                message=verdict.reason,
                brief="Different images can give the same output. Verify close matches.",
            )
        )
    sentence, error = (
        "It rebuilds its input with an error of {error:.1%}, where a lossless code has none.",
        by_noise[0],
    )
    summary.say("strength" if error.value <= tolerance else "weakness", sentence, error=error)
    if enough := min((terms for terms, error in by_terms.items() if error.high <= tolerance), default=0):
        few = f"With only {name}={enough}" if name else f"From only its first {enough:,} components"
        summary.say("strength", "{few} the error is still just {error:.1%}.", few=few, error=by_terms[enough])
    if broken := min((noise for noise, error in by_noise.items() if error.value > tolerance), default=0):
        sentence = "At noise {noise:g} the error of its reconstruction is {error:.0%}."
        summary.say("weakness", sentence, noise=broken, error=by_noise[broken])

    by_terms[subject.parameters[name] if name else clean[0][1].size] = by_noise[0]
    curves = (
        ("the number of terms", name or "leading components kept", by_terms),
        ("noise", "noise (grey levels)", by_noise),
    )
    for what, axis, errors in curves:
        if len(errors) > 1:
            series = Series.of("error", errors, [error.interval for error in errors.values()])
            series.append(Series("tolerance", list(errors), [tolerance] * len(errors), role="limit"))
            title, log, dashes = f"Error against {what}", errors is by_terms, {"limit": "tolerance"}
            summary.charts.append(
                Chart(title, axis, "reconstruction error", series, x_log=log, dashes=dashes)
            )
    return summary


def _without_decoder(stimuli: Stimuli, done: study.Done) -> study.Summary:
    searches, learnt = done.require(Search), done.of(LearntDecoder)
    summary = stimuli.summary(
        done,
        learnt[0][0].inputs if learnt else stimuli.varied(REFERENCES),
        "There is no decode(), so inputs are altered in search of a clearly different one whose code is nearer "
        f"than noise of {FAINT_NOISE} grey levels moves it (but {LEAST:.0%} to {MOST:.0%} of the distance "
        "between different inputs). A decoder learnt from other images bounds what the code loses.",
        pictures_title="Different inputs with the same code, and what a learnt decoder rebuilds",
    )
    twins = [twin for twin in searches if twin]
    for twin in twins[:3]:
        caption = f"A twin made by {twin.how}: the codes are {twin.distance:.1%} of the usual distance apart"
        summary.pictures.append(data.picture(Image(twin.pixels, stimuli.context.white), caption))
    if twins:
        message = (
            f"{len(twins)} of {len(searches)} searches found two clearly different inputs with the same code. One "
            f"pair, made by {twins[0].how}, differs by {twins[0].difference:.0%} after the claimed invariances "
            f"are undone, while its codes are {twins[0].distance:.1%} of the usual distance apart."
        )
        summary.findings.append(
            Finding(
                code="incomplete",
                message=message,
                brief="Different images can give the same output. Verify close matches.",
            )
        )
        summary.say("weakness", "Clearly different inputs can have the same code.")
    else:
        summary.notes.append("The search found no such pair, which does not show that there is none.")
    if stimuli.context.settings.effort == "quick":
        summary.notes.append("--effort standard searches harder, and learns a decoder.")
    if learnt:
        caption = "An input, and what the learnt decoder rebuilds"
        error = _report(summary, stimuli, learnt, {"noise": 0.0}, caption)
        summary.notes.append(
            f"The decoder learnt from {learnt[0][1].size} examples, in grey. A better one may lose less."
        )
        if error.value < _RARELY:
            sentence = "A learnt decoder rebuilds its input with an error of only {error:.1%}."
            summary.say("strength", sentence, error=error)
    return summary
