import numpy as np
import pytest
from harness import one, run_study
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import snellen
from snellen.data.layouts.labelled.feature_tables import FeatureTables
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.kinds.classifier.preparing.named_columns import wanted_columns

pandas = pytest.importorskip("pandas")


def measured(model, data, metric="accuracy"):
    return one([m for m in run_study(model, "accuracy", data=data).measurements if m.metric == metric])


def by_name():
    columns = make_column_transformer((OneHotEncoder(), ["colour"]), (StandardScaler(), ["age"]))
    return make_pipeline(columns, LogisticRegression())


@pytest.fixture
def people(tmp_path):
    """One table, as pandas reads it and as we do."""
    rng = np.random.default_rng(0)
    age, colour = rng.normal(40, 10, 120), rng.choice(["red", "?", "NA"], 120)
    label = np.where(age / 5 + 3 * (colour == "?") + rng.normal(size=120) > 9, "high", "low")
    columns = {"patient_id": np.arange(120) // 2, "age": age, "colour": colour, "label": label}
    pandas.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    return pandas.read_csv(tmp_path / "t.csv"), FeatureTables().open(snellen.DataRequest(tmp_path / "t.csv"))


def test_a_fitted_pipeline_scores_what_it_scores_in_pandas(people):
    frame, data = people
    features = frame[["colour", "age"]]
    for model, X in (
        (by_name(), features),
        (LogisticRegression(), pandas.get_dummies(features).iloc[:, ::-1]),
    ):
        assert measured(model.fit(X, frame.label), data).value == model.score(X, frame.label)


def test_a_missing_column_is_named_and_never_replaced_by_another(people):
    frame, data = people
    model = LogisticRegression().fit(frame[["age"]].rename(columns={"age": "years"}), frame.label)
    with pytest.raises(snellen.ContractError, match="years"):
        wanted_columns(model, data)


def test_an_unfitted_pipeline_is_cross_validated_and_left_unfitted(people):
    pipeline = by_name()
    assert measured(pipeline, people[1]).value > 0.8 and not hasattr(pipeline, "classes_")


def test_a_repeated_identifier_makes_units(people):
    assert any("patient_id are one unit" in note for note in people[1].notes)


def test_no_fold_inherits_what_another_learnt():
    rng = np.random.default_rng(0)
    noise = LabelledFeatures.of(rng.normal(size=(300, 4)), np.arange(300) % 2)
    assert (
        measured(make_pipeline(RandomForestClassifier(10, warm_start=True, random_state=0)), noise).value
        < 0.6
    )


def test_the_roc_area_does_not_compare_the_scores_of_two_folds():
    class Shifted:
        def fit(self, X, y):
            self.shift = 1000 * X.sum()

        def decision_function(self, X):
            return X[:, 0] + self.shift

        def predict(self, X):
            return (X[:, 0] > 0.5).astype(int)

    labels = np.arange(60) % 2
    data = LabelledFeatures.of((labels + 0.4 * np.random.default_rng(0).random(60))[:, None], labels)
    assert measured(Shifted, data, "roc_area").value == 1


def test_a_class_that_one_fold_never_learnt_is_named():
    data = LabelledFeatures.of(np.arange(31.0)[:, None], ["a"] * 15 + ["b"] * 15 + ["rare"])
    notes = run_study(LogisticRegression, "accuracy", data=data).sections[0].notes
    assert any(note.endswith("no training sample of them: rare.") for note in notes)


def test_a_fitted_encoder_gets_its_categories_as_it_spells_them(tmp_path):
    (tmp_path / "t.csv").write_text(
        "age,work,label\n" + "1, Private,high\n2, State,low\n2, Private,high\n" * 10
    )
    frame = pandas.read_csv(tmp_path / "t.csv")
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["work"]))
    model = make_pipeline(columns, LogisticRegression()).fit(frame[["age", "work"]], frame.label)
    assert measured(model, FeatureTables().open(snellen.DataRequest(tmp_path / "t.csv"))).value == 1


def test_the_notes_list_the_columns_that_a_fitted_model_got_though_one_was_set_aside(people):
    frame, data = people
    model = LogisticRegression().fit(frame[["patient_id", "age"]], frame.label)
    assert any("fitted to one still gets it" in note for note in data.notes)
    notes = one(run_study(model, "accuracy", data=data).sections).notes
    assert "It was given its columns by name: patient_id, age." in notes
