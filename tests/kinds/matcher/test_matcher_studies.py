from unittest import mock

import attrs
import numpy as np
import PIL.Image
import pytest
from harness import check_kit_rules, one, run_study
from scipy import ndimage

import snellen
from snellen.data.layouts.pairs.middlebury import Middlebury
from snellen.data.layouts.pairs.pair_list import PairList
from snellen.data.layouts.pairs.sequences import Sequences
from snellen.data.pair_sets import bundled_stereo, load_pair
from snellen.data.sets.image_pairs import ImagePair
from snellen.kinds.matcher import honesty, matched_pairs, stimuli, subjects
from snellen.kinds.matcher.model import candidate_records, held_out
from snellen.stats.candidate_odds import CandidateOdds
from snellen_plugins.matchers.corner_matcher import CornerMatcher

GRID = np.argwhere(np.ones((10, 10))) * [4.0, 3.0] + [15, 5]


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    """Two small scenes that shift by 6 px: a planar pair, and a stereo pair with an offset of 4."""
    folder = tmp_path_factory.mktemp("pairs")
    for seed, name in enumerate("pq"):
        pixels = ndimage.gaussian_filter(np.random.default_rng(seed).uniform(0, 255, (48, 64)), 1).astype(
            np.uint8
        )
        PIL.Image.fromarray(pixels).save(folder / f"{name}1.png")
        PIL.Image.fromarray(np.roll(pixels, -6, axis=1)).save(folder / f"{name}2.png")
    np.save(folder / "d.npy", np.full((48, 64), 6.0))
    (folder / "H").write_text("1 0 -6 0 1 0 0 0 1")
    (folder / "pairs.csv").write_text(
        "a,b,homography,disparity,offset\np1.png,p2.png,H,,\nq1.png,q2.png,,d.npy,4"
    )
    return PairList().open(snellen.DataRequest(folder))


class Scripted:
    """Of 100 matches, the 70 best are 2 px too far to the left, and the rest are scattered."""

    def match(self, a, b):
        if np.array_equal(a, b):
            return snellen.Matches(GRID, GRID)
        partners = GRID - [8, 0]
        partners[70:, 1] += np.random.default_rng(0).uniform(15, 40, 30)
        return snellen.Matches(GRID, partners, -np.arange(100.0))


class Nothing:
    def match(self, a, b):
        return snellen.Matches([], [])

    candidates = match


def test_precision_count_and_recall_are_those_of_a_known_answer(listed):
    sheet = run_study(Scripted, "matching", data=listed)
    for metric, expected in (("precision", 0.7), ("correct_matches", 70), ("recall", 0.7)):
        assert one(sheet.select(metric, pairs="real", threshold=2)).value == pytest.approx(expected)
        assert one(sheet.select(metric, pairs="real", threshold=1)).value == 0
    assert not sheet.select(perturbation="translation")
    curve = [row.value for row in sheet.select("precision_by_score", pairs="real")]
    assert (curve[0], curve[-1]) == (pytest.approx(0.7), 1)


def test_geometry_is_that_of_a_known_answer(listed):
    sheet, _ = check_kit_rules(Scripted, "geometry", data=listed)
    assert one(sheet.select("corner_error")).value == pytest.approx(2)
    assert [row.value for row in sheet.select("homography_accuracy")] == [0, 1, 1]
    assert [row.value for row in sheet.select("homography_area")] == pytest.approx([0, 1 / 3, 3 / 5])
    assert one(sheet.select("depth_error", pairs="real")).value == pytest.approx(1 - 10 / 12)


@pytest.mark.parametrize("strays", [0, 5])
def test_recall_is_unknown_for_a_matcher_that_cannot_match_an_image_with_itself(listed, strays):
    class Moving(Scripted):
        def match(self, a, b):
            few = snellen.Matches(GRID[:strays], GRID[:strays] - [9, 0])
            return few if np.array_equal(a, b) else super().match(a, b)

    sheet = run_study(Moving, "matching", data=listed)
    assert one(sheet.select("precision", pairs="real", threshold=2)).value == pytest.approx(0.7)
    assert one(sheet.select("recall", pairs="real", threshold=2)).value is None
    assert any("Recall is left out" in note for note in sheet.sections[0].notes)


def test_one_exact_scene_does_not_hide_the_errors_of_another(listed, tmp_path):
    class WholePixels:
        def match(self, a, b):
            return snellen.Matches(GRID, GRID - [6, 0])

    np.save(tmp_path / "d.npy", np.full((48, 64), 6.4))
    exact = listed.listed[1]
    other = attrs.evolve(exact, sequence="other", disparity=str(tmp_path / "d.npy"))
    sheet = run_study(WholePixels, "geometry", data=attrs.evolve(listed, listed=[exact, other]))
    assert one(sheet.select("disparity_error", pairs="real")).value == pytest.approx(0.2)


