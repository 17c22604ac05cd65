"""Are an estimator's errors as large as its covariance says?"""

from collections.abc import Iterator

import attrs
import numpy as np

from snellen import Chart, Context, Series, Skip, study
from snellen.kinds.estimator.outcomes import Outcomes
from snellen.kinds.estimator.trials import AUDIT_DRAWS, Describe, Setting, gathered

DRAWS = AUDIT_DRAWS
WITHHELD = study.Metric(
    "without_covariance", "Share of its answers that state no covariance.", "fraction", pool=study.Rate()
)


class Honesty(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[object]]:
        yield Describe.of(context, camera=True)
        for setting in done.seen(Describe):
            yield from setting.cases(context, setting.noise_and_sweep(context), DRAWS)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        return answer(*gathered(context, done, Setting.noise_and_sweep, DRAWS, whole=False))


def answer(setting: Setting, outcomes: list[Outcomes]) -> study.Summary:
    summary = study.Summary(
        method=(
            "Gaussian noise of the level that the estimator is told is added to drawn cases, and each error is "
            "measured in its own stated covariance. The claim must hold under every condition."
        ),
        notes=[setting.note(outcomes[0])],
    )
    titles = {outcomes[0]: f"Actual over stated error {outcomes[0].where}"}
    if not (audited := {o: audit for o in outcomes if (audit := o.audit(titles.get(o)))}):
        raise Skip("It states no covariance.")
    worst = study.worst_audit({o.where: audit for o, audit in audited.items()})
    placed = attrs.evolve(worst.verdict, where=worst.verdict.where or "given independent noise")
    worst._replace(verdict=placed).add_to(summary)
    summary.add(o.miss_rate() for o in audited)
    ends = next(iter(audited)), next(reversed(audited))
    summary.charts.append(study.pull_chart({o.where: list(o.stated().values()) for o in ends}))
    withheld = WITHHELD.over(
        [scene for o in outcomes for scene in o.scenes],
        np.concatenate([np.sum(o.answered & np.isnan(o.pulls[..., 0]), axis=1) for o in outcomes]),
        np.concatenate([o.answered.sum(axis=1) for o in outcomes]),
    )
    if withheld.value > 0.01:
        sentence = "It states no covariance for {share:.0%} of its answers, which the audit leaves out."
        summary.add(withheld)
        summary.say("weakness", sentence, share=withheld)
    for axis in setting.axes:
        chosen = {
            float(o.condition[axis]): a
            for o, a in audited.items()
            if (setting.sweep in o.condition) == (axis != "noise")
        }
        for verdict, word in ("supported", "honest"), ("refuted", "wrong"):
            if own := {
                f"{x:g}": a.measurements[0] for x, a in chosen.items() if a.verdict.verdict == verdict
            }:
                parts = {"word": word, "axis": axis, "levels": ", ".join(own), "scales": list(own.values())}
                summary.say(
                    "strength" if word == "honest" else "weakness",
                    "Its error bars are {word} at {axis} {levels}.",
                    **parts,
                )
        if chosen:
            summary.charts.append(scale_chart(axis, chosen))
    return summary


def scale_chart(axis: str, audited: dict[float, study.Audit]) -> Chart:
    curves = Series.of("measured", audited, [audit.measurements[0] for audit in audited.values()])
    curves.append(Series("measured", list(audited), [1.0] * len(audited), role="limit"))
    titles = f"Honesty against {axis}", axis, "actual over stated error"
    return Chart(*titles, curves, "An honest claim stays at 1.", min(audited) > 0, True)
