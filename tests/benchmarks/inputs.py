"""Generated data for commands.py. Each function fills a folder, at ``times`` the usual size."""

import json
import sys
from pathlib import Path

import imagecodecs
import numpy as np
from scipy import special

from snellen import Image, data
from snellen.data.synthetic.layered_scenes import posed_scene
from snellen.data.synthetic.shape_scenes import SHAPES, draw_shapes, place_shapes

sys.path.append(str(Path(__file__).parents[1] / "support"))
import generated_boxes
from posed_files import pose_matrix, words


def save(path, image, rng, noise=2.0):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(imagecodecs.png_encode(data.add_noise(image, noise, rng).pixels, level=1))


def save_table(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def crops(rng, count, width, height, white=255):
    """Shifted and mirrored copies of the bundled photographs, in turn."""
    bundled = data.photographs(white)
    wholes = [bundled.load(name).pixels for name in bundled.scenes]
    for index in range(count):
        whole = wholes[index % len(wholes)]
        tile = np.roll(whole, rng.integers(0, whole.shape[:2]), (0, 1))[:height, :width]
        yield Image(
            np.pad(tile, ((0, height - tile.shape[0]), (0, width - tile.shape[1])), "symmetric"), white
        )


def photographs(folder, times, rng):
    for index, image in enumerate(crops(rng, 8 * times, 640, 480)):
        save(folder / f"{index}.png", image, rng)


def huge(folder, times, rng):
    for index, image in enumerate(crops(rng, 200 * times, 5472, 3648, 4095)):
        save(folder / f"{index}.png", image, rng, 8)


def bursts(folder, times, rng):
    for index, image in enumerate(crops(rng, 3 * times, 640, 480)):
        for frame in range(8):
            save(folder / f"scene{index}" / f"{frame}.png", image, rng)


def points(folder, times, rng):
    rows = []
    for index in range(25 * times):
        scene = data.feature_scene("junction", rng)
        save(folder / f"{index}.png", scene.image, rng)
        rows += [(f"{index}.png", x, y) for x, y in scene.xy]
    save_table(folder / "points.csv", "image,x,y", rows)


def boards(folder, times, rng):
    target, lens = data.flat_target("chessboard 9x6"), data.draw_lens(rng)
    for index in range(13 * times):
        view = data.TargetView.draw(target, lens, rng, rng.uniform(0.1, 0.7))
        save(folder / f"{index}.png", view.render(data.Optics(blur=0.9), rng, 0.1), rng)


def parts(folder, times, rng):
    """Discs, each placed three times by each of three operators."""
    (y, x), rows = np.ogrid[:144, :176], []
    for part, diameter in enumerate(rng.uniform(50, 60, 10 * times)):
        for turn in range(9):
            outside = np.hypot(x - rng.uniform(80, 96), y - rng.uniform(64, 80)) - diameter / 2
            save(folder / f"{part}-{turn}.png", Image(60 + 130 * special.ndtr(-outside), 255), rng)
            rows.append((part, "ABC"[turn % 3], f"{part}-{turn}.png", diameter))
    save_table(folder / "parts.csv", "part,operator,image,reference", rows)


def pairs(folder, times, rng):
    """Posed pairs, and hloc's files of 1,000 matches for each, of which 30% are wrong."""
    import h5py

    lines = []
    with h5py.File(folder / "features.h5", "w") as features, h5py.File(folder / "matches.h5", "w") as matches:
        for index in range(15 * times):
            a, b, truth = posed_scene(rng, rng.uniform(0.1, 0.5))
            lines.append(
                words(f"{index}/a.png {index}/b.png", truth.a.matrix, truth.b.matrix, pose_matrix(truth))
            )
            first = rng.uniform(0, a.pixels.shape[::-1], (1000, 2))
            places = np.c_[truth.a.rays(first), np.ones(1000)] * rng.uniform(0.8, 1.2, (1000, 1))
            second = (places @ truth.rotation.T + truth.translation) @ truth.b.matrix.T
            second = second[:, :2] / second[:, 2:] + rng.normal(0, 0.5, (1000, 2))
            second[:300] = rng.permutation(second[:300])
            for name, image, xy in ("a", a, first), ("b", b, second):
                save(folder / str(index) / f"{name}.png", image, rng, 1)
                features[f"{index}/{name}.png/keypoints"] = xy
            matches[f"{index}-a.png/{index}-b.png/matches0"] = np.arange(1000)
    (folder / "pairs.txt").write_text("\n".join(lines))


def classes(folder, times, rng):
    """Dark and light images, and a trained model that tells them apart."""
    for index, image in enumerate(crops(rng, 500 * times, 64, 48)):
        light = rng.integers(2)
        pixels = image.pixels / 2 + 100 * light
        save(folder / "images" / ("dark", "light")[light] / f"{index}.png", Image(pixels, 255), rng)
    (folder / "model.py").write_text(_MODEL)


_MODEL = """
import numpy as np
import snellen

class Model:
    traits, classes = snellen.Traits(takes_images=True), ["dark", "light"]

    def predict_proba(self, images):
        light = 1 / (1 + np.exp(40 * (0.42 - np.array([image.mean() for image in images]))))
        return np.c_[1 - light, light]

    def predict(self, images):
        return np.take(self.classes, self.predict_proba(images).argmax(axis=1))
"""


def table(folder, times, rng):
    labels = rng.integers(0, 4, 2000 * times)
    features = rng.normal(size=(len(labels), 20)) + rng.normal(0, 0.4, (4, 20))[labels]
    header = ",".join(["label", *(f"x{i}" for i in range(20))])
    np.savetxt(folder / "table.csv", np.c_[labels, features], "%.5g", ",", header=header, comments="")


def predictions(folder, times, rng):
    """Two models' probabilities of ten classes, with four columns in which to seek weak slices."""
    labels, others = rng.integers(0, 10, 10_000 * times), rng.integers(0, [3, 5, 8, 90], (10_000 * times, 4))
    header = ",".join(["label,camera,site,shift,age", *(f"p{i}" for i in range(10))])
    for name, skill in ("a", 4), ("b", 3.9):
        logits = rng.normal(0, 1.2, (len(labels), 10)) + np.eye(10)[labels] * (skill - (others[:, :1] == 0))
        rows = np.c_[labels, others, special.softmax(logits, axis=1)]
        np.savetxt(folder / f"{name}.csv", rows, "%.6g", ",", header=header, comments="")


def shapes(folder, times, rng):
    """Drawn shapes, in YOLO's layout."""
    (folder / "labels").mkdir()
    (folder / "classes.txt").write_text("\n".join(SHAPES))
    for index in range(100 * times):
        labels, xywh = place_shapes(rng, 6)
        save(folder / "images" / f"{index}.png", image := draw_shapes(labels, xywh, rng, 255), rng)
        boxes = np.c_[xywh[:, :2] + xywh[:, 2:] / 2, xywh[:, 2:]] / np.tile(image.pixels.shape[::-1], 2)
        np.savetxt(folder / "labels" / f"{index}.txt", np.c_[labels, boxes], "%.5g")


def boxes(folder, times, rng):
    """COCO's files, with about 100 boxes for each image."""
    world, count = generated_boxes.World(), 500 * times
    objects = world.objects(rng, count)
    found = generated_boxes.Model(false=94, gap=4).answers(rng, world, objects, count)
    (folder / "truth.json").write_text(json.dumps(generated_boxes.as_coco(world, objects, count, 1)))
    results = generated_boxes.as_results(found._replace(xywh=found.xywh.round(2)), 1)
    (folder / "results.json").write_text(json.dumps(results))