def test_the_gain_adds_shot_noise_to_the_synthetic_scenes():
    def first_view(gain):
        context = snellen.Context(snellen.Subject("any", "matcher"), snellen.Settings(noise=2, gain=gain))
        trial = mock.Mock(context=context, once=lambda key, make: make())
        ((_, pair),) = stimuli.pairs(trial, matched_pairs.MatchPairs("any", 0, stimuli.PLANES, 0))
        return pair.a.pixels.astype(float)

    plain = first_view(0)
    assert np.var(first_view(0.5) - plain) == pytest.approx(0.5 * plain.mean() + 2 * 2**2, rel=0.05)


def test_errors_that_cancel_between_noise_levels_are_refuted():
    rng, finished, summary = np.random.default_rng(0), [], snellen.study.Summary()
    for index, (noise, scale) in enumerate([(2, 0.65), (8, 1.15)] * 6):
        step = honesty.ExactScene(f"exact-{index}", 0, stimuli.STEREO, index, noise=noise)
        stages = {"matches": scale * rng.normal(size=(500, 2))}
        finished.append((step, honesty.Pulls(500, ["covariance"], stages, 500, 0.1)))
    honesty.report_covariances(summary, snellen.Context(snellen.Subject("any", "matcher")), finished)
    assert 0.8 < summary.measurements[0].value < 1.25
    assert one(summary.verdicts).verdict == "refuted" and "noise 2" in one(summary.findings).message


class Exposed(CornerMatcher):
    """Beside its own matches it returns as many wrong ones, which are not among its candidates."""

    def match(self, a, b):
        found = super().match(a, b)
        return snellen.Matches(np.tile(found.xy_a, (2, 1)), np.vstack([found.xy_b, found.xy_b + 100]))


def test_wrong_matches_count_in_the_model_though_they_were_no_candidates(listed):
    sheet, _ = check_kit_rules(Exposed, "model", data=listed, unpooled=("best_rho", "best_delta"))
    assert one(sheet.select("mismatch_rate", thresholds="own")).value == pytest.approx(0.5, abs=0.02)
    assert one(sheet.select("predicted_mismatch_rate")).value == pytest.approx(0.5, abs=0.2)


def test_candidates_without_scores_get_no_model(listed):
    class Unscored(CornerMatcher):
        def candidates(self, a, b):
            found = super().candidates(a, b)
            return snellen.Matches(found.xy_a, found.xy_b)

    with pytest.raises(snellen.Skip, match="same score"):
        run_study(Unscored, "model", data=listed)


def test_finding_nothing_scores_nothing(listed):
    assert {row.value for row in run_study(Nothing, "matching", data=listed).select("precision")} == {0}
    assert {row.value for row in run_study(Nothing, "geometry", data=listed).select("homography_area")} == {0}
    for study in ("honesty", "model"):
        with pytest.raises(snellen.Skip):
            run_study(Nothing, study, data=listed)


def test_a_matcher_is_timed_on_few_pairs(listed):
    calls = []

    class Counted(Nothing):
        def match(self, a, b):
            calls.append((a.tobytes(), b.tobytes()))
            return super().match(a, b)

    sheet, _ = check_kit_rules(Counted, "cost", data=listed)
    assert one(sheet.select("time")).headline == "Time for a pair of 64×48" and sheet.select("memory")
    # A busy machine has some pairs timed again, so it is the pairs that are counted.
    assert len(set(calls)) < 10 and not any(a == b for a, b in calls)


def test_the_levels_that_are_asked_for_are_swept(listed):
    class Still(Scripted):
        traits = snellen.Traits(rectified=True)

    few = {name: [0.5] for name in ("blur", "contrast", "gamma", "brightness")}
    sheet, _ = check_kit_rules(Still, "matching", data=listed, noise=[3], perturbations=few)
    assert {row.condition["level"] for row in sheet.select(perturbation="gamma")} == {0.5}
    sheet = run_study(Nothing, "matching", data=listed, noise=[3], perturbations=few | {"translation": [7]})
    assert {row.condition["level"] for row in sheet.select(perturbation="translation")} == {7}


def test_any_beginning_of_the_steps_holds_the_groups_in_proportion():
    context = snellen.Context(snellen.Subject("any", "matcher"), snellen.Settings(effort="standard"))
    groups = [step.group for step in stimuli.interleaved(context, honesty.exact_scenes(context))]
    assert all(abs(groups[:n].count(stimuli.STEREO) - n * 24 / 80) <= 1 for n in range(len(groups)))


