"""The files that the guide's examples take the reader to have. All are drawn, or ship with our libraries."""

import csv
import json
from pathlib import Path

import numpy as np
import other_camera
import PIL.Image
import posed_files
from scipy import ndimage
from sklearn.datasets import load_breast_cancer, load_digits

import snellen
from snellen import data
from snellen.data.synthetic import shape_scenes

SPOTS = """\
import numpy as np
from scipy import ndimage

import snellen


class Spots:
    traits = snellen.Traits(finds="blobs")

    def __init__(self, threshold=0.05):
        self.threshold = threshold

    def detect(self, image):
        contrast = np.abs(ndimage.gaussian_filter(image, 1.5) - ndimage.uniform_filter(image, 41))
        labels, _ = ndimage.label(contrast > self.threshold)
        rows, columns = np.nonzero(labels)
        spot, weight = labels[rows, columns] - 1, contrast[rows, columns] - self.threshold
        mass, x, y = (np.bincount(spot, weight * factor) for factor in (1, columns, rows))
        return snellen.Features(xy=np.column_stack([x, y]) / mass[:, None], score=mass)
"""


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(other_camera.eight_bits(pixels)).save(path)


def write_table(path, *rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def photos(folder, rng):
    for name in data.photographs().regions:
        save(folder / "photos" / Path(name).with_suffix(".png"), data.photographs().load(name).grey().pixels)


def bursts(folder, rng):
    """From a camera with a blur of 0.8 px, a gain of 0.1, a black level of 12 and 1.5 grey levels of read noise."""
    scenes = {f"scene{n}": other_camera.chessboard(rng, blur=0.8)[0] for n in range(1, 7)}
    light = {name: 30 + 170 * board for name, board in scenes.items()} | {"dark": np.zeros((224, 288))}
    for name, own in light.items():
        for number in range(1, 9):
            frame = 12 + 0.1 * rng.poisson(own / 0.1) + rng.normal(0, 1.5, own.shape)
            save(folder / "bursts" / name / f"{number}.png", frame)


def parts(folder, rng):
    """Ten discs of about 3 mm at 0.05 mm a pixel. Each placing changes the scale a little, as its height would."""
    rows, (y, x) = [], np.indices((120, 160))
    for part, diameter in enumerate(np.round(rng.uniform(2.92, 3.08, 10), 3), 1):
        for operator in "ABC":
            for repeat in 1, 2, 3:
                across, down = rng.uniform(-8, 8, 2) + np.array([80, 60])
                radius = diameter * rng.normal(1, 0.0008) / 0.05 / 2
                disc = np.clip(radius + 0.5 - np.hypot(x - across, y - down), 0, 1)
                image = f"parts/{part}{operator}{repeat}.png"
                save(folder / image, 50 + 150 * ndimage.gaussian_filter(disc, 1) + rng.normal(0, 3, x.shape))
                rows.append((part, operator, image, diameter))
    write_table(folder / "parts.csv", ("part", "operator", "image", "reference"), *rows)


def views(folder, rng):
    posed_files.write_list(folder / "views", scenes=24)


def tumours(folder, rng):
    table = load_breast_cancer()
    rows = ([*row, table.target_names[label]] for row, label in zip(table.data, table.target, strict=True))
    write_table(folder / "tumours.csv", [*table.feature_names, "diagnosis"], *rows)


def digits(folder, rng):
    """The last 600 of scikit-learn's digits, which leaves the others to train on."""
    table = load_digits()
    for number in range(len(table.target) - 600, len(table.target)):
        pixels = np.kron(table.images[number], np.ones((2, 2))) * 255 / 16
        save(folder / "digits" / str(table.target[number]) / f"{number}.png", pixels)


def boxes(folder, rng):
    """Drawn shapes with their truth in COCO's form, and what `shape-finder` finds in them."""
    finder, names = snellen.load("shape-finder"), shape_scenes.SHAPES
    images, objects, found = [], [], []
    for number in range(1, 101):
        labels, xywh = shape_scenes.place_shapes(rng, 6)
        image = data.add_noise(shape_scenes.draw_shapes(labels, xywh, rng, 255), 4, rng)
        save(folder / "shapes" / "images" / f"{number}.png", image.pixels)
        images.append({"id": number, "file_name": f"{number}.png", "width": 320, "height": 240})
        for label, box in zip(labels.tolist(), xywh.tolist(), strict=True):
            objects.append({"id": len(objects) + 1, "image_id": number, "category_id": label, "bbox": box})
        answer = finder.find(image.pixels.astype(np.float32) / 255)
        for box, score, label in zip(answer.xyxy, answer.score, answer.label, strict=True):
            found.append([f"{number}.png", label if label in names else names[label], score, *box])
    classes = [{"id": label, "name": name} for label, name in enumerate(names)]
    truth = {"images": images, "annotations": objects, "categories": classes}
    (folder / "shapes" / "truth.json").write_text(json.dumps(truth))
    write_table(folder / "found.csv", ("image", "class", "score", "xmin", "ymin", "xmax", "ymax"), *found)


def write(folder):
    (folder / "mine.py").write_text(SPOTS)
    for writer in photos, bursts, parts, views, tumours, digits, boxes:
        writer(folder, np.random.default_rng(0))
