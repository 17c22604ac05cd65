import numpy as np
import pytest
from scipy import stats

from snellen import Matches
from snellen.data.sets.image_pairs import ImagePair
from snellen.kinds.matcher.model import candidate_records
from snellen.stats.candidate_odds import CandidateOdds, Candidates
from snellen.stats.mismatch_model import Law, MismatchModel
from snellen.stats.uniqueness import accepted, best_rivals

DETECTION = 0.85
TRUE_GAP, WRONG_GAP = stats.gamma(2, scale=0.005), stats.gamma(3, scale=0.03)  # each is 1 less a score

# n, ρ, δ, the load, and then M and R from a separate simulation, the full model and its first order.
TABLE = [
    (1, 0.985, 0.0032, 0.04, (0.00145, 0.150), (0.00143, 0.1507), (0.00145, 0.151)),
    (5, 0.985, 0.0032, 0.20, (0.00664, 0.176), (0.00669, 0.1764), (0.00727, 0.178)),
    (5, 0.97, 0, 0.68, (0.0195, 0.0575), (0.01955, 0.0580), (0.0230, 0.063)),
    (5, 0.97, 0.01, 1.28, (0.00477, 0.172), (0.00477, 0.1742), (0.0089, 0.199)),
    (20, 0.97, 0.01, 5.1, (0.0054, 0.420), (0.00538, 0.4195), (0.0355, 0.592)),
]


def exact(gap):
    edges = np.linspace(0, 1, 100_001)
    return Law.of(1 - (edges[1:] + edges[:-1]) / 2, np.diff(gap.cdf(edges)))


LAWS = exact(TRUE_GAP), exact(WRONG_GAP)


def model(n=5, detection=DETECTION, **rest):
    return MismatchModel(*LAWS, detection, n, **rest)


def simulate(n, corners, rng, passing=(1, 1)):
    """Corners along a line, a unit apart on average, with random disparities in a search range of n."""
    x = rng.uniform(0, corners, corners)
    shifted = x + rng.uniform(0, n, corners)
    in_a, in_b = (np.flatnonzero(rng.random(corners) < DETECTION) for _ in range(2))
    in_b = in_b[np.argsort(shifted[in_b])]
    start, stop = (np.searchsorted(shifted[in_b], x[in_a] + end) for end in (0, n))
    a = np.repeat(in_a, stop - start)
    b = in_b[np.arange(len(a)) + np.repeat(stop - np.cumsum(stop - start), stop - start)]
    strong = rng.random(len(a)) < np.where(a == b, *passing)
    a, b = a[strong], b[strong]
    score = 1 - np.where(a == b, TRUE_GAP.rvs(len(a), rng), WRONG_GAP.rvs(len(a), rng))
    return a, b, score, x, shifted


@pytest.mark.parametrize(("n", "rho", "delta", "load", "simulated", "full", "first"), TABLE)
def test_the_model_gives_the_tabulated_values(n, rho, delta, load, simulated, full, first):
    found, rough = model(n).outcomes(rho, delta), model(n).first_order(rho, delta)
    assert (found.mismatched, found.rejected) == pytest.approx(full, rel=0.004)
    assert (rough.mismatched, rough.rejected) == pytest.approx(first, rel=0.008)
    assert model(n).load(rho, delta) == pytest.approx(load, abs=0.006, rel=0.01)
    assert 1 <= rough.mismatched / found.mismatched <= np.exp(load)
    for predicted, rate in zip((found.mismatched, found.rejected), simulated, strict=True):
        assert abs(predicted - rate) < 3 * np.sqrt(rate * (1 - rate) / 200_000)


@pytest.mark.parametrize(
    ("n", "rho", "delta", "prethreshold", "passing"),
    [(*row[:3], False, (1, 1)) for row in TABLE]
    + [(5, 0.985, 0.02, True, (1, 1)), (5, 0.97, 0, False, (0.8, 0.5))],
)
def test_the_model_matches_a_fresh_simulation(n, rho, delta, prethreshold, passing):
    corners = 100_000
    a, b, score, *_ = simulate(n, corners, np.random.default_rng(n), passing)
    kept = accepted(score, best_rivals(a, b, score), rho, delta, prethreshold=prethreshold)
    found = model(n, pass_correct=passing[0], pass_wrong=passing[1]).outcomes(
        rho, delta, prethreshold=prethreshold
    )
    for predicted, count in (
        (found.mismatched, np.sum(kept & (a != b))),
        (found.correct, np.sum(kept & (a == b))),
    ):
        assert abs(predicted * corners - count) < 3.5 * np.sqrt(count)


