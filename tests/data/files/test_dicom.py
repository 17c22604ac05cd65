import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest

from snellen import DataRequest, Settings, UsageError
from snellen.data import read_image
from snellen.data.layouts.folder import Folder
from snellen.data.layouts.labelled.class_folders import ClassFolders

pydicom = pytest.importorskip("pydicom")

COUNTS = np.random.default_rng(0).integers(0, 3000, (20, 30), np.uint16)
COUNTS[0, 0] = 0
SIGNED = COUNTS.astype(np.int16) - 1024
COLOUR = np.random.default_rng(1).integers(0, 256, (20, 30, 3), np.uint8)


def scan(pixels, photometric="MONOCHROME2", bits=12, **elements):
    header = pydicom.Dataset()
    header.PatientName, header.PatientID, header.SOPClassUID = (
        "Quux^Zed",
        "Z-4711",
        pydicom.uid.CTImageStorage,
    )
    header.set_pixel_data(pixels, photometric, bits)
    header.update(elements)
    return header


def save(path, header):
    path.parent.mkdir(parents=True, exist_ok=True)
    header.save_as(path, enforce_file_format=True)
    return path


def opened(path, layout=Folder, **settings):
    assert layout().recognises(path)
    return layout().open(DataRequest(path, Settings(**settings)))


def functional_groups(**rescale):
    inner, group = pydicom.Dataset(), pydicom.Dataset()
    inner.update(rescale)
    group.PixelValueTransformationSequence = [inner]
    return [group]


@pytest.mark.parametrize(
    ("header", "expected", "white"),
    [
        (scan(COUNTS), COUNTS, 4095),
        (
            scan(COUNTS | 0x8000, bits=16, BitsStored=12, HighBit=11),
            COUNTS,
            4095,
        ),  # an overlay in a spare bit
        (scan(COUNTS, "MONOCHROME1"), 4095 - COUNTS, 4095),
        (scan(SIGNED), SIGNED, None),
        (scan(SIGNED, "MONOCHROME1"), -1 - SIGNED, None),
        (scan(COUNTS, RescaleSlope=1, RescaleIntercept=-1024), SIGNED, None),
        (scan(COUNTS, RescaleSlope=0.5, RescaleIntercept=3), COUNTS / 2 + 3, None),
        (scan(np.stack([COUNTS, COUNTS // 2])), COUNTS, 4095),
        (
            scan(COUNTS, SharedFunctionalGroupsSequence=functional_groups(RescaleIntercept=-1024)),
            SIGNED,
            None,
        ),
        (scan(COLOUR, "RGB", 8), COLOUR, 255),
        (
            scan(COLOUR, "RGB", 8, PlanarConfiguration=1, PixelData=COLOUR.transpose(2, 0, 1).tobytes()),
            COLOUR,
            255,
        ),
    ],
)
def test_pixels_are_the_modalitys_values(tmp_path, header, expected, white):
    raw = read_image(save(tmp_path / "a.DCM", header))
    np.testing.assert_array_equal(raw.pixels, expected)
    assert raw.white == white


def test_padding_does_not_widen_the_range(tmp_path):
    header = scan(np.where(COUNTS == 0, -32768, SIGNED).astype(np.int16), bits=16)
    header.add_new("PixelPaddingValue", "SS", -32768)
    assert opened(save(tmp_path / "a.dcm", header)).white == 4095


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        ("JPEGLosslessSV1", lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=16)),
        ("JPEGLSLossless", imagecodecs.jpegls_encode),
    ],
)
def test_lossless_compression_needs_no_further_package(tmp_path, syntax, encode):
    header = scan(
        SIGNED, bits=16, PixelData=pydicom.encaps.encapsulate([bytes(encode(SIGNED.view(np.uint16)))])
    )
    header.file_meta.TransferSyntaxUID = getattr(pydicom.uid, syntax)
    np.testing.assert_array_equal(read_image(save(tmp_path / "a.dcm", header)).pixels, SIGNED)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "twins",
    [
        [
            f"MR_small{n}"
            for n in ("", "_RLE", "_bigendian", "_implicit", "_jp2klossless", "_jpeg_ls_lossless")
        ],
        ["SC_rgb_rle", "SC_rgb_rle_2frame", "SC_rgb_jpeg_gdcm"],
    ],
)
def test_pydicoms_own_samples_read_as_their_twins(twins):
    first, *others = (Path(pydicom.__file__).parent / f"data/test_files/{name}.dcm" for name in twins)
    for other in others:
        np.testing.assert_array_equal(read_image(other).pixels, read_image(first).pixels, err_msg=other.name)


@pytest.fixture
def disc(tmp_path):
    """Two series of two slices, named as scanners name them."""
    for number, name in enumerate(["a/IM0001", "a/IM0002", "b/1.2.840.1", "b/1.2.840.2"]):
        pixels = np.maximum(COUNTS // (number + 1), number)
        header = scan(pixels, RescaleSlope=1, RescaleIntercept=-1024, SeriesInstanceUID=f"1.99.{number // 2}")
        save(tmp_path / name, header)
    (tmp_path / "DICOMDIR").write_bytes(bytes(128) + b"DICM")
    (tmp_path / "README").write_text("no image")
    return tmp_path


@pytest.mark.parametrize("given", ["", "DICOMDIR"])
def test_a_disc_has_one_mapping_and_a_scene_for_each_series(disc, given):
    images = opened(disc / given)
    assert list(map(len, images.scenes.values())) == [2, 2] and "Left out" not in str(images.notes)
    assert images.white == 4095 and "1024 was added" in images.depth.note
    np.testing.assert_array_equal(images.load("b/1.2.840.2").pixels, np.maximum(COUNTS // 4, 3))
    assert len(opened(disc, group_by=".+").scenes) == 4
    assert opened(disc, ClassFolders).groups.tolist() == [0, 0, 2, 2]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_nothing_about_the_patient_is_kept_even_from_a_damaged_file(disc):
    save(disc / "odd.dcm", scan(COUNTS, PhotometricInterpretation="QUUX ZED"))
    save(disc / "marked.dcm", scan(COUNTS, BurnedInAnnotation="YES"))
    (disc / "cut.dcm").write_bytes((disc / "a/IM0001").read_bytes()[:-100])
    images = opened(disc)
    assert "3 of 7 images: cut.dcm" in str(images.notes) and "marked.dcm has a patient's" in str(images.notes)
    assert not any(secret in repr(images).lower() for secret in ("quux", "z-4711", "1.99."))
    assert "marked.dcm" in opened(disc, roi=(0, 0, 16, 16)).regions


def test_without_the_extra_the_message_says_how_to_get_it(disc, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydicom", None)
    with pytest.raises(UsageError, match="pip install 'pydicom>="):
        opened(disc)
