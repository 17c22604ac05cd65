import pytest
import skimage.data

import snellen
from snellen.data.sets import sample_photographs


def test_each_has_the_size_that_runs_are_planned_with():
    images = snellen.data.photographs()
    assert all(images.read(name).pixels.shape[1::-1] == box[2:] for name, box in images.regions.items())


def test_one_that_scikit_image_has_dropped_is_named(monkeypatch):
    def download():
        raise ConnectionError("no network")

    sample_photographs._called.cache_clear()
    monkeypatch.setattr(skimage.data, "coins", download)
    with pytest.raises(snellen.UsageError, match=r"skimage\.data\.coins is missing"):
        snellen.data.photographs().load("coins.png")
