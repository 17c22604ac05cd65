import numpy as np
import PIL.Image
import pytest

from snellen import DataRequest, Settings, UsageError
from snellen.data.layouts.labelled.feature_tables import FeatureTables
from snellen.data.layouts.labelled.label_table import LabelTable
from snellen.data.sets.tabular.predictions import stated_predictions

pandas = pytest.importorskip("pandas")

RNG = np.random.default_rng(3)
P = RNG.beta(0.6, 0.6, 300).round(4)
Y, SAID, SURE = (RNG.random(300) < P) * 1, (P > 0.5) * 1, np.maximum(P, 1 - P)
NAMES, WEKA = np.array(["ant", "bee"]), np.array(["1:ant", "2:bee"])
TRUE, ANSWER = NAMES[Y], NAMES[SAID]

TOOLS = {
    "scikit-learn": {"y_test": Y, "y_pred": SAID, "y_proba": P},
    "the first class's": {"label": Y, "pred": SAID, "prob": 1 - P},
    "pandas": {"0": 1 - P, "1": P, "label": TRUE},
    "places, with labels from 1": {"label": Y + 1, "p0": 1 - P, "p1": P},
    "PyCaret 2": {"truth": TRUE, "Label": ANSWER, "Score": SURE},
    "PyCaret 3": {"target": TRUE, "prediction_label": ANSWER, "prediction_score": SURE},
    "PyCaret raw": {
        "target": Y,
        "prediction_label": SAID,
        "prediction_score_0": 1 - P,
        "prediction_score_1": P,
    },
    "H2O": {"label": Y, "predict": SAID, "p0": 1 - P, "p1": P},
    "caret": {"pred": ANSWER, "obs": TRUE, "ant": 1 - P, "bee": P, "rowIndex": RNG.permutation(300)},
    "tidymodels": {"truth": TRUE, ".pred_class": ANSWER, ".pred_ant": 1 - P, ".pred_bee": P},
    "mlr3": {"truth": TRUE, "response": ANSWER, "prob.ant": 1 - P, "prob.bee": P},
    "Weka": {"inst#": np.arange(300) % 30, "actual": WEKA[Y], "predicted": WEKA[SAID], "prediction": SURE},
    "transformers": {"y_true": Y, "label": [f"LABEL_{i}" for i in SAID], "score": SURE},
    "timm": {"label": Y, "index_0": SAID, "index_1": 1 - SAID, "prob_0": SURE, "prob_1": 1 - SURE},
    "Ultralytics": {"label": TRUE, "top1": SAID, "top1conf": SURE},
    "among features": {"label": Y, "X0": P[::-1] * 5, "X1": SURE, "p1": P},
    "AutoGluon": {"class": TRUE, "ant": 1 - P, "bee": P},
    "KNIME": {"label": TRUE, "P (pest=ant)": 1 - P, "P (pest=bee)": P, "Prediction (pest)": ANSWER},
    "RapidMiner": {"label": TRUE, "confidence(ant)": 1 - P, "confidence(bee)": P, "prediction(pest)": ANSWER},
    "Azure": {"label": Y, "Scored Labels": SAID, "Scored Probabilities": P},
    "Ludwig": {
        "label": TRUE,
        "label_predictions": ANSWER,
        "label_probabilities_ant": 1 - P,
        "label_probabilities_bee": P,
        "label_probability": SURE,
    },
    "a comparison": {"label": Y, "predicted": P > 0.5, "probability": P},
    "per cent": {"label": TRUE, "predicted": ANSWER, "confidence": 100 * SURE},
}


def stated(tmp_path, columns, **options):
    pandas.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    return stated_predictions(
        FeatureTables().open(DataRequest(tmp_path / "t.csv", Settings(options=options)))
    )


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_s_table_gives_the_same_answers(tmp_path, tool):
    predicted, probabilities, confidence = stated(tmp_path, TOOLS[tool])[:3]
    np.testing.assert_array_equal(probabilities.argmax(axis=1) if predicted is None else predicted, SAID)
    np.testing.assert_allclose(
        probabilities[np.arange(300), SAID] if confidence is None else confidence, SURE
    )


def test_one_value_does_not_change_what_a_column_means(tmp_path):
    assert stated(tmp_path, {"label": Y, "pred": SAID, "score": np.r_[0.1, SURE[1:]]}).probabilities is None
    assert stated(tmp_path, {"label": Y, "pred": SAID, "score": np.r_[1 - P[0], P[1:]]}).confidence is None


def test_an_answer_may_follow_from_another_threshold(tmp_path):
    for columns in {"p0": 1 - P, "p1": P}, {"probability": P}:
        found = stated(tmp_path, {"label": Y, "predict": (P > 0.2) * 1, **columns})
        np.testing.assert_array_equal(found.predicted, P > 0.2)
        np.testing.assert_allclose(found.probabilities[:, 1], P)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"label": Y, "probability": 1 - P}, {"probability_of": 0}),
        ({"label": Y, "pred": SAID, "p0": P, "p1": 1 - P}, {"predicted": "none"}),
        ({"label": Y, "pred": SAID, "y_pred": Y}, {"predicted": "pred"}),
        ({"species": TRUE, "Label": ANSWER, "Score": SURE}, {"label": "species"}),
        ({"label": Y, "pred": SAID, "score": P[::-1]}, {"probability_of": "predicted"}),
    ],
)
def test_where_two_readings_fit_the_refusal_names_the_option_that_chooses(tmp_path, columns, options):
    ((name, value),) = options.items()
    with pytest.raises(UsageError, match=f"--set {name}=({value}|NAME)"):
        stated(tmp_path, columns)
    assert any(part is not None for part in stated(tmp_path, columns, **options))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"label": TRUE, "predicted": 1 - SAID}, "the rows suggest bee"),
        ({"label": Y + 1, "predicted": SAID}, "counted from 0"),
        ({"label": TRUE, "predicted": np.array(["ant", "honey bee"])[SAID]}, "spell them alike"),
    ],
)
def test_answers_in_other_terms_than_the_labels_are_refused(tmp_path, columns, message):
    with pytest.raises(UsageError, match=message):
        stated(tmp_path, columns)


def test_a_list_of_images_keeps_being_one_until_it_holds_answers(tmp_path):
    for i in range(12):
        PIL.Image.fromarray(RNG.integers(256, size=(16, 16), dtype=np.uint8)).save(tmp_path / f"{i}.png")
    listed = pandas.DataFrame({"file": [f"{i}.png" for i in range(12)], "label": [0, 1] * 6, "mass": P[:12]})
    listed = listed.assign(x0=P[12:24], x1=P[24:36], confidence=SURE[:12])
    listed.assign(donor_id=np.arange(12) // 3).to_excel(tmp_path / "labels.xlsx", index=False)
    images = LabelTable().open(DataRequest(tmp_path))
    assert images.load(0).size == (16, 16) and len(set(images.groups)) == 4
    listed.assign(predicted=SAID[:12]).to_csv(tmp_path / "t.csv", index=False)
    assert not LabelTable().recognises(tmp_path / "t.csv")
