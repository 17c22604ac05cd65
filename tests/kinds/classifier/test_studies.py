import numpy as np
import pytest
import restaurant
from harness import one, run_study

import snellen
from snellen.data.layouts.labelled.feature_tables import FeatureTables
from snellen.data.mixtures import Mixture
from snellen.data.sets.labelled import Arrays, LabelledImages
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.kinds.classifier.preparing import splits

MIXTURE = {"built_in": "mixture"}


def rows(sheet, metric, **condition):
    return [m for m in sheet.measurements if m.metric == metric and condition.items() <= m.condition.items()]


def table(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return FeatureTables().open(snellen.DataRequest(tmp_path / "t.csv", snellen.Settings(options=options)))


def test_the_true_posterior_reaches_the_bayes_accuracy_and_is_supported():
    accuracy = one(rows(run_study(Mixture, "accuracy", options=MIXTURE), "accuracy"))
    assert accuracy.low < accuracy.limit < accuracy.high and len(accuracy.scenes) == accuracy.n == 2000
    sheet = run_study(Mixture, "honesty", options=MIXTURE)
    temperature = one(rows(sheet, "temperature"))
    assert (one(sheet.verdicts).claim, one(sheet.verdicts).verdict, sheet.findings) == (
        "probability",
        "supported",
        [],
    )
    assert temperature.low < 1 < temperature.high


def test_naive_bayes_on_duplicated_features_is_refuted_and_a_temperature_helps():
    sheet = run_study("naive-bayes", "honesty", options={"built_in": "duplicated"})
    assert (one(sheet.verdicts).verdict, one(sheet.findings).code) == ("refuted", "overconfident")
    assert one(rows(sheet, "temperature")).low > 2
    assert one(rows(sheet, "scaled_calibration_error")).value < one(rows(sheet, "calibration_error")).value


def test_a_softened_posterior_is_underconfident():
    class Timid(Mixture):
        def predict_proba(self, X):
            return 0.5 * super().predict_proba(X) + 0.5 / 3

    assert one(run_study(Timid, "honesty", options=MIXTURE).findings).code == "underconfident"


@pytest.mark.parametrize(
    "pipeline", ["forest", "hog+knn", "pca+linear-svm", "patch-words,words=8+intersection-svm"]
)
def test_with_shuffled_labels_a_pipeline_scores_chance(pipeline):
    options = {"built_in": "digits", "train_size": 240}
    assert one(rows(run_study(pipeline, "accuracy", options=options), "accuracy")).low > 0.4
    shuffled = one(
        rows(run_study(pipeline, "accuracy", options=options | {"shuffle_labels": True}), "accuracy")
    )
    assert shuffled.low <= shuffled.chance


def test_the_restaurant_table_is_drawn_as_the_textbook_tree(tmp_path):
    sheet = run_study("tree", "accuracy", data=table(tmp_path, restaurant.CSV, label="wait"))
    drawn = sheet.sections[0].listings[-1].text
    assert drawn.startswith("Patrons? (gain 0.541)\n├─ Some: T (4 of 4)\n├─ Full: Hungry? (gain 0.252)")
    assert "Thai: Friday?" in drawn and "French: F (no samples)" in drawn


def test_groups_stay_on_one_side_of_every_split():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(200), 5)
    values, labels = rng.normal(size=(200, 20))[group] + 0.3 * rng.normal(size=(1000, 20)), group % 2
    leaky, kept = (LabelledFeatures.of(values, labels, groups=groups) for groups in (None, group))
    assert one(rows(run_study("knn,k=1", "accuracy", data=leaky), "accuracy")).value > 0.95
    accuracy = one(rows(run_study("knn,k=1", "accuracy", data=kept), "accuracy"))
    assert accuracy.n == 200 and accuracy.value == pytest.approx(0.5, abs=0.12)
    assert one(rows(run_study("knn", "capacity", data=kept), "held_out_error", k=1)).high > 0.5


