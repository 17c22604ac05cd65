"""Searching columns, singly and in pairs, for the samples on which something fails most often.

Every slice that could be named has a share of a 5% risk, the simpler ones more, and is named only if
Chernoff's bound on its p-value is below that share. So the whole search errs at most one time in twenty.
"""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from snellen.contracts.arrays import Array

RISK = 0.05
FEWEST = 10  # trials in a slice

_MOST_VALUES = 64  # a column of numbers with more is cut at its quantiles
_MOST_NAMES = 200  # the commonest values of a column of text
_CUTS, _CUTS_IN_PAIRS = 40, 10
_PAIRED_COLUMNS = 24  # those that tell most alone
_SHORTLIST = 40  # slices whose groups are looked at
_LEAST_GAP, _LEAST_GAP_IF_DOUBLED = 0.05, 0.01  # a slice that fails hardly more often is not worth naming
_HOURS = re.compile(r"(?<![a-z])(hour|hr|time[ _-]?of[ _-]?day|tod)(?![a-z])", re.IGNORECASE)
_TILTS = np.geomspace(0.002, 12, 48)  # at which Chernoff's bound is tried


class Slice(NamedTuple):
    """Samples that fail more often than the others.

    Attributes:
        where: For one column or two, a phrase such as "is night" or "is below 0.2".
        inside: (N,) whether each sample belongs.
        p: The most that the chance of so bad a slice can be, allowing for the search.
        widening: How many times wider an interval of its rate must be, since it was picked for being bad.
    """

    where: dict[str, str]
    inside: Array
    p: float
    widening: float

    @property
    def name(self) -> str:
        """Such as "camera is C and time is night"."""
        return " and ".join(f"{column} {phrase}" for column, phrase in self.where.items())


class _Choices(NamedTuple):
    """The sets of one column's bins that are tried: (sets, bins) membership, and shares that add up to 1."""

    phrases: list[str]
    members: Array
    shares: Array


class _Column(NamedTuple):
    name: str
    bins: Array  # each sample's
    alone: _Choices
    paired: _Choices


class _Candidate(NamedTuple):
    evidence: float  # −ln of its corrected p-value, if the trials are independent
    share: float
    parts: tuple[tuple[_Column, _Choices, int], ...]


def weak_slices(
    columns: Mapping[str, ArrayLike],
    failures: ArrayLike,
    trials: ArrayLike = 1,
    groups: ArrayLike | None = None,
    most: int = 3,
) -> list[Slice]:
    """Up to ``most`` slices that fail more often than the rest, the clearest first.

    Each is sought among the samples outside those before it, so one cause is named once.

    Args:
        columns: (N,) numbers or text about the samples. NaN and "" are a value of their own, "missing".
        failures, trials: Each sample's failures out of its trials, or a loss from 0 to 1.
        groups: Each sample's independent unit. Without it, the trials of one sample are one unit.

    >>> camera = np.array(["A", "B", "C", "D"] * 50)
    >>> [found.name for found in weak_slices({"camera": camera}, (camera == "C") * 0.8)]
    ['camera is C']
    """
    failed = np.asarray(failures, float)
    tried = np.broadcast_to(np.asarray(trials, float), failed.shape)
    units = np.arange(len(failed)) if groups is None else np.unique(groups, return_inverse=True)[1]
    binned = [own for name, values in columns.items() if (own := _column(name, np.asarray(values)))]
    found: list[Slice] = []
    while binned and len(found) < most and 0 < failed.sum() < tried.sum():
        null = _Null(failed, tried, units)
        shortlist = sorted(_candidates(binned, failed, tried), key=lambda own: -own.evidence)[:_SHORTLIST]
        slices = []
        for _, share, parts in shortlist:
            inside = np.all([choices.members[i][column.bins] for column, choices, i in parts], axis=0)
            where = {column.name: choices.phrases[i] for column, choices, i in parts}
            widening = float(special.ndtri(share * RISK / 2) / special.ndtri(RISK / 2))
            log_p = null.log_p(inside) - math.log(share)
            slices.append((log_p, Slice(where, inside, math.exp(min(log_p, 0)), widening)))
        if not slices or (best := min(slices, key=lambda entry: entry[0])[1]).p > RISK:
            break
        found.append(best)
        failed, tried = failed * ~best.inside, tried * ~best.inside
    return found


