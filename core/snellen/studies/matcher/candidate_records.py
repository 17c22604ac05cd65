"""What is recorded of one pair's candidates, and the classical model's inputs as measured from such records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Matches
from snellen.data.image_pairs import ImagePair
from snellen.stats.candidate_odds import RADIUS, Candidates
from snellen.stats.mismatch_model import Law, MismatchModel
from snellen.stats.uniqueness import best_rivals

MOST_CANDIDATES = 5_000_000  # of one pair
AREAS = (0.125, 0.25, 0.5, 1.0)  # as shares of the matcher's own search region
_SAMPLED = 2000  # of the candidates that are plainly wrong
_LAW_VALUES = 200


class Record(NamedTuple):
    """The judged candidates of one pair.

    Attributes:
        table: Every one that is or may be true, and a weighted sample of the others.
        true, output: Which of those are true, and which the matcher itself returned.
        wrong: The law of the scores of all the wrong ones.
        counts: Of the first image's corners: all; those with a wrong candidate; those of them with a true one
            too; and the wrong candidates of the corners that have a true one.
        narrowed: For each of ``AREAS``, the scores of the wrong pairs that are then unbeaten.
    """

    scene: str
    table: Candidates
    true: Array
    output: Array
    wrong: Law
    counts: Array
    narrowed: list[Array]

    @classmethod
    def read(cls, scene: str, seen: dict[str, Any]) -> "Record":
        return cls(
            **(seen | {"scene": scene, "table": Candidates(*seen["table"]), "wrong": Law(*seen["wrong"])})
        )


def rows_of(matches: Matches, pairs: Matches) -> Array:
    """The candidate that each match came from, or −1. Refinement may have moved its two points a little."""
    if not (len(matches) and len(pairs)):
        return np.full(len(matches), -1)
    tree = KDTree(np.hstack([pairs.xy_a, pairs.xy_b]), balanced_tree=False, compact_nodes=False)
    found = tree.query(np.hstack([matches.xy_a, matches.xy_b]), distance_upper_bound=1.5 * RADIUS)[1]
    return np.where(found < len(pairs), found, -1)


def observe(pair: ImagePair, pairs: Matches, matches: Matches, rng: np.random.Generator) -> dict[str, Any]:
    """A :class:`Record` as plain data, without its scene."""
    table, errors = Candidates.of(pairs), pair.errors(pairs.xy_a, pairs.xy_b)
    true, judged = table.true_pairs(errors), ~np.isnan(errors)
    wrong, output = judged & ~true, np.isin(np.arange(len(pairs)), rows_of(matches, pairs))

    kept = judged & (true | output | table.leading | (table.disagreement[:, 1] <= 2 * RADIUS))
    others = np.flatnonzero(judged & ~kept)
    sample = rng.choice(others, min(len(others), _SAMPLED), replace=False)
    table.weight[sample], kept[sample] = len(others) / max(1, len(sample)), True

    has_true, rivals = (np.bincount(table.a, chosen) for chosen in (true, wrong))
    counts = [np.sum(has_true + rivals > 0), np.sum(rivals > 0), has_true @ (rivals > 0), has_true @ rivals]
    return {
        "table": table.take(kept),
        "true": true[kept],
        "output": output[kept],
        "wrong": Law.of(pairs.score[wrong], most=_LAW_VALUES),
        "counts": np.array(counts),
        "narrowed": [_narrowed(pair, pairs, table, true, wrong, area) for area in AREAS],
    }


def _narrowed(
    pair: ImagePair, pairs: Matches, table: Candidates, true: Array, wrong: Array, area: float
) -> Array:
    """Shrink each corner's search region along x, towards its true partner or else towards the usual shift."""
    shift, expected = (xy[:, 0] - pairs.xy_a[:, 0] for xy in (pairs.xy_b, pair.locate(pairs.xy_a)))
    low, high = shift.min(), shift.max()
    usual = np.median(shift[true]) if true.any() else (low + high) / 2
    centre = np.where((expected >= low) & (expected <= high), expected, usual)
    stretched = centre + (shift - centre) / area
    rows = np.flatnonzero(true | ((stretched >= low) & (stretched <= high)) | (area == 1))
    rival = best_rivals(table.a[rows], table.b[rows], table.score[rows])
    return np.asarray(table.score[rows][wrong[rows] & (table.score[rows] > rival)])


def classical(records: Sequence[Record]) -> tuple[MismatchModel, float]:
    """The model that these records give, and its scene corners for each corner that has a candidate.

    A corner without any candidate is never seen. So P_d is measured on the corners that have a wrong
    candidate, and n on those that have a true one, which under the model leaves both unbiased.
    """
    corners, contested, found_again, rivals = np.sum([record.counts for record in records], axis=0)
    true = np.concatenate([record.table.score[record.true] for record in records])
    detection = found_again / contested if found_again else len(true) / corners
    weights = [record.wrong.weights * record.table.weight[~record.true].sum() for record in records]
    wrong = Law.of(
        np.concatenate([record.wrong.values for record in records]), np.concatenate(weights), 2 * _LAW_VALUES
    )
    model = MismatchModel(
        Law.of(true, most=2 * _LAW_VALUES), wrong, detection, rivals / len(true) / detection
    )
    return model, len(true) / detection**2 / corners
