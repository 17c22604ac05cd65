import gzip
import os
import pickle

import numpy as np
import pytest

from snellen import DataRequest, Settings, UsageError
from snellen.data.layouts.labelled.cifar import CLASSES, Cifar
from snellen.data.layouts.labelled.feature_tables import FeatureTables
from snellen.data.layouts.labelled.idx import Idx
from snellen.data.layouts.labelled.npz import Archives
from snellen.data.sets.tabular.features import LabelledFeatures
from snellen.data.sets.tabular.predictions import stated_predictions

PLANES = np.random.default_rng(0).integers(256, size=(6, 3072), dtype=np.uint8)
LABELS = [3, 0, 9, 1, 1, 4]


def opened(layout, path, **options):
    assert layout().recognises(path)
    return layout().open(DataRequest(path, Settings(options=options)))


def table(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    return opened(FeatureTables, tmp_path / "t.csv", **options)


@pytest.mark.parametrize("protocol", [None, 2, 4, 5])
@pytest.mark.parametrize("order", "CF")
def test_binary_and_python_batches_give_the_same_images(tmp_path, protocol, order):
    folder = tmp_path / ("cifar-10-batches-py" if protocol else "cifar-10-batches-bin")
    folder.mkdir()
    for name, rows in (("data_batch_1", slice(4)), ("test_batch", slice(4, 6))):
        if protocol:
            content = {
                b"labels": LABELS[rows],
                b"data": np.array(PLANES[rows], order=order),
                b"batch_label": b"x",
            }
            (folder / name).write_bytes(pickle.dumps(content, protocol))
        else:
            (folder / f"{name}.bin").write_bytes(np.c_[np.uint8(LABELS[rows]), PLANES[rows]].tobytes())
    data = opened(Cifar, tmp_path)
    assert (data.classes, data.labels.tolist(), data.test.tolist()) == (
        list(CLASSES),
        LABELS,
        [0, 0, 0, 0, 1, 1],
    )
    np.testing.assert_array_equal(data.load(5, colour=True).pixels[1, 2], PLANES[5, 34::1024])


def test_a_python_batch_cannot_run_anything(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    (tmp_path / "test_batch").write_bytes(pickle.dumps({b"data": Call(), b"labels": [0]}))
    with pytest.raises(UsageError, match="mkdir, which was refused"):
        opened(Cifar, tmp_path)
    assert not (tmp_path / "made").exists()


def test_idx_files_are_read_plain_or_gzipped_and_refused_if_cut_short(tmp_path):
    def idx(array):
        return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()

    images, raw = PLANES[:, :12].reshape(6, 3, 4), tmp_path / "MNIST" / "raw"
    raw.mkdir(parents=True)
    (raw / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(images[:4])))
    (raw / "train-labels-idx1-ubyte").write_bytes(idx(np.uint8(LABELS[:4])))
    (raw / "t10k-images-idx3-ubyte").write_bytes(idx(images[4:]))
    (raw / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(np.uint8(LABELS[4:]))))
    data = opened(Idx, tmp_path)
    assert [int(data.classes[i]) for i in data.labels] == LABELS and data.test.sum() == 2
    np.testing.assert_array_equal(data.load(4).pixels, images[4])
    (raw / "t10k-images-idx3-ubyte").write_bytes(idx(images[4:])[:-1])
    with pytest.raises(UsageError, match="not a whole IDX file"):
        opened(Idx, tmp_path)


def test_a_table_has_features_categories_groups_and_a_split_but_no_identifiers(tmp_path):
    text = "ID;Size;Colour;Patient;Species;Split\n1;1,5;red;p;Cat;train\n2;NA;blue;p;cat;train\n3;2;red;q;dog;TEST\n"
    data = table(tmp_path, text, label="species", group="patient")
    np.testing.assert_array_equal(data.values, [[1.5, 1], [np.nan, 0], [2, 1]])
    assert (data.columns, data.categories) == (["Size", "Colour"], {1: ["blue", "red"]})
    assert (data.labels.tolist(), data.groups.tolist(), data.test.tolist()) == (
        [0, 0, 1],
        [0, 0, 2],
        [0, 0, 1],
    )


