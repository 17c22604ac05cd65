"""A network's calls are dear: a learner gets a first look, and a trained one sees each clean image once."""

from collections import Counter
from pathlib import Path

import numpy as np
import PIL.Image
from harness import run_with_prefixes

import snellen


class Nearest:
    traits, fewest = snellen.Traits(takes_images=True), 0

    def fit(self, X, y):
        assert len(X) >= self.fewest
        self.rows, self.labels = np.reshape(X, (len(X), -1)), y

    def predict(self, X):
        return self.labels[[((self.rows - image.ravel()) ** 2).sum(axis=1).argmin() for image in X]]


class Choosy(Nearest):
    fewest = 50


def test_a_first_look_stands_only_until_a_whole_fit_is_done():
    whole, (nothing, first, second, *_) = run_with_prefixes(Nearest, "accuracy")
    (look,) = first.measurements
    assert nothing is None and [finding.code for finding in first.findings] == ["first-look"]
    assert (look.condition["training_size"], look.n) == (20, 40)
    assert 0.4 < look.value < whole.measurements[0].value
    for later in second, whole:
        assert not later.findings and all("training_size" not in row.condition for row in later.measurements)


def test_a_second_look_replaces_the_first_where_a_fold_is_far_larger():
    _, (_, first, second, *_) = run_with_prefixes(Nearest, "accuracy", options={"train_size": 990})
    (look,) = second.measurements
    assert (look.condition["training_size"], look.n) == (160, 160)
    assert look.high - look.low < first.measurements[0].high - first.measurements[0].low


def test_a_learner_that_needs_more_images_has_no_first_look_and_no_failure():
    whole, prefixes = run_with_prefixes(Choosy, "accuracy")
    assert prefixes[1] is None and whole.measurements[0].value > 0.8


class Logging:
    traits = snellen.Traits(takes_images=True, pixels="uint8")

    def __init__(self, log=""):
        self.log = log

    def predict(self, X):
        with Path(self.log).open("a", encoding="utf-8") as file:
            file.writelines(f"{np.asarray(image).tobytes().hex()}\n" for image in X)
        return np.array([int(image[0, 0]) % 2 for image in X])


def test_no_study_shows_a_trained_model_a_clean_image_again(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(120, 16, 16), dtype=np.uint8)
    for i, pixels in enumerate(images):
        (folder := tmp_path / "data" / "ab"[(pixels[0, 0] + (i % 4 == 0)) % 2]).mkdir(
            parents=True, exist_ok=True
        )
        PIL.Image.fromarray(pixels).save(folder / f"{i}.png")
    log, studies = tmp_path / "log.txt", ["accuracy", "cost", "diagnosis"]
    settings = {"effort": "quick", "beside": "none", "jobs": 1, "progress": False, "out": tmp_path / "out"}
    sheet = snellen.characterise(Logging(str(log)), data=tmp_path / "data", study=studies, **settings)
    shown = Counter(log.read_text(encoding="utf-8").split())
    assert not sheet.failures and {section.study for section in sheet.sections} == set(studies)
    assert {shown[pixels.tobytes().hex()] for pixels in images} == {1}
