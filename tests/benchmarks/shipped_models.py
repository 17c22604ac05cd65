"""ResNet-50 on ImageNet photographs: a direct script, the hub's name, and an ONNX export. Needs SNELLEN_DATA."""

import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import PIL.Image
import torch
import transformers

import snellen

NAME, DATA = "microsoft/resnet-50", Path(os.environ["SNELLEN_DATA"], "imagenet-sample")
FIGURES = ("accuracy", "top5_accuracy", "accuracy_within_classes")


def direct(model, processor):
    names = [model.config.id2label[i].split(",")[0].replace(" ", "_") for i in range(1000)]
    files = sorted(DATA.glob("*/*"))
    truth = np.array([names.index(file.parent.name) for file in files])
    inputs = (processor(PIL.Image.open(file).convert("RGB"), return_tensors="pt") for file in files)
    with torch.inference_mode():
        order = (-torch.cat([model(**own).logits for own in inputs])).argsort(dim=1).numpy()
    within = np.array([row[np.isin(row, truth)][0] for row in order])
    return (
        np.mean(order[:, 0] == truth),
        np.mean(order[:, :5] == truth[:, None]) * 5,
        np.mean(within == truth),
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    model = transformers.AutoModelForImageClassification.from_pretrained(NAME).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(NAME)
    print("direct", *(f"{value:.3f}" for value in direct(model, processor)), flush=True)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), f"{folder}/model.onnx", dynamo=False)
        model.config.save_pretrained(folder)
        processor.save_pretrained(folder)
        for label, place in ("hub", NAME), ("ONNX", f"{folder}/model.onnx"):
            sheet = snellen.characterise(
                f"image-classifier,model={place}", data=DATA, study="accuracy", progress=False, jobs=1
            )
            found = {row.metric: row.value for row in sheet.measurements}
            print(label, *(f"{found[name]:.3f}" for name in FIGURES), flush=True)
