"""DICOM images, through pydicom. Nothing is read from a header but what the pixels need."""

import hashlib
import importlib.util
import threading
from pathlib import Path
from typing import Any

import numpy as np

from snellen.contracts.arrays import Array
from snellen.contracts.errors import UsageError
from snellen.data.files.folders import check_file
from snellen.data.files.raw_image import Raw, check_size

SUFFIXES = (".dcm", ".dicom", ".ima")
INDEX = "dicomdir"  # a list of patients and files, which is no image

_LARGEST_DEFLATED = 8 * 10**6  # pydicom inflates such a file whole, perhaps a thousandfold
# Transfer syntaxes (PS3.6, annex A) for which pydicom needs a plugin, and imagecodecs' decoder for each.
_CODECS = {
    "1.2.840.10008.1.2.4.51": "jpeg8",  # 12 bits
    "1.2.840.10008.1.2.4.57": "jpeg8",  # lossless
    "1.2.840.10008.1.2.4.70": "jpeg8",
    "1.2.840.10008.1.2.4.80": "jpegls",
    "1.2.840.10008.1.2.4.81": "jpegls",
}
_registering = threading.Lock()


def has_signature(start: bytes) -> bool:
    """Whether a file's first 132 bytes are DICOM's."""
    return start[128:132] == b"DICM"


def read_dicom(path: Path) -> Raw:
    """The first frame in the modality's units, such as Hounsfield's, with larger values brighter."""
    if not importlib.util.find_spec("pydicom"):
        raise UsageError("DICOM needs an extra: pip install 'pydicom>=3.0.1'")
    try:
        return _read(path)
    except UsageError:
        raise
    except Exception as error:  # pydicom's messages may quote the header, and so name the patient
        raise UsageError(
            f"it is damaged, or not DICOM that pydicom can decode ({type(error).__name__})"
        ) from None


def _read(path: Path) -> Raw:
    import pydicom
    from pydicom import pixels as processing
    from pydicom import uid

    with path.open("rb") as stream:
        signed = has_signature(stream.read(132))
    meta: Any = pydicom.filereader.read_file_meta_info(path) if signed else {}
    deflated = meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian
    if deflated:
        check_file(path, _LARGEST_DEFLATED)
    header = pydicom.dcmread(path, defer_size=None if deflated else "64 KB", force=True)
    if not any(name in header for name in ("PixelData", "FloatPixelData", "DoubleFloatPixelData")):
        raise UsageError("it holds no image")
    check_size(header.Columns, header.Rows, header.SamplesPerPixel)
    syntax = header.file_meta.get("TransferSyntaxUID")
    if not syntax:  # as in files older than the standard's tenth part
        implicit, little = header.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        header.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    frames = int(header.get("NumberOfFrames") or 1)
    # Given the path, pydicom reads only the frame that is asked for.
    source = path if frames > 1 and signed and syntax and not deflated else header
    stored = processing.pixel_array(source, index=0, decoding_plugin=_plugin(syntax))
    pixels, white = _values(stored, header)
    series = getattr(header.get_item("SeriesInstanceUID"), "value", None)
    key = hashlib.sha256(ascii(series).encode()).hexdigest() if series else ""
    return Raw(pixels, white, frames > 1, key, header.get("BurnedInAnnotation") == "YES")


def _values(stored: Array, header: Any) -> tuple[Array, int | None]:
    """What ``stored`` numbers stand for, and their full scale if it is known."""
    from pydicom import pixels as processing

    if header.PhotometricInterpretation == "PALETTE COLOR":
        colours = processing.apply_color_lut(stored, header)
        return colours, np.iinfo(colours.dtype).max
    white = 2**header.BitsStored - 1 if stored.dtype.kind == "u" else None
    if stored.ndim == 3:
        return stored, white
    padding = header.get("PixelPaddingValue")
    if isinstance(padding, int) and padding < 0 and padding == stored.min() < stored.max():
        # What lies outside a CT's field of view would otherwise take up most of the range.
        stored = np.maximum(stored, stored[stored > padding].min())
    rescaling, inverted = _rescaling(header), header.PhotometricInterpretation == "MONOCHROME1"
    if table := rescaling.get("ModalityLUTSequence"):
        stored, white = processing.apply_modality_lut(stored, rescaling), 2 ** table[0].LUTDescriptor[2] - 1
    if inverted:  # about the middle of the range that may be stored
        stored = white - stored if white else -stored if stored.dtype.kind == "f" else ~stored
    slope, intercept = (
        float(rescaling.get("RescaleSlope") or 1),
        float(rescaling.get("RescaleIntercept") or 0),
    )
    if table or (slope, intercept) == (1, 0):
        return stored, white
    if stored.dtype.kind != "f" and stored.itemsize <= 2 and slope == 1 and intercept.is_integer():
        return stored.astype(np.int32) + int(intercept), None
    return stored * slope + intercept, None


def _rescaling(header: Any) -> Any:
    """Where the first frame's slope and intercept are. Enhanced files keep them in functional groups."""
    for name in ("PerFrameFunctionalGroupsSequence", "SharedFunctionalGroupsSequence"):
        if (groups := header.get(name)) and (found := groups[0].get("PixelValueTransformationSequence")):
            return found[0]
    return header


def _plugin(syntax: str | None) -> str:
    """The name of the decoding plugin for ``syntax``, or "" for pydicom's own choice."""
    from pydicom.pixels import get_decoder

    if syntax not in _CODECS:
        return ""
    with _registering:
        if __name__ not in (decoder := get_decoder(syntax)).available_plugins:
            decoder.add_plugin(__name__, (__name__, decode_frame.__name__))
    return __name__


def is_available(syntax: str) -> bool:
    """With :func:`decode_frame`, this makes the module a decoding plugin of pydicom's."""
    return syntax in _CODECS


def decode_frame(frame: bytes, runner: Any) -> bytearray:
    import imagecodecs

    codec = _CODECS[runner.transfer_syntax]
    # The colour space stays as it is stored, since pydicom converts it.
    options = {"colorspace": "RGB", "outcolorspace": "RGB"} if codec == "jpeg8" else {}
    pixels = getattr(imagecodecs, f"{codec}_decode")(
        frame, **(options if runner.samples_per_pixel == 3 else {})
    )
    if pixels.ndim == 3 and pixels.shape[:2] != (runner.rows, runner.columns):
        pixels = np.moveaxis(pixels, 0, -1)
    runner.set_option("planar_configuration", 0)
    return bytearray(pixels.astype(f"<u{runner.bits_allocated // 8}").tobytes())
