"""Is an operator's stated variance right, on every kind of scene and in every part of it?

The verdict is that of the worst set of pixels and scene. Photographs can refute the claim, but too few of them do
not leave it inconclusive.
"""

import numpy as np
from attrs import evolve

from snellen import Array, study
from snellen.kinds.operator.stability import output_noise, stimuli
from snellen.kinds.operator.stability.exposures import Cases, Key


def audit(summary: study.Summary, groups: dict[Key, Cases]) -> None:
    judged: dict[str, study.Audit] = {}
    shown: dict[str, list[Array]] = {}
    for key, cases in groups.items():
        for stratum, where in output_noise.STRATA.items():
            samples: dict[str, list[Array]] = {}
            for scene, case in cases:
                if len(case.pulls.get(stratum, ())):
                    samples.setdefault(scene, []).append(case.pulls[stratum][:, None])
            if not (pulls := {scene: np.concatenate(own) for scene, own in samples.items()}):
                continue
            scenes = stimuli.SIGNALS[key.signal]
            headline = None if judged else f"Actual over stated noise on {scenes}"
            found = study.audit_covariance(
                pulls, key.condition(pixels=stratum), claim="variance", headline=headline
            )
            about = study.ERROR_SCALE.known_as("Error bars", f"actual ÷ stated error, on {scenes}")
            summary.add(evolve(row, about=about) if row.headline else row for row in found.measurements)
            # A user's few photographs cannot settle it.
            if key.signal != "photograph" or found.verdict.verdict != "inconclusive":
                judged[f"on {scenes} at noise σ={key.noise:g}{where}"] = found
            if stratum == "all":
                shown.setdefault(scenes, list(pulls.values()))
    if judged:
        study.worst_audit(judged)._replace(measurements=[]).add_to(summary)
        summary.charts.append(study.pull_chart(shown))