def test_a_folder_with_train_and_test_tables_is_split_so(tmp_path):
    (tmp_path / "train.csv").write_text("x,label\n1,0\n2,1\n")
    (tmp_path / "test.csv").write_text("label,x\n1.0,3\n")
    data = opened(FeatureTables, tmp_path)
    assert (data.values.ravel().tolist(), data.classes, data.test.tolist()) == (
        [1, 2, 3],
        ["0", "1"],
        [0, 0, 1],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,x\n", "--set label=NAME"),
        ("a,label\n1,NA\n2,\n", "No row has a label"),
        ("a,label\n1,NA\n2,EU\n3,AS\n4,AF\n", "--set unlabelled=class"),
        ("a,label\n1,x\n2,y\n#DIV/0!,x\n", "line 4, column a"),
        ("id,label\n1,x\n", "no column of features"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        table(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "label,p_no,p_yes\nno,0.75,0.25\nyes,0.1,0.9\n",
        "id,P(Yes),label,P(No),age\n1,25%,no,75%,30\n2,90%,yes,10%,40\n",
        "label,yes,no\nno,25,75\nyes,90,10\n",
        "label,probability\nno,0.25\nyes,0.9\n",
        "label,no_prob\nno,0.75\nyes,0.1\n",
        "y_true,prob_1,prob_0\n0,0.25,0.75\n1,0.9,0.1\n",
        "label,p0,p1\n0,0.75,0.25\n1,0.1,0.9\n",
    ],
)
def test_probabilities_are_matched_to_classes_by_name(tmp_path, text):
    np.testing.assert_allclose(
        stated_predictions(table(tmp_path, text)).probabilities, [[0.75, 0.25], [0.1, 0.9]]
    )


def test_a_predicted_class_may_come_with_its_confidence(tmp_path):
    stated = stated_predictions(table(tmp_path, "label,predicted,confidence\na,b,0.4\nb,b,0.9\nc,z,0.6\n"))
    assert (stated.predicted.tolist(), stated.confidence.tolist()) == ([1, 1, 3], [0.4, 0.9, 0.6])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,probability\ncat,0.2\ndog,0.9\n", "Say which class"),
        ("label,p_a,p_b\na,0.5,0.5\nb,0.2,0.2\n", "line 3, the probabilities sum to 0.4"),
        ("label,p_a,p_b\na,1.5,-0.5\nb,0.2,0.8\n", "not a probability"),
        ("label,p_a,p_b\na,0.8,0\nb,0,0.7\nc,0.1,0\n", "no column for c"),
        ("label,width\na,1\nb,2\n", "needs a column of probabilities"),
    ],
)
def test_unclear_predictions_are_refused(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        stated_predictions(table(tmp_path, text))


def test_an_archive_holds_features_or_images_but_never_objects(tmp_path):
    file = tmp_path / "a.npz"
    np.savez(file, X=PLANES[:, :2], label=list("aabbcc"), group=[7, 7, 8, 8, 9, 9])
    data = opened(Archives, file)
    assert (data.values.shape, data.classes, data.groups.tolist()) == (
        (6, 2),
        list("abc"),
        [0, 0, 2, 2, 4, 4],
    )
    images = PLANES.reshape(6, 32, 32, 3)
    np.savez(file, x_train=images[:4], y_train=LABELS[:4], x_test=images[4:], y_test=LABELS[4:])
    data = opened(Archives, file)
    assert data.test.sum() == 2 and np.array_equal(data.load(5, colour=True).pixels, images[5])
    np.savez(file, X=np.array([{}], object), label=[0])
    with pytest.raises(UsageError, match="plain arrays"):
        opened(Archives, file)


def test_genotypes_that_differ_in_letter_case_stay_apart():
    labels = ["AA", "Aa", "aa", "AaBb", "AAbb", "No", "No", "NO"]
    rows = LabelledFeatures.of(np.zeros((len(labels), 1)), labels)
    assert sorted(rows.classes) == sorted(labels[:6])
