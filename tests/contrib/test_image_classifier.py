import json

import numpy as np
import PIL.Image
import pytest
from harness import run_study

import snellen
from snellen.data.sets.labelled import Arrays, LabelledImages

IMAGES = list(np.random.default_rng(0).integers(256, size=(5, 20, 30, 3), dtype=np.uint8))


@pytest.fixture
def means(tmp_path):
    """An ONNX model whose logits are the means of its input's channels, with a batch fixed at 2."""
    onnx, _ = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    text = """<ir_version: 8, opset_import: ["": 13]>
    means (float[2, 3, 8, 8] x) => (float[2, 3] y) { y = ReduceMean<axes = [2, 3], keepdims = 0>(x) }"""
    onnx.save(onnx.parser.parse_model(text), tmp_path / "m.onnx")
    return f"image-classifier,model={tmp_path / 'm.onnx'}"


def test_an_onnx_file_is_refused_until_its_preprocessing_and_classes_are_known(means, tmp_path):
    with pytest.raises(snellen.UsageError, match="give mean, std, resize"):
        snellen.load(means)
    means += ",mean=0.5,std=0.1,resize=10"
    with pytest.raises(snellen.UsageError, match="does not name its classes"):
        snellen.load(means)
    with pytest.raises(snellen.UsageError, match="3 outputs, but there are 2 names"):
        snellen.load(f"{means},classes=['a','b']")
    (tmp_path / "labels.txt").write_bytes("red\r\ngreen\r\nblue\r\n\r\n".encode("utf-8-sig"))
    cut = [np.asarray(PIL.Image.fromarray(x).resize((15, 10), PIL.Image.BILINEAR))[1:9, 4:12] for x in IMAGES]
    odds, model = np.exp(np.mean(cut, axis=(1, 2)) / 25.5), snellen.load(means)
    np.testing.assert_allclose(model.predict_proba(IMAGES), odds / odds.sum(axis=1, keepdims=True), rtol=1e-4)
    assert list(model.predict(IMAGES)) == [("red", "green", "blue")[i] for i in odds.argmax(axis=1)]


def test_an_export_that_takes_bytes_with_channels_last_gets_them_as_they_are(tmp_path):
    onnx, _ = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    text = """<ir_version: 8, opset_import: ["": 13]> means (uint8[N, H, W, 3] x) => (float[N, 3] y) {
    f = Cast<to = 1>(x)  y = ReduceMean<axes = [1, 2], keepdims = 0>(f) }"""
    model = onnx.parser.parse_model(text)
    onnx.helper.set_model_props(model, {"names": "{0: 'r', 1: 'g', 2: 'b'}"})
    onnx.save(model, tmp_path / "m.onnx")
    found = snellen.load(f"image-classifier,model={tmp_path}")
    logits = np.mean(IMAGES, axis=(1, 2))
    np.testing.assert_allclose(np.diff(np.log(found.predict_proba(IMAGES))), np.diff(logits), atol=1e-3)
    assert found.traits.classes == ("r", "g", "b")


def test_a_timm_configuration_beside_the_file_is_used(means, tmp_path):
    recipe = {"input_size": [3, 8, 8], "crop_pct": 0.8, "mean": [0.5] * 3, "std": [0.1] * 3}
    (tmp_path / "config.json").write_text(json.dumps({"pretrained_cfg": recipe, "label_names": [*"rgb"]}))
    stated = snellen.load(f"{means},mean=0.5,std=0.1,resize=10,classes=data")
    np.testing.assert_allclose(snellen.load(means).predict_proba(IMAGES), stated.predict_proba(IMAGES))


def test_a_module_that_was_trained_on_normalised_images_is_told_so():
    torch = pytest.importorskip("torch")
    labels = np.arange(60) % 2
    pixels = np.random.default_rng(0).integers(80, size=(60, 8, 8)) + 20 + 130 * labels[:, None, None]
    layers = torch.nn.Conv2d(1, 1, 1, bias=False), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten()
    module = torch.nn.Sequential(*layers, torch.nn.Linear(1, 1, bias=False))
    for weight in module.parameters():
        weight.data.fill_(1)
    images = LabelledImages.of(
        Arrays(pixels.astype(np.uint8)), list(map(str, range(60))), list(map(str, labels))
    )
    (finding,) = run_study(module, "diagnosis", data=images).findings
    assert finding.code == "wrong-range" and "(image - 0.5) / 0.5" in finding.message


@pytest.mark.parametrize("form", ["convolution", "softmax", "rows of pixels"])
def test_a_torch_module_is_scored_as_it_is(form):
    torch = pytest.importorskip("torch")
    nn, labels = torch.nn, np.arange(30) % 3
    pixels = np.random.default_rng(0).integers(100, size=(30, 4, 4, 3)) + 100 * np.eye(3)[labels, None, None]
    head = nn.Linear(48, 3, bias=False)
    head.weight.data = torch.eye(3).repeat_interleave(16, dim=1)
    first = nn.Conv2d(3, 3, 1, bias=False)
    first.weight.data = torch.eye(3)[:, :, None, None]
    layers = [first] * (form != "rows of pixels") + [nn.Flatten(), nn.Dropout(0.99), head]
    names = [str(label + 1) for label in labels]  # numbers that are not the outputs' places
    images = LabelledImages.of(Arrays(pixels.astype(np.uint8)), list(map(str, range(30))), names)
    sheet = run_study(nn.Sequential(*layers, *[nn.Softmax(1)] * (form == "softmax")), "accuracy", data=images)
    assert sheet.measurements[0].value == 1
    assert min(sheet.sections[0].samples["answer_probability"]) > 0.99


def test_a_module_takes_the_adapters_parameters_and_its_outputs_are_in_image_folders_order(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "mine.py").write_text(
        "import torch\nfrom torch import nn\n"
        "net = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 3, bias=False))\n"
        "net[2].weight.data = torch.eye(3)\n"
    )
    labels, name = np.arange(60) % 3, f"{tmp_path / 'mine.py'}:net"
    pixels = np.random.default_rng(0).integers(100, size=(60, 4, 4, 3)) + 100 * np.eye(3)[labels, None, None]

    def scored(classes, parameters=""):
        names = [classes[label] for label in labels]
        images = LabelledImages.of(Arrays(pixels.astype(np.uint8)), list(map(str, range(60))), names)
        sheet = run_study(name + parameters, "accuracy", data=images)
        return {row.metric: row.value for row in sheet.measurements}, sheet.findings

    found, findings = scored(["Scratch", "grade10", "grade2"])
    assert (found["accuracy"], found["roc_area"], findings) == (1, 1, [])
    (finding,) = scored(["grade2", "grade10", "Scratch"])[1]
    assert 'seem to be "grade2", "grade10", "Scratch"' in finding.message
    assert scored(["b", "c", "a"], ",classes=['b','c','a']")[0]["accuracy"] == 1
    assert scored(["a", "b", "c"], ",mean=[0,1,1],std=1")[0]["accuracy"] == pytest.approx(1 / 3)
