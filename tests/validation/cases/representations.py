"""A representation's movement, reconstruction, components and neighbours."""

import functools

import numpy as np
from cases._draws import (
    clustered_width,
    difficulties,
    errors,
    exact_width,
    if_rare,
    own_rates,
    sizes,
    unit_mean,
)
from framework import Covers, Happens, case, false_claim, true_claim
from ranges import Between, Whole
from scipy import spatial, special

from snellen import Traits, study
from snellen.data.perturbations import BUILT_IN
from snellen.kinds.representation import gallery, stability
from snellen.kinds.representation.completeness import claims as completeness_claims
from snellen.kinds.representation.invariance import claims as invariance_claims
from snellen.kinds.representation.retrieval import query_scores
from snellen.kinds.representation.stability import redundancy
from snellen.kinds.representation.stability.signal_to_noise import USABLE, Ratios
from snellen.stats.parzen import parzen
from snellen.stats.retrieval import recall_at

FAMILY = "Representations"
STANDARD = ("72 in 72 scenes", "72 in 12 scenes")  # generated shapes and textures; views of photographs
TURNS = [study.Change(BUILT_IN["rotation"], turn) for turn in np.radians([10, 45, 90, 150])]


def inputs(rng, scenes, each=3, uneven=20):
    """Each input's scene: a number of unequal ones, or as many as a standard run has."""
    if isinstance(scenes, int):
        return np.repeat(np.arange(scenes), sizes(rng, scenes, each, uneven))
    count, _, scenes, _ = scenes.split()
    return np.arange(int(count)) % int(scenes)


@functools.cache
def mean_magnitude(law):
    return np.hypot(1, errors(np.random.default_rng(0), law, 400_000)).mean()


def magnitudes(rng, scene, law, spread):
    """Of mean 1, with the tail of an error, and alike within a scene."""
    own = np.hypot(1, errors(rng, law, len(scene))) / mean_magnitude(law)
    return own * unit_mean(rng, scene.max() + 1, spread)[scene]


def changed(rng, change, scene, blend, error, correlation=0.2):
    """``blend`` has a value for each input."""
    typical = difficulties(rng, len(scene), 0.2) * np.exp(0.2**2 / 2)
    right = rng.random(len(scene)) > own_rates(rng, scene.max() + 1, error, correlation)[scene]
    moved = blend * difficulties(rng, len(scene), 0.2) * np.exp(0.2**2 / 2)
    effects = invariance_claims.Effects(moved * typical, np.minimum(moved, 1), right)
    return invariance_claims.measure(change, scene, effects, typical, 0.95)


@case(FAMILY, draws=16, each=Whole(1, 8))
def movement(rng, scenes, each, uneven, spread, correlation, law, rate):
    scene = inputs(rng, scenes, each, uneven)
    rows = changed(rng, TURNS[0], scene, 0.05 * magnitudes(rng, scene, law, spread), rate, correlation)
    yield Covers("`movement`", rows.movement, 0.05, log=True)
    yield Covers("`equivalent_blend`", rows.blend, 0.05, log=True)
    exact = clustered_width(rate, np.bincount(scene), correlation, True)
    yield Covers("`recognition_error`", rows.errors, rate, oracle=exact)


@case(FAMILY, draws=4, sample=STANDARD)
def invariance_claim(rng, sample, spread, law):
    """The code moves half, or twice, as far as the tolerance: at all four turns, or at one of them."""
    scene = inputs(rng, sample)
    own = magnitudes(
        rng, scene, law, spread
    )  # in a real run a scene's blends under two turns are correlated by 0.9
    table = {turn: changed(rng, turn, scene, 0.1 * own, 0.1) for turn in TURNS}
    yield from true_claim("`invariant`", invariance_claims.audit("rotation", table, 0.2))
    table[TURNS[0]] = changed(rng, TURNS[0], scene, 0.4 * own, 0.1)
    yield from false_claim(
        "`invariant`, twice the tolerance", invariance_claims.audit("rotation", table, 0.2)
    )


def rebuilt(rng, scene, shape, error, law, spread):
    """The rows of a round trip. An outline has about 60 pieces, and those of one shape stray together."""
    total = rng.uniform(40, 80, len(scene))
    metric = completeness_claims.error_metric("reconstruction_error", shape)
    if not shape:
        return [metric.over(scene, total * error**2 * magnitudes(rng, scene, law, spread), total)]
    share = own_rates(rng, len(scene), error, 0.05) + own_rates(rng, scene.max() + 1, error, 0.05)[scene]
    mass = completeness_claims.MASS.over(scene, total * (1 - share / 2), total)
    return [metric.over(scene, total * share / 2, total), mass]


