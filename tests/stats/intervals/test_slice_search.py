import numpy as np

from snellen import Image, data, stats, study


def test_a_pair_is_named_once_and_not_its_parents():
    rng = np.random.default_rng(0)
    columns = {"camera": rng.choice(list("ABCDE"), 3000), "time": rng.choice(["day", "night"], 3000)}
    inside = (columns["camera"] == "C") & (columns["time"] == "night")
    (found,) = stats.weak_slices(columns | {"gain": rng.random(3000)}, rng.random(3000) < 0.1 + 0.3 * inside)
    assert found.name == "camera is C and time is night"
    assert np.array_equal(found.inside, inside)


def test_the_words_select_the_samples_that_were_counted():
    values = np.random.default_rng(1).lognormal(size=2000)
    values[:100] = np.nan
    first, second = stats.weak_slices({"depth": values}, np.isnan(values) | (values < 0.3))[:2]
    assert np.array_equal(first.inside, values < float(first.name.removeprefix("depth is below ")))
    assert second.name == "depth is missing"


def test_a_few_bad_groups_are_no_evidence_against_their_site():
    groups = np.arange(1000) // 50
    columns, failures = {"site": groups // 2}, groups < 2
    assert stats.weak_slices(columns, failures)
    assert not stats.weak_slices(columns, failures, groups=groups)


def test_hits_out_of_trials_give_a_finding_with_examples():
    summary, dark = study.Summary(), np.arange(200) < 30
    recall = study.Metric("recall", "", "fraction", "higher", pool=study.Rate())
    names = [f"{i}.png" for i in range(200)]
    study.add_slices(summary, recall, {"dark": dark}, names, np.where(dark, 1, 4), 5, names=names)
    assert [(row.condition["slice"], row.value) for row in summary.measurements] == [
        ("dark is True", 0.2),
        ("the rest", 0.8),
    ]
    assert "0.png" in summary.findings[0].message


def test_blurring_an_image_raises_its_blur():
    sharp = np.random.default_rng(0).integers(0, 256, (16, 16), np.uint8)
    soft = np.kron(sharp, np.ones((8, 8))).cumsum(axis=1)
    soft = Image.quantised((soft[:, 8:] - soft[:, :-8]) / 8)
    assert data.image_properties(Image(sharp))["blur"] < 0.2 < 0.5 < data.image_properties(soft)["blur"]


def test_a_weak_quarter_of_images_with_a_few_objects_each_is_mostly_named():
    rng, named = np.random.default_rng(0), []
    for _ in range(20):
        image = np.repeat(np.arange(120), 1 + rng.poisson(2, 120))
        brightness = rng.random(120)[image]
        columns = {"brightness": brightness} | {str(n): rng.random(120)[image] for n in range(3)}
        missed = rng.random(len(image)) < 0.25 + 0.35 * (brightness < 0.25)
        named.append(any("brightness" in own.where for own in stats.weak_slices(columns, missed, 1, image)))
    assert np.mean(named) > 0.5
