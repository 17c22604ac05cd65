"""Is a box right as often as its score says?"""

from typing import Literal

import attrs
import numpy as np

from snellen import Context, Skip, stats, study
from snellen.kinds.object_detector.scoring.answers import OnAnswers, collected
from snellen.kinds.object_detector.scoring.scored import Scored

# Most detectors return a mass of boxes with scores near 0, which are honest, and would hide the rest.
LEAST_SCORE = 0.25
_FEWEST_BOXES = 20
_VERDICTS: dict[str, tuple[Literal["strength", "note"], str]] = {
    "supported": ("strength", "Its scores can be read as probabilities."),
    "refuted": ("note", "Its scores cannot be read as probabilities."),  # the finding says so more loudly
    "inconclusive": ("note", "These images cannot tell whether its scores are probabilities."),
}


class Honesty(OnAnswers):
    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        scored = Scored.of(context, collected(done))
        found = scored.matched.found
        if len(found.score) and (found.score.min() < 0 or found.score.max() > 1 or not np.ptp(found.score)):
            raise Skip("Its scores are all equal, or do not lie from 0 to 1, so they are no probabilities.")
        rows = (scored.hit | scored.false) & (found.score >= LEAST_SCORE)
        if rows.sum() < _FEWEST_BOXES:
            raise Skip(f"It needs {_FEWEST_BOXES} boxes with a score of {LEAST_SCORE} or more.")
        summary = scored.summary(
            context,
            f"Each score of {LEAST_SCORE} or more is read as the chance that its box is right: of an object's class, "
            "and the first to overlap it by half.",
        )
        groups = np.array(scored.groups)[scored.units.group[scored.units.scene[found.image[rows]]]]
        cases = found.score[rows], scored.hit[rows], groups
        audit = study.audit_probability(*cases, scored.condition, "Error in confidence")
        if len(scored.groups) < scored.n:
            audit.measurements[0] = attrs.evolve(audit.measurements[0], n=scored.n)
        summary.add(audit.measurements)
        summary.findings.extend(audit.findings)
        tone, verdict = _VERDICTS[audit.verdict.verdict]
        summary.say(tone, f"{verdict} {{reason}}", reason=audit.verdict.reason, cited=audit.measurements)
        if context.options[
            "probabilities"
        ]:  # else a score only promises an order, which is no claim to refute
            summary.verdicts.append(audit.verdict)
        summary.charts.append(study.reliability_chart({"": stats.reliability(*cases)}))
        return summary