def _candidates(columns: list[_Column], failed: Array, tried: Array) -> Iterator[_Candidate]:
    """The best few slices of each column and pair, of those that would be named if the trials were independent."""
    total, rate = tried.sum(), failed.sum() / tried.sum()

    def scan(share: float, *sides: tuple[_Column, _Choices]) -> tuple[float, list[_Candidate]]:
        shape = [choices.members.shape[1] for _, choices in sides]
        cells = sides[0][0].bins if len(sides) == 1 else sides[0][0].bins * shape[1] + sides[1][0].bins
        sums = np.array([np.bincount(cells, own, math.prod(shape)) for own in (failed, tried)])
        sums, shares = (
            sides[0][1].members @ sums.reshape(2, shape[0], -1),
            share * sides[0][1].shares[:, None],
        )
        if len(sides) == 2:
            sums, shares = sums @ sides[1][1].members.T, shares * sides[1][1].shares
        wrong, size = sums
        own, rest = wrong / np.maximum(size, 1e-9), (rate * total - wrong) / np.maximum(total - size, 1e-9)
        own = own.clip(0, 1)
        evidence = size * _divergence(own, rate) + (total - size) * _divergence(rest.clip(0, 1), rate)
        evidence += np.log(shares)
        matters = own - rest >= np.where(own >= 2 * rest, _LEAST_GAP_IF_DOUBLED, _LEAST_GAP)
        evidence[~matters | (size < FEWEST) | (total - size < FEWEST)] = -np.inf
        passing = np.argwhere(evidence > -math.log(RISK))
        best = passing[np.argsort(-evidence[tuple(passing.T)], kind="stable")[:4]]
        return float(evidence.max()), [
            _Candidate(
                evidence[i, j], shares[i, j], tuple((*s, k) for s, k in zip(sides, (i, j), strict=False))
            )
            for i, j in best
        ]

    pairs = math.comb(len(columns), 2)
    singles = [scan((0.5 if pairs else 1) / len(columns), (column, column.alone)) for column in columns]
    for _, candidates in singles:
        yield from candidates
    telling = np.sort(np.argsort([-best for best, _ in singles], kind="stable")[:_PAIRED_COLUMNS])
    for one, other in itertools.combinations((columns[i] for i in telling), 2):
        yield from scan(0.5 / pairs, (one, one.paired), (other, other.paired))[1]


def _divergence(seen: Array, rate: float) -> Array:
    return np.asarray(special.rel_entr(seen, rate) + special.rel_entr(1 - seen, 1 - rate))


class _Null:
    """What chance gives: each group, in a slice or outside it, fails as a group drawn from all of them does."""

    def __init__(self, failed: Array, tried: Array, units: Array) -> None:
        self._failed, self._tried, self._units = failed, tried, units
        wrong, sizes = np.bincount(units, failed), np.bincount(units, tried)
        # Groups of one size and, to three places, one rate, are one sort.
        sorts, counts = np.unique(
            sizes[sizes > 0] + 1j * np.ceil(1000 * wrong[sizes > 0] / sizes[sizes > 0]), return_counts=True
        )
        self._sizes, self._rates = sorts.real[:, None], np.minimum(sorts.imag[:, None] / 1000, 1)
        self._weights = self._sizes * counts[:, None] / sizes.sum()
        self._median = float(np.median(sizes[sizes > 0]))
        self._known: dict[float, Array] = {}

    def _cumulants(self, count: float) -> Array:
        """ln E[exp(tilt × failures)] of ``count`` trials of one group, which are drawn without replacement."""
        if count not in self._known:
            spare = np.clip((self._sizes - count) / np.maximum(self._sizes - 1, 1), 1e-6, 1)
            # A binomial law of more and smaller trials, which has the hypergeometric one's mean and variance.
            each = count / spare * np.log1p(self._rates * np.expm1(spare * _TILTS))
            # A group of one always fails as a whole, so a smaller group would overstate how a larger one scatters.
            weights = self._weights * (self._sizes >= min(count, self._median))
            weights /= weights.sum()
            shift = count * np.sum((self._weights - weights) * self._rates)  # back to the rate of all
            self._known[count] = special.logsumexp(each, axis=0, b=weights) + shift * _TILTS
        return self._known[count]

    def _together(self, rows: Array) -> Array:
        counts, groups = np.unique(np.bincount(self._units[rows], self._tried[rows]), return_counts=True)
        return np.asarray(groups @ np.array([self._cumulants(count) for count in counts.tolist()]))

    def log_p(self, inside: Array) -> float:
        """Of the gap between its rate and the rest's. The rate of all would not do, as the slice has raised that."""
        size, wrong, others = (
            self._tried[inside].sum(),
            self._failed[inside].sum(),
            self._tried[~inside].sum(),
        )
        excess = wrong - size * self._failed.sum() / (size + others)
        # The rest's failures are taken as Gaussian. At the least tilt, a cumulant has only a mean and a variance.
        mean, least = others * np.sum(self._weights * self._rates), _TILTS[0]
        variance = max(2 * (self._together(~inside)[0] - least * mean) / least**2, 0)
        against = _TILTS * size / others
        rest = variance * against**2 / 2 - against * excess
        return float(np.min(self._together(inside) - _TILTS * wrong + rest))