def test_uniform_scores_have_a_closed_form():
    uniform = Law.of(np.linspace(0, 1, 200_001))
    found = MismatchModel(uniform, uniform, 1, 1).outcomes(0, 0)
    assert (found.correct, found.mismatched) == pytest.approx((0.432332, 0.216166), abs=1e-5)


def test_the_rules_of_thumb():
    at = (0.985, 0.0032)
    per_rival = [1000 * model(n).outcomes(*at).mismatched / n for n in (1, 5, 20, 100)]
    assert per_rival == pytest.approx([1.43, 1.34, 1.06, 0.44], abs=0.01)
    cases = [model(detection=p).outcomes(*at) for p in (0.5, 0.85, 0.95)]
    assert [found.a / found.mismatched for found in cases] == pytest.approx([0.63, 0.16, 0.03], abs=0.01)
    loose, strict = model().outcomes(0.985, 0), model().outcomes(*at)
    assert 1 - (strict.b + strict.c) / (loose.b + loose.c) == pytest.approx(0.49, abs=0.01)
    assert 1 - strict.correct / loose.correct == pytest.approx(0.03, abs=0.005)
    for delta, default in ((0.015, 0.00112), (0.03, 0.00032)):
        settled = model().outcomes(0.985, delta, prethreshold=True)
        assert (settled.mismatched, settled.b) == pytest.approx((0.00469, 0.00234), abs=2e-5)
        assert model().outcomes(0.985, delta).mismatched == pytest.approx(default, abs=1e-5)
    odds = [model().outcomes(rho, 0.0032) for rho in (0.95, 0.98, 0.99, 0.999)]
    assert [found.correct / found.mismatched for found in odds] == pytest.approx(
        [44, 69, 105, 824], rel=0.015
    )


def test_a_shortened_law_gives_the_same_outcomes():
    short = MismatchModel(*(Law.of(*law, most=400) for law in LAWS), DETECTION, 5)
    assert len(short.wrong.values) <= 400
    assert short.outcomes(0.97, 0.01) == pytest.approx(model().outcomes(0.97, 0.01), rel=0.05)


def test_tied_scores_block_each_other():
    a, b, score = np.array([0, 0, 1]), np.array([0, 1, 2]), np.array([0.9, 0.9, 0.9])
    assert accepted(score, best_rivals(a, b, score), 0, 0).tolist() == [False, False, True]


def recorded(seed, n):
    """A simulation as the study would see it, at 1000 px for each unit."""
    rng = np.random.default_rng(seed)
    a, b, score, x, shifted = simulate(n, 15_000, rng)
    pairs = Matches(1000 * x[a, None] * [1, 0], 1000 * shifted[b, None] * [1, 0], score)
    order = np.argsort(x)
    pair = ImagePair(
        None, None, lambda xy: 1000 * np.interp(xy[:, :1], 1000 * x[order], shifted[order]) * [1, 0]
    )
    return candidate_records.observe("line", pair, pairs, Matches([], []), rng)


def test_the_inputs_are_recovered_though_lonely_corners_are_never_seen():
    found, _ = candidate_records.classical([recorded(0, n=1)])
    assert (found.detection, found.rivals) == pytest.approx((DETECTION, 1), abs=0.035)


def test_the_conditioned_model_predicts_another_simulation():
    fitted, other = recorded(1, n=5), recorded(2, n=5)
    chance = CandidateOdds.fit([fitted.table], [fitted.true]).chances(other.table)
    plane = np.array([0.97]), np.array([0.0])
    predicted, measured = (other.table.outcomes(p, *plane)[:, 0, 0] for p in (chance, other.true * 1.0))
    assert predicted[2:].sum() == pytest.approx(measured[2:].sum(), rel=0.2)
    assert predicted[1] == pytest.approx(measured[1], rel=0.2)
    assert measured[2:] == pytest.approx(15_000 * np.array(model().outcomes(0.97, 0)[2:]), abs=45)


def test_outcomes_over_the_plane_are_those_of_the_rule():
    rng = np.random.default_rng(3)
    cells = rng.choice(900, 120, replace=False)
    table = Candidates.of(
        Matches(cells[:, None] // 30 * [1, 0], cells[:, None] % 30 * [1, 0], rng.integers(0, 9, 120))
    )
    true, rhos, deltas = rng.random(120) < 0.3, np.array([2, 5.0]), np.array([0, 1, 3.0])
    counts = table.outcomes(true * 1.0, rhos, deltas)
    for i, j in np.ndindex(2, 3):
        kept = accepted(table.score, table.rival, rhos[i], deltas[j])
        assert [*counts[:2, i, j], counts[2:, i, j].sum()] == [
            sum(kept & true),
            sum(~kept & true),
            sum(kept & ~true),
        ]