@case(FAMILY, draws=16, each=Whole(1, 8))
def reconstruction(rng, scenes, each, uneven, spread, law):
    scene = inputs(rng, scenes, each, uneven)
    error, mass = rebuilt(rng, scene, True, 0.05, law, spread)
    yield Covers("`reconstruction_error` and `learnt_decoder_error`, shapes", error, 0.05)
    yield Covers("`outline_mass`", mass, 0.95)
    error = rebuilt(rng, scene, False, 0.05, law, spread)[0]
    yield Covers("`reconstruction_error` and `learnt_decoder_error`, images", error, 0.05, log=True)


@case(FAMILY, draws=4, sample="24 in 24 scenes", stimuli=("shapes", "images"))
@case(FAMILY, draws=4, sample="24 in 12 scenes", stimuli="images")
def completeness_claim(rng, sample, spread, law, stimuli):
    scene, shape = inputs(rng, sample), stimuli == "shapes"

    def verdict(times):
        row = rebuilt(rng, scene, shape, times * completeness_claims.TOLERANCE[shape], law, spread)[0]
        return completeness_claims.audit(Traits(), shape, {0: row})

    yield from true_claim("`complete`", verdict(0.5))
    yield from false_claim("`complete`, twice the tolerance", verdict(2))


def codes(rng, scene, count, common=0.5):
    """Components of unit variance, which share a factor and are alike within a scene."""
    values = 0.3**0.5 * rng.standard_normal((scene.max() + 1, count + 1))[scene]
    values += 0.7**0.5 * rng.standard_normal(values.shape)
    return common**0.5 * values[:, :1] + (1 - common) ** 0.5 * values[:, 1:]


SPECTRA = {"graded": np.geomspace(30, 0.5, 32), "all near 3": np.full(32, 2.7), "one": np.array([3.5])}


@case(FAMILY, draws=18, ratios=tuple(SPECTRA))
def signal_to_noise(rng, scenes, spread, law, ratios):
    """Scenes differ in their contrast, and in how far noise moves their codes."""
    scene, truths = inputs(rng, scenes), SPECTRA[ratios]
    contrast, level = difficulties(rng, (2, scene.max() + 1), spread)[:, scene, None]
    squares = np.mean(errors(rng, law, (3, len(scene), len(truths))) ** 2, axis=0) * (level / truths) ** 2
    found = Ratios(contrast * codes(rng, scene, len(truths)), squares, scene, len(truths), len(truths))
    yield Covers("`snr`", found.median(), np.exp(np.median(np.log(truths))), log=True)
    yield Covers("`usable_components`", found.usable(), np.sum(truths >= USABLE))
    if ratios == "all near 3":
        drowned = stability.drowned(found.values, np.arange(32), 32, 8)
        yield Happens("`components-drowned` among equal components", bool(drowned), at_most=0.05)


@functools.cache
def true_correlation(scenes, common):
    """The figure is defined for samples of its own size, so the truth is NumPy's mean over 500 others."""
    rng = np.random.default_rng(1)
    tables = [np.corrcoef(codes(rng, inputs(rng, scenes), 8, common).T) for _ in range(500)]
    return np.abs(tables)[:, *np.triu_indices(8, 1)].mean()


def dependent(samples, scene):
    return redundancy.dependent_pairs(samples, scene) if len(scene) >= stability._FEWEST_TESTED else None


@functools.cache
def power(scenes, common):
    """Among dependent components `dependent_pairs` estimates its own test's power, which nothing else can give."""
    rng = np.random.default_rng(1)
    drawn = [inputs(rng, scenes) for _ in range(150)]
    found = [dependent(codes(rng, scene, 8, common), scene) for scene in drawn]
    return np.mean([share.value for share in found if share])


@case(FAMILY, draws=6, scenes=Whole(3, 40), common=(0, Between(0, 0.7)))
def repetition(rng, scenes, common):
    scene = inputs(rng, scenes)
    samples = codes(rng, scene, 8, common)
    mean = redundancy.mean_correlation(samples, scene)
    yield Covers("`correlation` and `noise_correlation`", mean, true_correlation(scenes, common))
    if not common:
        yield Happens(
            "`correlation` of independent components lies above chance", mean.low > mean.chance, at_most=0.05
        )
    if scenes >= 10:  # fewer seldom have enough inputs to be tested
        truth, oracle = (power(scenes, common), None) if common else (0.01, exact_width(0.01, 28))
        yield Covers("`dependent_pairs`", dependent(samples, scene), truth, oracle=oracle)


