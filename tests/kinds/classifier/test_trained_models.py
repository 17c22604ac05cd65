import csv

import numpy as np
import pandas
import PIL.Image
import pytest
from harness import run_study
from scipy import special
from sklearn import metrics

import snellen
from snellen import DataRequest, Settings, UsageError
from snellen.data.layouts.labelled.class_folders import OneOfEachClass
from snellen.data.layouts.labelled.feature_tables import FeatureTables
from snellen.data.layouts.labelled.label_table import LabelTable
from snellen.workflows.run.privacy import Privacy

RNG = np.random.default_rng(0)
N, CLASSES = 1200, np.array(list("abcdefg"))
Y, CAMERA = RNG.integers(7, size=N), RNG.choice(list("PQRS"), N)
LOGITS = 2 * (RNG.normal(size=(N, 7)) + np.eye(7)[Y] * np.where(CAMERA == "R", 1, 3.5)[:, None])
P, SAID = special.softmax(LOGITS, axis=1), LOGITS.argmax(axis=1)
ROWS = {
    "id": [f"s{i:04}" for i in range(N)],
    "label": CLASSES[Y],
    "camera": CAMERA,
    "quality_score": RNG.random(N),
}


def by_class(prefix, values):
    return {f"{prefix}{name}": values[:, i] for i, name in enumerate(CLASSES)}


def opened(tmp_path, columns, **options):
    pandas.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    return FeatureTables().open(DataRequest(tmp_path / "t.csv", Settings(options=options)))


def studied(tmp_path, study, columns, **options):
    return run_study("predictions", study, data=opened(tmp_path, columns, **options), options=options)


def values(sheet):
    return {row.metric: row.value for row in reversed(sheet.measurements)}


@pytest.mark.parametrize(
    ("prefix", "table"), [("p_", P), ("logit_", LOGITS), ("log_prob_", np.log(P)), ("score_", LOGITS)]
)
def test_probabilities_logits_and_scores_give_scikit_learns_figures(tmp_path, prefix, table):
    found = values(studied(tmp_path, "accuracy", ROWS | by_class(prefix, table)))
    assert found["accuracy"] == pytest.approx(np.mean(SAID == Y))
    assert found["top5_accuracy"] == pytest.approx(metrics.top_k_accuracy_score(Y, P, k=5))
    ranked = LOGITS if prefix == "score_" else P
    found = values(studied(tmp_path, "operating-point", ROWS | by_class(prefix, table)))
    assert found["average_precision"] == pytest.approx(metrics.average_precision_score(np.eye(7)[Y], ranked))


def test_a_score_that_may_be_no_class_s_is_refused(tmp_path):
    columns = ROWS | {f"{name}_score": LOGITS[:, i] for i, name in enumerate(CLASSES)}
    with pytest.raises(UsageError, match="quality_score may be the score of a class"):
        studied(tmp_path, "accuracy", columns)


def test_a_lone_score_ranks_but_gives_no_accuracy(tmp_path):
    columns = {"label": (Y == 0) * 1, "score": 50 + LOGITS[:, 0]}
    found = values(studied(tmp_path, "accuracy", columns))
    assert found == {"roc_area": pytest.approx(metrics.roc_auc_score(Y == 0, LOGITS[:, 0]))}
    found = values(studied(tmp_path, "operating-point", columns, min_recall=0.9))
    assert found["recall"] == pytest.approx(np.mean(columns["score"][Y == 0] >= found["threshold"]))
    assert found["recall"] > 0.9


def test_abstentions_are_never_accepted_and_unknown_inputs_are_wrong_if_they_are(tmp_path):
    stranger, silent = np.arange(N) < 100, P.max(axis=1) < 0.6
    sure = np.where(stranger, P.max(axis=1) * 0.9, P.max(axis=1))
    columns = {
        "label": np.where(stranger, "unknown", CLASSES[Y]),
        "predicted": np.where(silent, "", CLASSES[SAID]),
        "confidence": np.where(silent, np.nan, sure),
    }
    right = np.where(stranger, silent, ~silent & (SAID == Y))
    found = values(studied(tmp_path, "accuracy", columns))
    assert (found["accuracy"], found["abstention_rate"]) == pytest.approx((right.mean(), silent.mean()))
    found = values(studied(tmp_path, "operating-point", columns, max_error=0.1))
    accepted = ~silent & (sure >= found["threshold"] - 1e-12)
    assert (found["coverage"], found["accepted_error"]) == pytest.approx(
        (accepted.mean(), 1 - right[accepted].mean())
    )
    assert found["unknown_rejected"] == pytest.approx(1 - accepted[stranger].mean())


def test_classes_that_only_one_side_has(tmp_path):
    columns = by_class("p_", P) | {"label": np.array([*"abc", *["unknown"] * 4])[Y]}
    found, known = values(studied(tmp_path, "accuracy", columns)), Y < 3
    assert found["known_accuracy"] == pytest.approx(np.mean(SAID[known] == Y[known]))
    assert found["accuracy_within_classes"] == pytest.approx(np.mean(P[:, :3].argmax(axis=1) == Y))


def test_a_weak_slice_is_named_and_the_models_own_columns_are_not(tmp_path):
    columns = ROWS | by_class("p_", P) | {"correct": SAID == Y, "loss": -np.log(P[np.arange(N), Y])}
    sheet = studied(tmp_path, "slices", columns)
    assert [row.condition["slice"] for row in sheet.measurements] == ["camera is R", "the rest"]
    assert [finding.code for finding in sheet.findings] == ["weak-slice"]


