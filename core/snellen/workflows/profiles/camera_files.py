"""A camera's profile as TOML: in a file, or on one line, so that a run's command needs no other file."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import attrs

from snellen.contracts.camera import Camera, Range
from snellen.contracts.errors import UsageError, unknown
from snellen.workflows import conversion, toml_text

_FORMS = {field.name: get_args(field.type)[0] for field in attrs.fields(Camera)}
_FORMS["noise_correlation"] = list[list[float]]
_WORDS = {int: "a whole number", float: "a number", str: "text", bool: "true or false"}
_UNRANGED = {"noise_correlation": "of two pixels, [dy][dx] apart", "gain_confirmed": "it was measured"}
_ALSO_CALLED = {"depth": "bit_depth", "bits": "bit_depth", "dark_noise": "read_noise"}
_ALSO_CALLED |= {  # in EMVA 1288
    "temporal_dark_noise": "read_noise",
    "saturation_capacity": "full_well",
    "system_gain": "gain",
    "overall_system_gain": "gain",
}


def as_camera(given: Any) -> Camera:
    """A profile from its file, its line of TOML or a dictionary of its keys."""
    if isinstance(given, Camera):
        return given
    if isinstance(given, Mapping):
        return _from_keys(given, "the camera")
    if isinstance(given, str) and given.lstrip().startswith("{"):
        return _from_keys(toml_text.parse(f"camera = {given}", "The camera")["camera"], "the camera")
    if not isinstance(given, str | os.PathLike):
        raise TypeError
    if not (path := conversion.path("camera", given)).is_file():
        raise UsageError(f"There is no camera profile {path}. `snellen camera FOLDER` writes one.")
    return _from_keys(toml_text.load(path), path)


def _from_keys(table: Mapping[str, Any], where: Path | str) -> Camera:
    values = {}
    if list(table) == ["camera"] and isinstance(table["camera"], Mapping):  # as an experiment file has it
        table = table["camera"]
    for key, value in toml_text.by_key(where, table, _ALSO_CALLED).items():
        if key not in _FORMS:
            raise unknown(f"key in {where}:", key, _FORMS)
        if value is not None:
            wanted = _WORDS.get(_FORMS[key], "a list of lists of numbers")
            values[key] = conversion.converted(f"In {where}, {key}", value, _FORMS[key], wanted)
    if not values:
        raise UsageError(f"Nothing is stated in {where}. A camera's keys are: {', '.join(_FORMS)}.")
    return Camera(**values | ({"bayer": values["bayer"].upper()} if "bayer" in values else {}))


def assignments(camera: Camera) -> dict[str, str]:
    """Each stated key's line of TOML."""
    return {key: f"{key} = {json.dumps(value)}" for key, value in camera.stated().items()}


def unit_of(key: str) -> str:
    span = attrs.fields_dict(Camera)[key].metadata.get(Range)
    return str(span.unit) if span else _UNRANGED[key]


def one_line(camera: Camera) -> str:
    return "{" + ", ".join(assignments(camera).values()) + "}"