def fresh_scores(queries, labels, points, classes):
    """Accuracy, bullseye, average precision and Parzen belief of new queries, less one image of their class."""
    distances = spatial.distance.cdist(queries, points)
    members = np.count_nonzero(classes == 0)
    distances[
        np.arange(len(labels)), labels * members + np.arange(len(labels)) // classes.max() % members
    ] = 99
    hits = classes[distances.argsort(axis=1)[:, :-1]] == labels[:, None]
    kernels = special.softmax(-(distances**2) / 2, axis=1)
    return [
        hits[:, 0].mean(),
        (1 + hits[:, : 2 * members - 1].sum(axis=1).mean()) / members,
        np.mean((hits.cumsum(axis=1) / np.arange(1, len(points)) * hits).sum(axis=1)) / (members - 1),
        np.mean((kernels * (classes == labels[:, None])).sum(axis=1)),
    ]


def scores_of(points, classes):
    others, relevant = ~np.eye(len(points), dtype=bool), classes[:, None] == classes
    ranked = query_scores(spatial.distance.cdist(points, points), relevant, others, True).T[:3]
    return [*ranked, parzen(points, classes).left_out[np.arange(len(points)), classes]]


NEIGHBOURS = ("retrieval's `accuracy`", "`bullseye`", "`mean_average_precision`", "`separability`")


@case(FAMILY, draws=6, members=Whole(3, 30), separation=Between(0, 5))
def neighbours(rng, members, separation):
    """The user's images, each a scene, query one another. The truth is that of new queries of this gallery."""
    classes, labels = np.arange(count := 3 * members) // members, np.arange(600) % 3
    points, queries = (
        separation * np.eye(3, 6)[own] / 2**0.5 + rng.normal(size=(len(own), 6)) for own in (classes, labels)
    )
    truths = fresh_scores(queries, labels, points, classes)
    for name, scores, truth in zip(NEIGHBOURS, scores_of(points, classes), truths, strict=True):
        found = gallery.mean_score(scores, np.arange(count), mutual=True, graded=name != NEIGHBOURS[0])
        yield Covers(name, found, truth, oracle=exact_width(truth, count) if separation > 3 else None)


@case(FAMILY, members=Whole(2, 20), separation=Between(0, 4), k=(2, 5))
def recall_at_k(rng, members, separation, k):
    classes, labels = np.arange(count := 6 * members) // members, np.arange(1200) % 6
    points, queries = (
        separation * np.eye(6)[own] / 2**0.5 + rng.normal(size=(len(own), 6)) for own in (classes, labels)
    )
    truth = recall_at(spatial.distance.cdist(queries, points), labels[:, None] == classes, [k]).mean()
    distances = spatial.distance.cdist(points, points) + np.diag(np.full(count, np.inf))
    scores = recall_at(distances, classes[:, None] == classes, [k])[:, 0]
    yield Covers(
        "`recall_at_k`",
        gallery.mean_score(scores, np.arange(count), mutual=True, graded=False),
        truth,
        oracle=exact_width(truth, count),
    )


def generated_scores(rng, count, spread):
    classes = np.arange(4 * count) // 4
    return classes, scores_of(
        spread * rng.normal(size=(count, 6))[classes] + rng.normal(size=(4 * count, 6)), classes
    )


@functools.cache
def mean_scores(count, spread):
    rng, classes, found = np.random.default_rng(1), np.arange(4 * count) // 4, []
    for _ in range(500):
        points, queries = spread * rng.normal(size=(count, 6))[classes] + rng.normal(size=(2, 4 * count, 6))
        found.append(fresh_scores(queries, classes, points, classes))
    return np.mean(found, axis=0)


@case(FAMILY, draws=6, classes=Whole(6, 24), spread=Between(1, 4))
def neighbours_of_generated_classes(rng, classes, spread):
    """Each class is a scene. The truth is that of new queries, in 500 other sets of classes."""
    scenes, found = generated_scores(rng, classes, spread)
    for name, scores, truth in zip(NEIGHBOURS, found, mean_scores(classes, spread), strict=True):
        mean = gallery.mean_score(scores, scenes, mutual=True, graded=name != NEIGHBOURS[0])
        # Near 1 the mistakes are those of two classes that happen to be alike, so a class is one trial.
        yield Covers(
            name,
            mean,
            truth,
            oracle=exact_width(truth, classes) if spread > 2.5 else None,
            limit=if_rare(truth, classes),
        )
