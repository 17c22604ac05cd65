"""How many mismatches and rejections will a matcher make on another pair, and which thresholds are best?

The classical model takes the laws P_S and P_N of true and wrong scores, the detection probability P_d, and the
number n of rivals in a search region. For each scene corner::

    V(s) = exp(−2 n P_d (1 − F_N(s − δ)))        no wrong rival blocks the score s
    B(s) = 1 − P_d + P_d F_S(s − δ)              nor does a corner's true partner
    correct     C = P_d² ∫ P_S V ds              from ρ upwards
    rejected    R = P_d² − C
    mismatched  M = n P_d² ∫ P_N B² V ds         the three terms of B² are the cases

The commonly printed form is the first order of this in n. It counts each mismatch twice, which ``first_order``
undoes. Three of its usual misprints are mended too: the weight of rejection b is 2P_d³(1 − P_d); raising δ raises
rejection; and a wrong pair also wins where the true one fails ρ.
"""

import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from snellen import Context, Image, Matches, Skip, Trial, UsageError, study
from snellen.kinds.matcher import stimuli, subjects
from snellen.kinds.matcher.model import candidate_records, exhibits, held_out, scores
from snellen.kinds.matcher.model.candidate_records import MOST_CANDIDATES, Record
from snellen.stats.candidate_odds import RADIUS, CandidateOdds, Candidates
from snellen.stats.matching.repeats import distinct_matches

_PLANE = (0.02, 0.07, 0.15, 0.3, 0.5)  # the shares of the true pairs that each ρ, and each δ, rejects
_SHARES = (0.5, 0.9)  # beside the required one
_FEWEST = 20  # true pairs
_METHOD = (
    f"Every candidate is labelled true or wrong, within {RADIUS:g} px, and the rule that keeps a score of at least "
    "ρ which beats all rivals by more than δ is applied to them. The classical model predicts the outcome from the "
    "two laws of the scores and the density of rivals; the conditioned model also reads the new pair's own scores "
    "and neighbours, but never its truth."
)
_NOTE = (
    "The ρ–δ plane leaves out any filter that the matcher applies afterwards. A true pair that it never scored "
    "counts as not detected, and not as rejected."
)


class Labelled(NamedTuple):
    records: list[Record]
    oversized: int  # pairs that were left out
    largest: int  # the most corners of a first image


@frozen
class LabelCandidates(stimuli.Showing[Labelled]):
    def run(self, trial: Trial) -> Labelled:
        mildest = 1 if self.group == stimuli.WARPS else None
        rng, records, oversized, largest = np.random.default_rng(self.seed), [], 0, 0
        for _, pair in itertools.islice(stimuli.pairs(trial, self), mildest):
            scored: Matches = trial.call("candidates", pair.a, pair.b)
            oversized += len(scored) > MOST_CANDIDATES
            if 0 < len(scored) <= MOST_CANDIDATES:
                largest = max(largest, len(np.unique(scored.xy_a @ [1, 1j])))
                found = distinct_matches(trial.match(pair.a, pair.b))
                records.append(
                    candidate_records.observe(self.scene, pair, distinct_matches(scored), found, rng)
                )
        return Labelled(records, oversized, largest)


