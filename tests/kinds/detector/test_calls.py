"""How many calls a run makes, counted by the algorithm itself."""

import collections
import itertools
import zlib
from pathlib import Path

import attrs
import numpy as np
import PIL.Image
import pytest
from harness import one
from scipy import ndimage

import snellen
from snellen import data
from snellen_plugins.detectors.harris import Harris
from snellen_plugins.matchers.descriptor_matcher import DescriptorMatcher


def log(path, image):
    with Path(path).open("a") as file:
        file.write(f"{zlib.crc32(np.ascontiguousarray(image).data)}\n")


class Plain:
    def __init__(self, path: str):
        self.path = path

    def detect(self, image):
        log(self.path, image)
        return Harris(max_points=150).detect(image)


class Described(Plain):
    def detect(self, image):
        found = super().detect(image)
        x, y = np.rint(found.xy).astype(int).T[..., None]
        rows, columns = np.mgrid[:7:2, :7:2].reshape(2, -1)
        return attrs.evolve(found, descriptors=np.pad(image, 4)[y + rows, x + columns])


class Everything(Described):
    traits = snellen.Traits(invariant_to={"rotation", "scale", "contrast"})

    def detect(self, image):
        found = super().detect(image)
        return attrs.evolve(found, covariance=np.tile(np.eye(2), (len(found), 1, 1)))


class Halves(DescriptorMatcher):
    def __init__(self, path: str):
        super().__init__(Described(path))


def shown(tmp_path, name, **settings):
    """The datasheet, and how often each image was shown."""
    path = tmp_path / "calls.log"
    sheet = snellen.characterise(f"{__file__}:{name},path={path}", effort="quick", jobs=2, **settings)
    assert not sheet.failures
    return sheet, collections.Counter(path.read_text().split())


@pytest.fixture
def sequence(tmp_path):
    photo, folder = data.photographs().load("gravel.png").pixels, tmp_path / "sequence"
    folder.mkdir()
    for n in range(6):
        PIL.Image.fromarray(photo[:150, 20 * n : 20 * n + 210]).save(folder / f"{n + 1}.ppm")
        if n:
            (folder / f"H_1_{n + 1}").write_text(f"1 0 {-20 * n}\n0 1 0\n0 0 1")
    return folder


def test_a_quick_datasheet_of_a_detector_that_offers_everything_takes_few_calls(tmp_path):
    sheet, counts = shown(tmp_path, "Everything")
    assert {"honesty", "invariance", "matching", "matching-honesty"} <= {s.study for s in sheet.sections}
    assert counts.total() <= 220


def test_so_does_one_on_four_sequences_whose_images_its_studies_share(tmp_path):
    photo = data.photographs().load("gravel.png").pixels
    for scene, n in itertools.product(range(4), range(6)):
        (folder := tmp_path / "data" / f"scene{scene}").mkdir(parents=True, exist_ok=True)
        PIL.Image.fromarray(photo[120 * scene :][:120, 20 * n : 20 * n + 160]).save(folder / f"{n + 1}.ppm")
        if n:
            (folder / f"H_1_{n + 1}").write_text(f"1 0 {-20 * n}\n0 1 0\n0 0 1")
    sheet, counts = shown(tmp_path, "Everything", data=tmp_path / "data", beside="none")
    assert one(sheet.select("repeatability", pairs="all")).n == 4
    assert one(sheet.select("precision", pairs="real", threshold=3)).value > 0.9
    assert counts.total() <= 220


@pytest.mark.parametrize("own", ["truth", "burst", "repeatability"])
def test_so_does_one_on_your_own_data(tmp_path, own):
    (folder := tmp_path / "data").mkdir()
    rng, rows = np.random.default_rng(0), ["image,x,y"]
    for scene in range(5 if own == "burst" else 25):
        texture = 128 + 250 * ndimage.gaussian_filter(rng.normal(size=(96, 128)), 2)
        for frame in range(6 if own == "burst" else 1):
            image = snellen.Image.quantised(rng.normal(texture, 2))
            PIL.Image.fromarray(image.pixels).save(folder / f"{scene}-{frame}.png")
        rows.append(f"{scene}-0.png,40,50")
    if own == "truth":
        (folder / "points.csv").write_text("\n".join(rows))
    sheet, counts = shown(tmp_path, "Everything", data=folder, beside="none")
    assert any(row.study == own for row in sheet.measurements)
    assert counts.total() <= 220


@pytest.mark.parametrize("name", ["Plain", "Described", "Halves"])
def test_real_pairs_alone_show_each_image_once(tmp_path, sequence, name):
    sheet, counts = shown(tmp_path, name, data=sequence, real_only=True)
    assert list(counts.values()) == [1] * 6
    if name != "Halves":
        row = one(sheet.select("repeatability", pairs="all"))
        assert row.value > 0.8 > 0.3 > row.chance
    if name != "Plain":
        assert one(sheet.select("precision", pairs="real", threshold=3)).value > 0.9


def test_a_matcher_in_two_halves_extracts_no_image_twice(tmp_path):
    _, counts = shown(tmp_path, "Halves", study=["matching", "geometry", "honesty"], noise=[10])
    assert set(counts.values()) == {1}