@pytest.mark.parametrize(
    ("name", "setting", "times"), [("knn", "k", 5), ("parzen", "bandwidth", 3), ("linear-svm", "C", 0.1)]
)
def test_a_setting_is_chosen_with_whole_groups_held_out(name, setting, times, monkeypatch):
    monkeypatch.setattr(splits, "_joined", lambda data: data)  # or the copies would be groups in both runs
    rng, group = np.random.default_rng(0), np.repeat(np.arange(90), 5)
    values, labels = rng.normal(size=(90, 60))[group] + 1e-3 * rng.normal(size=(450, 60)), group % 2
    values[:, 0] += labels

    def chosen(groups):
        sheet = run_study(name, "accuracy", data=LabelledFeatures.of(values, labels, groups=groups))
        note = one([note for note in sheet.sections[0].notes if f"chose {setting}" in note])
        return np.median([float(value) for value in note.partition("= ")[2].rstrip(".").split(",")])

    assert np.log(chosen(group) / chosen(None)) / np.log(times) > 1


class Witness:
    """Each image's first pixel is its number, and the code says whether fit() saw that number."""

    traits = snellen.Traits(pixels="uint8")

    def fit(self, images):
        self.seen = {int(image[0, 0]) for image in images}

    def encode(self, images):
        return [[int(image[0, 0]) in self.seen, image[0, 0] % 2] for image in images]


class Sceptic:
    def fit(self, X, y):
        assert X[:, 0].all() and np.array_equal(X[:, 1], y)

    def predict(self, X):
        assert not X[:, 0].any()
        return X[:, 1]


@pytest.mark.parametrize(("test", "tested"), [(None, 40), (np.arange(40) % 5 == 0, 8)])
def test_a_representation_is_fitted_to_training_images_only(test, tested):
    pixels = np.arange(40, dtype=np.uint8)[:, None, None] * np.ones((4, 4), np.uint8)
    data = LabelledImages.of(Arrays(pixels), list(map(str, range(40))), list("ab" * 20), test=test)
    accuracy = one(
        rows(run_study(f"{__file__}:Witness+{__file__}:Sceptic", "accuracy", data=data), "accuracy")
    )
    assert (accuracy.value, accuracy.n) == (1, tested)


def test_codes_are_computed_once_for_all_studies_and_classifiers(tmp_path):
    (tmp_path / "counted.py").write_text(
        "class Counted:\n"
        "    def encode(self, images):\n"
        f"        with open({str(tmp_path / 'log')!r}, 'a') as log:\n"
        "            log.write('.' * len(images))\n"
        "        return [image.ravel() for image in images]\n"
    )
    np.savez(
        tmp_path / "d.npz",
        x=np.random.default_rng(0).integers(256, size=(60, 4, 4), dtype="u1"),
        y=[0, 1] * 30,
    )
    names = [f"{tmp_path}/counted.py:Counted+{name}" for name in ("nearest-mean", "naive-bayes")]
    studies = ["accuracy", "honesty", "learning-curve"]
    sheet = snellen.characterise(
        *names, data=tmp_path / "d.npz", study=studies, effort="quick", jobs=2, progress=False
    )
    assert not sheet.failures and len(sheet.sections) == 5
    assert len((tmp_path / "log").read_text()) == 60


@pytest.mark.parametrize("answer", ["name", "index"])
def test_a_trained_model_is_scored_in_its_own_order_of_classes(answer):
    class Trained:
        traits = snellen.Traits(classes=["dog", "bird", "cat"])

        def predict_proba(self, X):
            return np.where(X > 0, [0.8, 0.1, 0.1], [0.1, 0.1, 0.8])

        def predict(self, X):
            best = self.predict_proba(X).argmax(axis=1)
            return best if answer == "index" else np.array(self.traits.classes)[best]

    data = LabelledFeatures.of(
        np.repeat([[1.0], [-1]], 50, axis=0), np.repeat(["dog", "cat", "dog"], [50, 40, 10])
    )
    sheet = run_study(Trained, "accuracy", data=data)
    assert one(rows(sheet, "accuracy")).value == 0.9
    assert sheet.sections[0].grids[0].values == [[40, 0], [10, 50]]
    loss = one(rows(run_study(Trained, "honesty", data=data), "log_loss"))
    assert loss.value == pytest.approx(-0.9 * np.log(0.8) - 0.1 * np.log(0.1))
    for study in ("learning-curve", "capacity"):
        with pytest.raises(snellen.Skip, match="already trained"):
            run_study(Trained, study, data=data)


def test_a_table_of_predictions_is_audited_as_it_stands(tmp_path):
    text = "label,p_cat,p_dog\n" + "cat,0.99,0.01\n" * 300 + "dog,0.99,0.01\n" * 100 + "dog,0.3,0.7\n" * 100
    data = table(tmp_path, text)
    assert one(rows(run_study("predictions", "accuracy", data=data), "accuracy")).value == 0.8
    assert one(run_study("predictions", "honesty", data=data).findings).code == "overconfident"


