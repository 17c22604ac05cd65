"""An experiment in TOML: algorithms, data, noise, perturbations and requirements that a team can commit."""

import os
import re
from pathlib import Path
from typing import Any, get_args, get_origin

from snellen.contracts.camera import Camera
from snellen.contracts.errors import UsageError, unknown
from snellen.data.files.folders import locate
from snellen.workflows.arguments import MISFITS, converter
from snellen.workflows.choices import SETTINGS
from snellen.workflows.toml_text import SINGLE_QUOTES, by_key, load

_IN_FILES = {entry.name: entry for entry in SETTINGS.values() if entry.spelling.in_files}
_TYPES = {"format": int, "algorithms": list[str]} | {key: entry.type for key, entry in _IN_FILES.items()}
_NOISE_TABLE = {"levels": "noise", "gain": "gain"}
_FILE_TARGET = re.compile(r"(^|[(+=])([^,()+=]+\.py)(?=:)")


def is_experiment(algorithm: object) -> bool:
    return (
        isinstance(algorithm, str | Path)
        and str(algorithm).lower().endswith(".toml")
        and "=" not in str(algorithm)
    )


def read_experiment(path: Path) -> tuple[list[str], dict[str, Any]]:
    """The algorithms, and the settings as :func:`snellen.characterise` takes them. Paths are relative to the file."""
    content = by_key(path, load(path))
    for key, value in by_key(
        path, content.pop("noise") if isinstance(content.get("noise"), dict) else {}
    ).items():
        if key not in _NOISE_TABLE:
            raise unknown(f"key in {path}:", key, _NOISE_TABLE)
        if _NOISE_TABLE[key] in content:
            raise UsageError(f"{path} gives {key} twice.")
        content[_NOISE_TABLE[key]] = value
    if isinstance(content.get("perturbations"), dict):
        content["perturbations"] = by_key(path, content["perturbations"])
    settings = {key: _checked(path, key, value) for key, value in content.items()}
    if settings.pop("format", 1) != 1:
        raise UsageError(f"{path} has a format that this version cannot read.")
    settings |= {key: settings[key].lower() for key in ("effort", "kind") if key in settings}

    def located(algorithm: str) -> str:
        return _FILE_TARGET.sub(lambda found: found[1] + str(_beside(path, found[2])), algorithm)

    algorithms = list(map(located, settings.pop("algorithms", [])))
    settings |= {"beside": located(settings["beside"])} if "beside" in settings else {}
    return algorithms, {_IN_FILES[key].keyword: value for key, value in settings.items()}


def _beside(path: Path, written: str) -> Path:
    if re.search(r"[\x00-\x1f]", written):  # as in "images\new"
        raise UsageError(f"In {path}, {written!r} is no path. {SINGLE_QUOTES}")
    return locate(path.parent, os.path.expanduser(written.strip().replace("\\", "/")))  # noqa: PTH111


def _checked(path: Path, key: str, value: Any) -> Any:
    if (form := _TYPES.get(key)) is None:
        raise unknown(f"key in {path}:", key, _TYPES)
    if isinstance(value, int) and abs(value) >= 2**64:
        raise UsageError(f"In {path}, {key} is too large.")
    if form is Path and isinstance(value, str):
        return _beside(path, value)
    if form is Camera and isinstance(value, str):
        value = _beside(path, value)
    try:
        return converter.structure(value, form)
    except UsageError:
        raise
    except MISFITS:
        raise UsageError(f"In {path}, {key} must hold {_in_words(form)}, not {value!r}.") from None


def _in_words(form: Any) -> str:
    if get_origin(form) is dict:
        return "a table" if get_args(form)[1] is Any else f"a table of {_in_words(get_args(form)[1])}"
    item = get_args(form)[0] if get_origin(form) else form
    return {int: "whole numbers", float: "numbers", bool: "true or false"}.get(item, "text")