def test_pairs_keep_their_own_matches_when_inputs_are_drawn_ahead():
    class Eager:
        context = snellen.Context(snellen.Subject("any", "matcher"))

        def map(self, method, firsts, seconds):
            shifts = [
                int(b.pixels[0, 0]) - int(a.pixels[0, 0]) for a, b in zip(firsts, seconds, strict=False)
            ]
            return (snellen.Matches(GRID, GRID + np.array([shift, 0])) for shift in shifts)

    def pair(a, b):
        images = (snellen.Image(np.full((48, 96), grey, np.uint8), 255) for grey in (a, b))
        return f"{a}-{b}", ImagePair.planar(*images, snellen.data.translation(b - a, 0))

    results = matched_pairs.tallies(subjects.Matcher(Eager()), "any", [pair(0, 4), pair(0, 9), pair(4, 20)])
    found = [(tally.label, tally.precision(1), tally.possible) for tally, *_ in results]
    assert found == [(label, 1, 100) for label in ("0-4", "0-9", "4-20")]


def test_a_rectified_matcher_is_shown_no_other_pair(listed):
    sheet = run_study("corner-matcher,search=epipolar", "matching", data=listed)
    assert {row.condition["sequence"] for row in sheet.measurements if "pair" in row.condition} == {"q1.png"}
    assert sheet.select(perturbation="blur") and not sheet.select(perturbation="rotation")


def test_only_a_detector_with_descriptors_gets_the_matching_studies(listed):
    class Patches:
        def detect(self, image):
            found = snellen_harris.detect(image)
            offsets = np.argwhere(np.ones((5, 5))).T[:, None] - 2
            values = ndimage.map_coordinates(image, found.xy.T[::-1, :, None] + offsets, order=1)
            return attrs.evolve(found, descriptors=values)

    snellen_harris = CornerMatcher().detector
    sheet = run_study(Patches, "matching", data=listed)
    assert one(sheet.select("precision", pairs="real", threshold=1)).value > 0.95
    with pytest.raises(snellen.Skip, match="no descriptors"):
        run_study("harris", "matching", data=listed)


@pytest.fixture(scope="module")
def drawn():
    """Each step's pairs, so that they are rendered once."""
    return {}


@pytest.mark.parametrize(("understated", "verdict"), [(1, None), (2, "refuted")])
def test_an_oracle_s_claims_are_judged_along_the_whole_chain(
    monkeypatch, listed, drawn, understated, verdict
):
    shown, draw, rng = [], stimuli.pairs, np.random.default_rng(0)

    def spy(context, step):
        if step not in drawn:
            drawn[step] = list(draw(context, step))
        for label, pair in drawn[step]:
            shown.append(pair)
            yield label, pair

    class Oracle:
        def match(self, a, b):
            pair = shown[-1]
            xy = rng.random((2000, 2)) * (np.array(pair.a.size) - 1)
            xy = xy[pair.shared(xy)]
            root = rng.uniform(0.05, 0.3, (len(xy), 1, 1)) * [[1, 0], [1, 2]]
            chance = rng.uniform(0.6, 1, len(xy))
            error = (root @ rng.normal(size=(len(xy), 2, 1)))[..., 0] / 2
            error += (rng.random(len(xy)) > chance)[:, None] * rng.uniform(10, 50, (len(xy), 2))
            stated = root @ root.swapaxes(1, 2) / (2 * understated) ** 2
            probability = chance if understated == 1 else np.full(len(xy), 0.999)
            return snellen.Matches(xy, pair.locate(xy) + error, probability=probability, covariance=stated)

    monkeypatch.setattr(stimuli, "pairs", spy)
    sheet, _ = check_kit_rules(Oracle, "honesty", data=listed)
    assert set(one(sheet.select("calibration_error")).scenes) == set(one(sheet.select("log_loss")).scenes)
    verdicts = {row.claim: row.verdict for row in sheet.verdicts}
    assert verdicts["covariance"] == verdicts["covariance:depth"] == (verdict or "supported")
    assert one(sheet.select("calibration_error")).value == pytest.approx(0.2 * (understated - 1), abs=0.03)
    chain = one([row for row in sheet.select("error_scale", of="homography") if row.headline])
    assert chain.value > 1.5 if verdict else chain.low < 1 < chain.high