class Brightness:
    """Right on bright images, whose first pixel is their class."""

    traits, seen = snellen.Traits(takes_images=True, pixels="uint8", classes=["0", "1"]), 0

    def predict_proba(self, X):
        Brightness.seen += len(X)
        return np.eye(2)[[int(image[0, 0]) if image.mean() > 60 else 0 for image in X]]

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)


def test_dark_images_are_found_with_pictures_and_each_is_shown_once(tmp_path):
    for i in range(160):
        pixels = RNG.integers(40 if i < 40 else 256, size=(16, 16), dtype=np.uint8)
        pixels[0, 0] = label = i % 2 or i < 40
        PIL.Image.fromarray(pixels).save(tmp_path / f"{i}.png")
        with (tmp_path / "labels.csv").open("a") as file:
            file.write("file,label,line\n" * (i == 0) + f"{i}.png,{label:d},{'xyz'[i % 3]}\n")
    images, fitted = LabelTable().open(DataRequest(tmp_path)), Brightness()
    assert [images.details["line"][images.names.index(f"{i}.png")] for i in (3, 10)] == ["x", "y"]
    fitted.classes_, Brightness.seen = [0, 1], 0
    sheet = run_study(fitted, "slices", data=images)
    assert sheet.measurements[0].condition["slice"].startswith(("brightness is below", "contrast is below"))
    assert sheet.sections[0].pictures and Brightness.seen == 160


def test_one_image_in_each_folder_tests_a_trained_model_but_trains_none(tmp_path):
    for label in 0, 1:
        (tmp_path / str(label)).mkdir()
        pixels = np.r_[label, RNG.integers(256, size=255)].astype(np.uint8).reshape(16, 16)
        PIL.Image.fromarray(pixels).save(tmp_path / str(label) / "only.png")
    assert OneOfEachClass().recognises(tmp_path)
    images = OneOfEachClass().open(DataRequest(tmp_path))
    assert run_study(Brightness, "accuracy", data=images).measurements[0].value == 1
    with pytest.raises(UsageError, match="Each class has one sample"):
        run_study("nearest-mean", "accuracy", data=images)


def test_tables_pair_in_any_order_but_only_for_the_same_rows(tmp_path):
    first = opened(tmp_path, ROWS | by_class("p_", P)).samples_digest
    other = pandas.DataFrame(ROWS | {"predicted": CLASSES[Y]}).sample(frac=1, random_state=0)
    assert opened(tmp_path, other).samples_digest == first != ""
    assert opened(tmp_path, other.assign(label=np.roll(other.label, 1))).samples_digest != first
    with pytest.raises(UsageError, match="same value in several rows"):
        studied(tmp_path, "accuracy", other, id="camera")


def test_a_table_is_gated_against_another_and_its_samples_are_listed(tmp_path):
    worse = np.where(np.arange(N) % 25 == 0, (Y + 1) % 7, SAID)
    pandas.DataFrame(ROWS | by_class("p_", P)).to_csv(tmp_path / "old.csv")
    new = pandas.DataFrame(ROWS | {"predicted": CLASSES[worse]}).sample(frac=1, random_state=0)
    new.reset_index(drop=True).to_csv(tmp_path / "new.csv")
    settings = {
        "study": "accuracy",
        "metrics": "accuracy",
        "jobs": 1,
        "progress": False,
        "out": tmp_path / "out",
    }
    sheet = snellen.compare(tmp_path / "new.csv", baseline=tmp_path / "old.csv", **settings)
    (gap,) = sheet.decisions[0].differences
    assert not sheet.passed and gap.gain == pytest.approx(np.mean(worse == Y) - np.mean(SAID == Y))
    assert gap.high - gap.low < 0.03  # unpaired, it would be 0.06
    with (tmp_path / "out" / "samples.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if "old" in row["algorithm"]]
    most = np.argmax(P.max(axis=1) - P[np.arange(N), Y])
    assert (len(rows), rows[0]["name"], rows[0]["answer"]) == (N, f"s{most:04}", CLASSES[SAID[most]])


@pytest.mark.parametrize(
    "form",
    ["{h}", "{h:02}:{m:02}", "2026-03-{d:02}T{h:02}:{m:02}:{s:02}+01:00", "3/{d}/2026 {t}:{m:02} {half}"],
)
def test_a_slice_of_the_night_is_found_however_times_are_written_and_its_examples_have_their_ids(
    tmp_path, form
):
    hours = np.arange(N) % 24
    times = [
        form.format(h=h, m=i % 59, s=i % 53, d=1 + i % 23, t=h % 12 or 12, half="AM" if h < 12 else "PM")
        for i, h in enumerate(hours.tolist())
    ]
    wrong = (hours >= 21) | (hours < 4)
    sheet = studied(tmp_path, "slices", ROWS | {"predicted": CLASSES[(Y + wrong) % 7], "hour": times})
    assert sheet.measurements[0].condition["slice"].endswith("hour is from 21 to 3 (overnight)")
    (finding,) = sheet.findings
    assert finding.message.endswith("It fails on s0000, s0001 and s0002, for example.")
    assert "s000" not in str(Privacy(pictures=False).publish(finding))


def test_a_model_of_one_input_size_is_diagnosed_at_the_size_of_the_users_images(tmp_path):
    class Fixed(Brightness):
        def predict_proba(self, X):
            return super().predict_proba(np.reshape(X, (len(X), 20, 16)))

    for label in 0, 1:
        (tmp_path / str(label)).mkdir()
        pixels = np.r_[label, np.full(319, 200)].astype(np.uint8).reshape(20, 16)
        PIL.Image.fromarray(pixels).save(tmp_path / str(label) / "only.png")
    sheet = run_study(Fixed, "diagnosis", data=OneOfEachClass().open(DataRequest(tmp_path)))
    assert sheet.sections[0].notes == ["Found: none of these."]
