"""An experiment in TOML: algorithms, data, noise, perturbations and requirements that a team can commit."""

import re
import tomllib
from pathlib import Path
from typing import Any

from snellen.contracts.errors import UsageError, unknown

_LARGEST = 1 << 20
_NUMBER = (int, float)
# Each key's type; a list stands for one value of that type or a list of them.
_KEYS: dict[str, Any] = {
    "format": int,
    "algorithms": [str],
    "kind": str,
    "data": str,
    "studies": [str],
    "effort": str,
    "seed": int,
    "bit_depth": int,
    "roi": [int],
    "group_by": str,
    "timeout": _NUMBER,
    "memory": _NUMBER,
    "requirements": [str],
    "noise": dict,
    "perturbations": dict,
    "options": dict,
}
_NOISE_KEYS = {"levels": [_NUMBER], "gain": _NUMBER}
_FILE_TARGET = re.compile(r"(^|[(+=])([^,()+=]+\.py)(?=:)")


def is_experiment(algorithm: object) -> bool:
    return (
        isinstance(algorithm, str | Path)
        and str(algorithm).lower().endswith(".toml")
        and "=" not in str(algorithm)
    )


def read_experiment(path: Path) -> tuple[list[str], dict[str, Any]]:
    """The algorithms, and the settings as :func:`snellen.characterise` takes them. Paths are relative to the file."""
    if not path.is_file() or path.stat().st_size > _LARGEST:
        raise UsageError(f"{path} is not an experiment file: it is missing, or over 1 MB.")
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        hint = " Write a Windows path in 'single quotes'." if re.search("scape|hex", str(error)) else ""
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.{hint}") from None
    content = {key.lower(): value for key, value in content.items()}
    if "noise" in content and not isinstance(content["noise"], dict):
        content["noise"] = {"levels": content["noise"]}
    settings = _checked(path, content, _KEYS)
    if settings.pop("format", 1) != 1:
        raise UsageError(f"{path} has a format that this version cannot read.")
    noise = _checked(path, settings.pop("noise", {}), _NOISE_KEYS)
    settings |= {
        "noise": noise.get("levels"),
        "gain": noise.get("gain"),
        "study": settings.pop("studies", None),
    }
    if "perturbations" in settings:
        names = {name.lower(): [_NUMBER] for name in settings["perturbations"]}
        settings["perturbations"] = _checked(path, settings["perturbations"], names)
    if "data" in settings:
        settings["data"] = path.parent / Path(settings["data"].replace("\\", "/")).expanduser()
    algorithms = [
        _FILE_TARGET.sub(lambda found: found[1] + str(path.parent / found[2].replace("\\", "/")), algorithm)
        for algorithm in settings.pop("algorithms", [])
    ]
    return algorithms, {name: value for name, value in settings.items() if value is not None}


def _checked(path: Path, table: dict[str, Any], types: dict[str, Any]) -> dict[str, Any]:
    checked = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in types:
            raise unknown(f"key in {path}:", written, types)
        listed = isinstance(types[key], list)
        values = value if listed and isinstance(value, list) else [value]
        wanted = types[key][0] if listed else types[key]
        if any(isinstance(item, bool) or not isinstance(item, wanted) for item in values):
            name = {str: "text", int: "whole numbers", dict: "a table"}.get(wanted, "numbers")
            raise UsageError(f"In {path}, {written} must hold {name}, not {value!r}.")
        checked[key] = values if listed else value
    return checked