@pytest.mark.parametrize("sequence", ["leuven", "graf"])
def test_sift_s_precision_on_oxford_is_that_of_a_direct_script(public_data, monkeypatch, sequence):
    cv2 = pytest.importorskip("cv2")
    folder = public_data / "oxford-affine" / sequence
    monkeypatch.setattr(stimuli, "views", lambda context: [])  # the real pairs alone
    images = Sequences().open(snellen.DataRequest(folder))
    sheet = run_study("opencv-sift-matcher,max_points=500", "matching", data=images)
    sift, search, expected = cv2.SIFT.create(500), cv2.BFMatcher(cv2.NORM_L2), []
    points_a, first = sift.detectAndCompute(
        cv2.imread(str(*folder.glob("img1.*")), cv2.IMREAD_GRAYSCALE), None
    )
    for n in range(2, 7):
        points_b, second = sift.detectAndCompute(
            cv2.imread(str(*folder.glob(f"img{n}.*")), cv2.IMREAD_GRAYSCALE), None
        )
        back = [match.trainIdx for match in search.match(second, first)]
        pairs = np.array(
            [
                (points_a[best.queryIdx].pt, points_b[best.trainIdx].pt)
                for best, following in search.knnMatch(first, second, k=2)
                if best.distance < 0.8 * following.distance and back[best.trainIdx] == best.queryIdx
            ]
        )
        pairs = np.unique(pairs, axis=0)  # SIFT repeats a point for each of its orientations
        mapped = cv2.perspectiveTransform(pairs[None, :, 0].copy(), np.loadtxt(folder / f"H1to{n}p"))[0]
        errors = np.linalg.norm(mapped - pairs[:, 1], axis=1)
        expected.append([np.mean(errors <= t) for t in range(1, 11)])
        assert [row.value for row in sheet.select("precision", pair=f"1-{n}")] == pytest.approx(
            expected[-1], abs=1e-12
        )
    assert [row.value for row in sheet.select("precision", pairs="real")] == pytest.approx(
        np.mean(expected, axis=0)
    )


def test_the_model_predicts_middlebury_scenes_that_did_not_fit_it(public_data):
    images, matcher = (
        Middlebury().open(snellen.DataRequest(public_data / "middlebury")),
        CornerMatcher(search="epipolar"),
    )
    records = []
    for entry in images.listed:
        pair = load_pair(images, entry)
        scored = matcher.candidates(pair.a.pixels, pair.b.pixels)
        none, rng = snellen.Matches([], []), np.random.default_rng(0)
        records.append(candidate_records.observe(entry.sequence, pair, scored, none, rng))
    plane = held_out.Plane(np.arange(0, 100) / 100, np.arange(0, 51) / 100)
    measured, predicted = held_out.expected(records, None, plane), 0
    for scene in images.scenes:
        others = [record for record in records if record.scene != scene]
        odds = CandidateOdds.fit([record.table for record in others], [record.true for record in others])
        predicted += held_out.expected([record for record in records if record.scene == scene], odds, plane)
    enough = measured[2:].sum(axis=0) >= 50
    mismatches, rejections = (
        predicted[2:].sum(axis=0)[enough] / measured[2:].sum(axis=0)[enough],
        predicted[1] / measured[1],
    )
    print(f"{enough.sum()} settings: mismatches {mismatches.min():.2f} to {mismatches.max():.2f}, ", end="")
    print(f"rejections {rejections.min():.2f} to {rejections.max():.2f}")
    assert mismatches.min() > 1 / 1.5 and mismatches.max() < 1.5
    assert rejections.min() > 0.8 and rejections.max() < 1.2


def test_a_stored_model_foresees_the_mismatches_of_a_new_pair(public_data, tmp_path):
    name = "corner-matcher,search=epipolar,gradient_limit=0,rho=0.5,delta=0"
    sheet = snellen.characterise(name, data=public_data / "middlebury/v2-eval", study="model", jobs=1)
    assert one(sheet.select("share_kept", required_share=0.8)).value == pytest.approx(0.8, abs=0.05)
    images = bundled_stereo()
    (entry,) = images.listed
    for name in entry.first, entry.second:
        PIL.Image.fromarray(images.read(name).pixels).save(tmp_path / name)
    (answer,) = snellen.predict(sheet, tmp_path / entry.first, tmp_path / entry.second)
    x_a, y_a, x_b, y_b = (answer["points"][column] for column in ("x_a", "y_a", "x_b", "y_b"))
    errors = load_pair(images, entry).errors(np.column_stack([x_a, y_a]), np.column_stack([x_b, y_b]))
    known = ~np.isnan(errors)
    foreseen = np.sum(1 - np.array(answer["points"]["probability"], float)[known])
    assert 1 / 1.5 < foreseen / np.sum(errors[known] > matched_pairs.RIGHT) < 1.5
