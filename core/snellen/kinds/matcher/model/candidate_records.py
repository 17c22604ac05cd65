"""What is recorded of one pair's candidates, and the classical model's inputs as measured from such records."""

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from scipy.spatial import KDTree

from snellen import Array, Matches
from snellen.data.sets.image_pairs import ImagePair
from snellen.stats.candidate_odds import RADIUS, Candidates
from snellen.stats.mismatch_model import Law, MismatchModel
from snellen.stats.uniqueness import best_rivals

MOST_CANDIDATES = 5_000_000  # of one pair
AREAS = (0.125, 0.25, 0.5, 1.0)  # as shares of the matcher's own search region
_SAMPLED = 2000  # of the candidates that look wrong, this many of the best are kept, and as many of the rest
_LAW_VALUES = 200
_GUIDES = 9  # unbeaten pairs, whose median shift a narrower region keeps


class Record(NamedTuple):
    """The judged candidates of one pair.

    Attributes:
        table: Every one that is or may be true, and a weighted sample of the others.
        true, output: Which of those are true, and which the matcher itself returned.
        wrong: The law of the scores of all the wrong ones.
        counts: Of the first image's corners: all; those with a wrong candidate; those of them with a true one
            too; and the wrong candidates of the corners that have a true one.
        narrowed: (N, areas) which of the table's pairs are unbeaten in each of ``AREAS``.
        returned: The matcher's own matches that could be judged, and the wrong ones, whether candidates or not.
    """

    scene: str
    table: Candidates
    true: Array
    output: Array
    wrong: Law
    counts: Array
    narrowed: Array
    returned: Array


def rows_of(matches: Matches, pairs: Matches) -> Array:
    """The candidate that each match came from, or −1. Refinement may have moved its two points a little."""
    if not (len(matches) and len(pairs)):
        return np.full(len(matches), -1)
    tree = KDTree(np.hstack([pairs.xy_a, pairs.xy_b]), balanced_tree=False, compact_nodes=False)
    found = tree.query(np.hstack([matches.xy_a, matches.xy_b]), distance_upper_bound=1.5 * RADIUS)[1]
    return np.where(found < len(pairs), found, -1)


def observe(
    scene: str, pair: ImagePair, pairs: Matches, matches: Matches, rng: np.random.Generator
) -> Record:
    """From all its scored ``pairs``, and the ``matches`` that it returned."""
    table = Candidates.of(pairs)
    corners = np.empty((table.a.max() + 1, 2))
    corners[table.a] = pairs.xy_a
    truth = pair.locate(corners)[table.a]  # once for each corner, and not for each of its many candidates
    errors = attrs.evolve(pair, locate=lambda xy: truth).errors(pairs.xy_a, pairs.xy_b)
    true, judged = table.true_pairs(errors), ~np.isnan(errors)
    wrong, output = judged & ~true, np.isin(np.arange(len(pairs)), rows_of(matches, pairs))

    narrowed = _narrowed(pairs, table, corners)
    kept = judged & (true | output | narrowed.any(axis=1) | (table.disagreement[:, 1] <= 2 * RADIUS))
    others = np.flatnonzero(judged & ~kept)
    best, others = np.split(others[np.argsort(-table.score[others], kind="stable")], [_SAMPLED])
    kept[best] = True
    sample = rng.choice(others, min(len(others), _SAMPLED), replace=False)
    table.weight[sample], kept[sample] = len(others) / max(1, len(sample)), True

    has_true, rivals = (np.bincount(table.a, chosen) for chosen in (true, wrong))
    counts = [np.sum(has_true + rivals > 0), np.sum(rivals > 0), has_true @ (rivals > 0), has_true @ rivals]
    misses = pair.errors(matches.xy_a, matches.xy_b)
    law = Law.of(pairs.score[wrong], most=_LAW_VALUES)
    returned = np.array([np.sum(~np.isnan(misses)), np.sum(misses > RADIUS)])
    return Record(
        scene, table.take(kept), true[kept], output[kept], law, np.array(counts), narrowed[kept], returned
    )


def _narrowed(pairs: Matches, table: Candidates, corners: Array) -> Array:
    """(N, areas) which pairs are unbeaten once each search region shrinks along x, towards the neighbours' shift."""
    unbeaten, leaders = np.zeros((len(pairs), len(AREAS)), bool), np.flatnonzero(table.leading)
    shift = pairs.xy_b[:, 0] - pairs.xy_a[:, 0]
    if not len(leaders):
        return unbeaten
    near = KDTree(pairs.xy_a[leaders]).query(corners, range(1, min(_GUIDES, len(leaders)) + 1))[1]
    centre = np.median(shift[leaders][near], axis=1)[table.a]
    for column, area in enumerate(AREAS):
        low, high = (end + (1 - area) * (centre - end) for end in (shift.min(), shift.max()))
        rows = np.flatnonzero((shift >= low) & (shift <= high))
        unbeaten[rows, column] = table.score[rows] > best_rivals(
            table.a[rows], table.b[rows], table.score[rows]
        )
    return unbeaten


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
