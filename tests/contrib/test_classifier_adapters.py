import numpy as np
import pytest
from harness import run_study


def test_a_scikit_learn_classifier_scores_alike_by_either_name():
    options = {"built_in": "digits", "train_size": 300}
    direct, adapted = (
        {m.metric: m.value for m in run_study(name, "accuracy", options=options).measurements}
        for name in ("sklearn.svm:SVC,C=2", "sklearn,estimator=sklearn.svm.SVC,C=2")
    )
    assert direct == adapted and direct["accuracy"] > 0.9 and direct["roc_area"] > 0.95


def stripes(count):
    rng, labels = np.random.default_rng(0), np.arange(count) % 2
    rows = np.tile(np.arange(20)[:, None] // 3 % 2, (1, 20))
    return [0.6 * (rows.T if label else rows) + 0.4 * rng.random((20, 20)) for label in labels], labels


def test_the_convnet_learns_stripes():
    pytest.importorskip("torch")
    from snellen_contrib.classifiers.convnet import ConvNet

    images, labels = stripes(80)
    network = ConvNet(width=4, side=16, epochs=4, batch=10).fit(images[:60], labels[:60])
    np.testing.assert_array_equal(network.predict(images[60:]), labels[60:])


def test_a_model_in_a_folder_is_fine_tuned(tmp_path):
    pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    from snellen_contrib.classifiers.fine_tuned import FineTuned

    transformers.set_seed(0)
    shape = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], layer_type="basic")
    transformers.ResNetModel(shape).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text("{}")
    images, labels = stripes(80)
    network = FineTuned(str(tmp_path), epochs=8, side=32, batch=10, rate=0.01, head_rate=0.01)
    np.testing.assert_array_equal(network.fit(images[:60], labels[:60]).predict(images[60:]), labels[60:])
