"""What puts a study's figures in doubt, and so is shown before them."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from snellen import Context, Finding, TrialFailed, study
from snellen.kinds.classifier.diagnosis.misreadings import CLASSES_DIFFER, Said, scores_as_labels
from snellen.kinds.classifier.preparing import splits
from snellen.kinds.classifier.scoring import leaks
from snellen.kinds.classifier.scoring.answers import Model
from snellen.kinds.classifier.scoring.seen_rows import evidence_of_training

_ASKED_AGAIN = 64  # samples


class Remarks(NamedTuple):
    """What a step noticed: any ``findings`` about a trained model, and how :class:`Inputs` fed it."""

    findings: list[Finding]
    named: list[str]
    filled: bool
    assumed: str = ""  # what an adapter had to take for granted
    text_order: list[int] = []  # noqa: RUF012

    @classmethod
    def of(cls, model: Model, first: bool = True) -> "Remarks":
        """Signs of training on the test rows are sought among all of them, and so only by the ``first`` step."""
        inputs, context = model.inputs, model.inputs.trial.context
        found = [Finding(code=CLASSES_DIFFER, message=text) for text in [model.numbering.unmatched()] if text]
        if found and model.numbering.met_fractions:
            rows, data = np.sort(inputs.fold.test[:_ASKED_AGAIN]), inputs.task.data
            with contextlib.suppress(TrialFailed):
                found = scores_as_labels(Said(model.said(rows), data.labels[rows], data.classes)) or found
        stands = splits.trained(context) and not context.subject.traits.takes_predictions
        if first and stands and not inputs.task.name and (evidence := evidence_of_training(model)):
            message = (
                f"It looks to have been trained on the samples that score it: {evidence}. If so, the figures "
                "flatter it. Give it new samples, or give the model unfitted to have it cross-validated."
            )
            found.append(leaks.leak(message))
        assumed = inputs.trial.attribute("assumed") if stands else ""
        assumed, order = assumed if isinstance(assumed, str) else "", model.numbering.text_order
        return cls(found, inputs.named, bool(inputs.filled), assumed, order)

    @classmethod
    def joined(cls, parts: Sequence["Remarks"]) -> "Remarks":
        """The first step's, with any sort of finding that only a later one made."""
        found = {finding.code: finding for part in parts[::-1] for finding in part.findings}
        return parts[0]._replace(findings=list(found.values()))


def disclose(
    summary: study.Summary, context: Context, task: splits.Task, remarks: Remarks, sampled: bool = False
) -> study.Summary:
    """``summary`` with its doubts, leaks first. A study that ``sampled`` used only :meth:`Task.sample`."""
    # Answers that are no class need no finding of their own, once their cause has been found.
    explained = any(finding.code == CLASSES_DIFFER for finding in summary.findings)
    found = [finding for finding in remarks.findings if not (explained and finding.code == CLASSES_DIFFER)]
    if not task.name:
        found += leaks.across_the_split(task.data)
        if not context.subject.traits.takes_predictions:
            found += leaks.giveaways(task.data, remarks.named)
    found.sort(key=lambda finding: finding.code != leaks.LEAK)
    subsample = task.subsample_note(task.sample(context)) if sampled else task.subsample
    return attrs.evolve(
        summary, findings=found + summary.findings, subsample=f"{summary.subsample} {subsample}".strip()
    )