def _column(name: str, values: Array) -> _Column | None:
    """Its samples in bins, of which the last holds the rest. None if it cannot divide them."""
    if values.dtype.kind not in "iuf":
        names, bins, counts = np.unique(values.astype(str), return_inverse=True, return_counts=True)
        common = np.sort(np.argsort(-counts, kind="stable")[:_MOST_NAMES])
        common = common[counts[common] > 1]
        if len(names) < 2 or not len(common):
            return None
        places = np.full(len(names), len(common))
        places[common] = np.arange(len(common))
        phrases = [f"is {own or 'missing'}" for own in names[common]]
        members = np.eye(len(common), len(common) + 1, dtype=bool)
        choices = _Choices(phrases, members, np.full(len(common), 1 / len(common)))
        return _Column(name, places[bins], choices, choices)
    known = np.isfinite(values)
    starts = np.unique(values[known])
    if len(starts) + (not known.all()) < 2:
        return None
    if not (discrete := len(starts) <= _MOST_VALUES):
        starts = _round_quantiles(values[known].astype(float))
    bins = np.where(known, np.searchsorted(starts, values, "right") - 1, len(starts))
    clock = bool(_HOURS.search(name)) and starts[0] >= 0 and starts[-1] <= 24
    alone, paired = (_ranges(starts, discrete, not known.all(), clock, n) for n in (_CUTS, _CUTS_IN_PAIRS))
    return _Column(name, bins, alone, paired)


def _round_quantiles(values: Array) -> Array:
    """The least value, and then cuts of few digits, so that the words select the very samples that were counted."""
    edges = np.unique(np.r_[np.quantile(values, np.arange(_CUTS) / _CUTS, method="higher"), values.max()])
    gaps = np.diff(edges)
    digits = -np.floor(np.log10(np.minimum(gaps[:-1], gaps[1:]) / 2)).astype(int)
    cuts = list(map(round, edges[1:-1].tolist(), digits.tolist()))
    return np.unique([edges[0], *(cuts or edges[1:])])


def _ranges(starts: Array, discrete: bool, missing: bool, clock: bool, cuts: int) -> _Choices:
    """Runs of bins: every tail and single value, and the bands between about ``cuts`` edges.

    On a ``clock`` a band may pass midnight, and then starts at a later bin than it ends.
    """
    count, words = len(starts), [f"{start:.12g}" for start in starts.tolist()]
    tails = {
        (0, i): f"is at most {words[i - 1]}" if discrete else f"is below {words[i]}" for i in range(1, count)
    }
    tails |= {(i, count): f"is at least {words[i]}" for i in range(1, count)}
    simple = tails | ({(i, i + 1): f"is {words[i]}" for i in range(count)} if discrete else {})
    edges = range(0, count, math.ceil(count / cuts))[1:]
    bands = {
        (i, j): f"is from {words[i]} to "
        + (words[j - 1] if discrete else f"below {words[j]}")
        + " (overnight)" * (i > j)
        for i, j in (itertools.permutations if clock else itertools.combinations)(edges, 2)
        if (i, j) not in simple
    }
    simple |= {(count, count + 1): "is missing"} if missing else {}
    first, last = np.transpose([*simple, *bands])[:, :, None]
    shares = np.r_[np.full(len(simple), 3 / len(simple)), np.full(len(bands), 1 / max(len(bands), 1))]
    bins = np.arange(count + 1)
    members = np.where(
        first < last, (first <= bins) & (bins < last), ((first <= bins) | (bins < last)) & (bins < count)
    )
    return _Choices([*simple.values(), *bands.values()], members, shares / shares.sum())
