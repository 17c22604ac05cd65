import numpy as np
import PIL.Image
import pytest
import tifffile

from snellen import DataRequest, Settings, UsageError, data
from snellen.data.layouts.folder import Folder
from snellen.data.layouts.homography_files import read_homography
from snellen.data.layouts.sequences import Sequences


def counts(peak, seed=0, shape=(40, 50)):
    pixels = np.random.default_rng(seed).integers(0, peak, shape, np.uint16)
    pixels.flat[0] = peak
    return pixels


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path)


def opened(path, layout=Folder, **settings):
    assert layout().recognises(path)
    return layout().open(DataRequest(path, Settings(**settings)))


def test_one_depth_serves_the_whole_set(tmp_path):
    save(tmp_path / "bright.png", counts(3000))
    save(tmp_path / "dark.TIF", counts(200))
    images = opened(tmp_path)
    assert images.white == 4095 and "12-bit" in " ".join(images.notes)
    assert (images.load("dark.TIF").pixels == counts(200)).all()
    assert opened(tmp_path, bit_depth=14).white == 16_383
    with pytest.raises(UsageError, match=r"bright\.png reaches 3000"):
        opened(tmp_path, bit_depth=10)


@pytest.mark.parametrize("bit_depth", [None, 12])
def test_counts_in_the_top_bits_are_brought_down(tmp_path, bit_depth):
    save(tmp_path / "a.png", counts(1500) << 4)
    images = opened(tmp_path, bit_depth=bit_depth)
    assert images.white == 4095 and (images.load("a.png").pixels == counts(1500)).all()


def test_deep_netpbm_and_deep_colour_keep_their_counts(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 50 40 4095\n" + counts(900).astype(">u2").tobytes())
    tifffile.imwrite(
        tmp_path / "b.tif", counts(4000, shape=(40, 50, 3)), photometric="rgb", compression="lzw"
    )
    images = opened(tmp_path)
    assert (images.load("a.pgm").pixels == counts(900)).all()
    assert (images.load("b.tif", colour=True).pixels == counts(4000, shape=(40, 50, 3))).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_tiff_is_turned_as_a_shallow_one_is(tmp_path, orientation):
    for name, dtype in ("deep.tif", np.uint16), ("shallow.tif", np.uint8):
        tifffile.imwrite(tmp_path / name, counts(255).astype(dtype), extratags=[(274, "H", 1, orientation)])
    assert np.array_equal(*(data.read_image(tmp_path / name).pixels for name in ("deep.tif", "shallow.tif")))


def test_a_damaged_image_is_named_and_stray_files_change_nothing(tmp_path):
    save(tmp_path / "é one.png", counts(3000))
    digest = opened(tmp_path).digest
    (tmp_path / "cut.png").write_bytes((tmp_path / "é one.png").read_bytes()[:900])
    for stray in ".DS_Store", "._é one.png", "notes.txt":
        (tmp_path / stray).write_text("x")
    images = opened(tmp_path)
    assert images.digest == digest and "1 of 2 images: cut.png" in images.notes[-1]


def test_frames_and_copies_count_as_one_scene(tmp_path):
    for seed, name in enumerate(["a/p1_0.png", "a/p1_1.png", "b/p2_0.png"]):
        save(tmp_path / name, counts(999, seed))
    assert list(opened(tmp_path, group_by="folder").scenes) == ["a", "b"]
    assert list(opened(tmp_path, group_by=r"(p\d)_").scenes) == ["p1", "p2"]
    with pytest.raises(UsageError, match=r"does not match b/p2_0\.png"):
        opened(tmp_path, group_by="p1")
    save(tmp_path / "copy.png", counts(999, 0))
    assert len(opened(tmp_path).scenes) == 3


def test_large_images_are_cropped_by_seed_inside_the_region(tmp_path):
    save(tmp_path / "big.png", counts(4000, shape=(900, 1200)))
    images = opened(tmp_path, roi=(100, 50, 700, 600))
    views = images.views(6, 6, seed=1)
    assert views == images.views(6, 6, seed=1) != images.views(6, 6, seed=2)
    for x, y, width, height in (view.box for view in views):
        assert 100 <= x <= 800 - width and 50 <= y <= 650 - height
    assert (
        images.load("big.png", view := views[0].box).pixels[0]
        == counts(4000, shape=(900, 1200))[view[1], view[0] :][:512]
    ).all()
    assert "seeded crops" in images.describe(views)[0]


@pytest.mark.parametrize(("images", "homography"), [("img{}.ppm", "H1to2p"), ("{}.PNG", "H_1_2")])
def test_sequences_are_recognised_alone_or_in_a_folder(tmp_path, images, homography):
    for number in 1, 2:
        save(tmp_path / "wall" / images.format(number), counts(255, number).astype(np.uint8))
    (tmp_path / "wall" / homography).write_text("1 0 2\n0 1 3\n0 0 1\n")
    for path in tmp_path, tmp_path / "wall":
        assert [(pair.sequence, pair.label) for pair in opened(path, Sequences).pairs] == [("wall", "1-2")]


@pytest.mark.parametrize(
    "text",
    [
        "1.5 0 2\n0 1 3\n0 0 1",
        "\ufeff1,5;0;2\r\n\r\n0;1;3\r\n0;0;1\r\n;;\r\n",
        "Wall 1 to 2\n1.5,0,2\n0,1,3\n0,0,1e0",
    ],
)
def test_a_homography_reads_as_people_save_it(tmp_path, text):
    (tmp_path / "H").write_text(text, encoding="utf-8")
    assert read_homography(tmp_path / "H").tolist() == [[1.5, 0, 2], [0, 1, 3], [0, 0, 1]]


@pytest.mark.parametrize("text", ["1 0 0\n0 1 0", "0 " * 9, "1 0 0 0 1 0 0 0 nan"])
def test_what_is_no_homography_is_refused(tmp_path, text):
    (tmp_path / "H").write_text(text)
    with pytest.raises(UsageError, match="homography"):
        read_homography(tmp_path / "H")


def test_every_public_sample_of_a_format_reads(public_data):
    files = [
        path for path in (public_data / "image-formats").glob("*/*") if path.suffix not in ("", ".README")
    ]
    assert len(files) > 150
    for path in files:
        assert data.read_image(path).pixels.ndim in (2, 3)