def test_failed_calls_count_as_wrong(tmp_path):
    class Fragile:
        def predict(self, X):
            if len(X) < 2000:
                raise RuntimeError("no")
            return X[:, 0].astype(int)

    labels = np.arange(2500) % 2
    np.savez(tmp_path / "d.npz", X=labels[:, None], y=labels)
    sheet = snellen.characterise(Fragile, data=tmp_path / "d.npz", study="accuracy", jobs=1, progress=False)
    assert (one(rows(sheet, "accuracy")).value, one(sheet.failures).kind) == (0.8, "error")


def test_more_data_helps_and_a_deep_tree_overfits():
    curve = rows(run_study("knn,k=60", "learning-curve", options=MIXTURE), "accuracy")
    assert [m.condition["training_size"] for m in curve] == [125, 250, 500, 1000]
    assert curve[0].high < curve[-1].low < curve[-1].limit
    sheet = run_study("tree", "capacity", options=MIXTURE, effort="thorough")
    training, held_out = (
        [m.value for m in rows(sheet, name)] for name in ("training_error", "held_out_error")
    )
    assert training == sorted(training, reverse=True) and training[-1] < 0.01 and min(held_out) < held_out[-1]


def test_a_learning_curve_adds_whole_groups():
    class Counting:
        def fit(self, X, y):
            assert len(np.unique(X[:, 0])) <= len(X) // 6 + 1

        def predict(self, X):
            return np.zeros(len(X), int)

    group = np.arange(360) // 6
    data = LabelledFeatures.of(np.c_[group, np.arange(360) % 6] * 1.0, group % 3, groups=group)
    assert len(rows(run_study(Counting, "learning-curve", data=data), "accuracy")) == 4


def test_one_neighbour_copies_label_noise_and_the_bayes_rule_follows_new_priors():
    sheet = run_study("knn,k=1", "robustness", options={"built_in": "digits"})
    assert one(rows(sheet, "accuracy", label_noise=0.4)).value == pytest.approx(0.6, abs=0.08)
    assert one(rows(sheet, "accuracy", perturbation="translation")).high < 0.6
    assert one(rows(sheet, "shuffled_accuracy")).value == pytest.approx(0.1, abs=0.04)
    data = Mixture(centres=[[[-1, 0]], [[1, 0]]]).sample(1000, 1000, 0)
    sheet = run_study("gaussian-bayes", "robustness", data=data)
    as_trained, corrected = (
        one(rows(sheet, name, prior_ratio=9)) for name in ("accuracy", "corrected_accuracy")
    )
    assert as_trained.low < 0.8413 < as_trained.high and corrected.low < 0.9299 < corrected.high


def test_a_classifier_of_images_gets_a_stated_subsample_of_the_digits():
    class Guess:
        traits = snellen.Traits(takes_images=True)

        def fit(self, X, y):
            assert len(X) <= 120

        def predict(self, X):
            return np.zeros(len(X), int)

    sheet = run_study(Guess, "learning-curve")
    assert (
        "120 training and 100 test samples on handwritten digits, out of 1,797" in sheet.sections[0].notes[0]
    )
    gain = one(rows(sheet, "gain_from_doubling"))
    assert gain.low < gain.value == 0 < gain.high


def test_cost_times_fitting_and_classifying():
    sheet = run_study("hog+nearest-mean", "cost", options={"train_size": 90})
    assert all(one(rows(sheet, metric)).low > 0 for metric in ("time", "training_time"))


def test_a_fitted_estimator_is_scored_as_it_stands_on_its_own_columns():
    from sklearn.linear_model import LogisticRegression

    pytest.importorskip("pandas")
    backwards = LogisticRegression().fit([[1], [-1]], ["low", "high"])
    backwards.feature_names_in_ = np.array(["size"], object)
    data = LabelledFeatures.of(
        np.c_[np.full(20, 5), np.arange(2.0, 22) * ([-1, 1] * 10)],
        ["low", "high"] * 10,
        columns=["age", "size"],
    )
    sheet = run_study(backwards, "accuracy", data=data)
    assert one(rows(sheet, "accuracy")).value == 0 and one(sheet.findings).code == "classes-may-differ"