class Model(study.Procedure):
    inputs = 2

    def steps(self, context: Context, done: study.Done) -> Iterable[study.Step[Any]]:
        if "candidates" not in context.subject.methods:
            raise Skip("It does not expose its candidate scores, by candidates(a, b).")
        if context.settings.real_only:
            raise Skip("It would show the matcher every pair a second time, which --real-only leaves out.")
        context.number("required_share", 0.2, 1)
        # Warps only where there is nothing better, as a photograph and its copy share their noise.
        groups = [group for group in stimuli.groups_for(context) if group != stimuli.WARPS] or [stimuli.WARPS]
        return stimuli.interleaved(context, [stimuli.steps(context, g, LabelCandidates) for g in groups])

    def source(self, context: Context, condition: study.Condition) -> str:
        return stimuli.source(context, stimuli.groups_for(context))

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        finished = stimuli.in_order(done.of(LabelCandidates))
        records = [record for _, seen in finished for record in seen.records]
        left_out = []
        if oversized := sum(seen.oversized for _, seen in finished):
            left_out.append(f"Pairs left out for having over {MOST_CANDIDATES:,} candidates: {oversized}.")
        if sum(record.true.sum() for record in records) < _FEWEST:
            reason = f"Its candidates hold fewer than {_FEWEST} true pairs, too few for a model."
            raise Skip(" ".join([reason, *left_out]))
        if not np.ptp(np.concatenate([record.table.score for record in records])):
            raise Skip("Its candidates all have the same score, so no threshold can part them.")

        required = float(context.options["required_share"])
        shares, plane = sorted({required, *_SHARES}), held_out.Plane.of(records, _PLANE)
        odds = CandidateOdds.fit([record.table for record in records], [record.true for record in records])
        choices = dict(zip(shares, held_out.best_thresholds(records, odds, shares), strict=True))
        laws, _ = candidate_records.classical(records)
        shown = stimuli.describe(context, [step.group for step, _ in finished])
        notes = [*subjects.notes(context), *shown, *left_out, _NOTE]
        summary = study.Summary(method=_METHOD, notes=notes, charts=[exhibits.laws(laws)])
        summary.models["mismatch-model"] = {
            "odds": odds._asdict(),
            "output_credit": held_out.output_credit(records, odds),
            "thresholds": choices[required]._asdict(),
            "classical": {
                "correct": laws.correct._asdict(),
                "wrong": laws.wrong._asdict(),
                "detection": laws.detection,
                "rivals": laws.rivals,
            },
        }
        summary.add(scores.inputs(records), scores.thresholds(choices))
        exhibits.say_advice(summary, required, choices[required])

        if not (tested := held_out.hold_out(records, plane, shares)):
            summary.notes.append("With one scene, none is left to test the model on, so it is unchecked.")
            return summary
        scenes, results = tested
        cap = subjects.cap(
            [(step.scene, seen.largest) for step, seen in finished], context.subject.parameters
        )
        summary.add(scores.rates(scenes, results, shares, required))
        summary.add(scores.outcomes(scenes, results, plane, len(records) * cap))
        summary.charts.extend(exhibits.charts(results, plane))
        summary.grids.extend(exhibits.grids(results, plane))
        exhibits.say_gaps(summary, results)
        summary.notes.append(
            f"Each of {len(scenes)} scenes was predicted by models fitted to other scenes, and the counts are their "
            "totals. The stored model and the advised thresholds use every scene."
        )
        return summary

    def predict(self, model: Any, images: list[Image], trial: Trial) -> dict[str, Any]:
        """The mismatches to expect in the matcher's own output for a new pair, and at the advised thresholds."""
        scored: Matches = trial.call("candidates", *images)
        found: Matches = trial.call("match", *images)
        if len(scored) > MOST_CANDIDATES:
            raise UsageError(
                f"The pair has {len(scored):,} candidates, over the limit of {MOST_CANDIDATES:,}."
            )
        scored, found = distinct_matches(scored), distinct_matches(found)
        rows = candidate_records.rows_of(found, scored)
        sentences, values, right = [], {"matches": float(len(found))}, np.full(len(found), np.nan)
        if len(scored):
            table, advised = Candidates.of(scored), held_out.Choice(**model["thresholds"])
            chance = CandidateOdds.read(model["odds"]).chances(table)
            right = np.where(rows >= 0, held_out.credited(chance[rows], model["output_credit"]), np.nan)
            correct, rejected, *cases = table.outcomes(chance, *advised.plane)[:, 0, 0]
            values |= {
                "true_pairs": correct + rejected,
                "advised_correct": correct,
                "advised_mismatches": sum(cases),
            }
            sentences.append(
                f"At ρ = {advised.rho:g} and δ = {advised.delta:g}, with no later filter, expect {correct:,.0f} correct "
                f"matches, {sum(cases):,.1f} mismatches and {rejected:,.0f} true pairs rejected."
            )
        rate = 1 - float(np.nanmean(right)) if (rows >= 0).any() else math.nan
        values |= {"mismatch_rate": rate, "mismatches": rate * len(found)}
        first = f"Of its {len(found):,} matches, expect {rate * len(found):,.1f} ({rate:.1%}) to have the wrong partner."
        if math.isnan(rate):
            first = "It finds no match among its candidates, so there is no mismatch rate."
        elif strays := int(np.sum(rows < 0)):
            sentences.append(
                f"{strays:,} matches are not among its candidates, and are taken to be like the rest."
            )
        columns = zip(("x_a", "y_a", "x_b", "y_b"), np.hstack([found.xy_a, found.xy_b]).T, strict=True)
        return {
            "sentences": [first, *sentences],
            "values": values,
            "points": dict(columns, probability=right),
        }
