"""What a model says of itself: its classes' names, and how its images are prepared."""

import ast
import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrs import field, frozen

from snellen import UsageError, data

if TYPE_CHECKING:
    from snellen_contrib.classifiers.image_classifier.networks import Network

_NAME_FILES = ("labels.txt", "classes.txt", "class_names.txt", "imagenet_classes.txt", "synset.txt")
_NAME_KEYS = ("id2label", "names", "classes", "classes_", "class_names", "label_names", "labels")
_LARGEST_BYTES = 10**8
_PLACEHOLDER = re.compile(r"LABEL_\d+")  # transformers' name for a class that was given none


@frozen
class Description:
    """``processor`` is where a Hugging Face processor lies, and ``recipe`` has the parameters of one of ours."""

    names: list[str] | None = None
    processor: str = ""
    recipe: dict[str, Any] = field(factory=dict)


def at(place: str) -> Description:
    """That of a folder, or of a name on the hub."""
    if (folder := Path(place).expanduser()).is_dir():
        return _in_folder(folder)
    import transformers

    try:
        config = transformers.PretrainedConfig.get_config_dict(place)[0]
    except (OSError, ValueError) as error:
        raise UsageError(f"like={place} cannot be read: {error}") from None
    recipe = _of_timm(config.get("pretrained_cfg"))
    return Description(_names_among(config), "" if recipe else place, recipe)


def of_module(module: Any) -> Description:
    config = getattr(module, "config", None)
    names = _names_among({key: getattr(module, key, getattr(config, key, None)) for key in _NAME_KEYS})
    declared = getattr(getattr(module, "traits", None), "classes", None)
    processor = getattr(config, "name_or_path", "")
    return Description(
        _names(declared) or names, processor, _of_timm(getattr(module, "pretrained_cfg", None))
    )


def of_onnx(path: Path, metadata: Mapping[str, str]) -> Description:
    """From its metadata, as Ultralytics writes it; or from the files beside it, or above a folder named onnx."""
    folder = path.parent
    above = folder.name == "onnx" and not (folder / "config.json").exists()
    beside, stated = _in_folder(folder.parent if above else folder), {}
    for key, text in metadata.items():
        with contextlib.suppress(ValueError, SyntaxError):
            stated[key] = ast.literal_eval(text)
    names = _names_among(stated) or beside.names
    if metadata.get("task") == "classify" and isinstance(size := stated.get("imgsz"), list):
        return Description(names, recipe={"mean": 0, "std": 1, "size": size, "resize": min(size)})
    return Description(names, beside.processor, beside.recipe)


def class_names(network: "Network", own: list[str] | None, given: str | Sequence[Any]) -> list[str] | None:
    """In the order of the outputs, or None for the data's own."""
    if given == "data" or not (given or own or network.name):
        return None
    names = _from_file(Path(given).expanduser()) if given and isinstance(given, str) else _names(given)
    if not (names := names or own):
        raise UsageError(
            f"{network.name} does not name its classes. Give them in the order of its outputs, as classes=['cat','dog'] "
            "or as classes=FILE with one a line; or classes=data, if they are the data's, sorted by name."
        )
    if network.width and len(names) != max(network.width, 2):
        raise UsageError(
            f"{network.name} has {network.width:,} outputs, but there are {len(names):,} names of classes, from "
            f"{names[0]!r} on. Give its own as classes=FILE."
        )
    return names


def _in_folder(folder: Path) -> Description:
    config = _json(folder / "config.json") if (folder / "config.json").is_file() else {}
    config = config if isinstance(config, dict) else {}
    listed = (_from_file(folder / name) for name in _NAME_FILES if (folder / name).is_file())
    processor = str(folder) if (folder / "preprocessor_config.json").is_file() else ""
    return Description(
        _names_among(config) or next(listed, None), processor, _of_timm(config.get("pretrained_cfg"))
    )


def _of_timm(settings: Any) -> dict[str, Any]:
    if not isinstance(settings, dict) or settings.get("crop_mode", "center") != "center":
        return {}
    recipe = {name: settings[name] for name in ("mean", "std", "interpolation") if name in settings}
    if size := list(settings.get("input_size", ()))[1:]:
        recipe |= {"size": size, "resize": int(min(size) / settings.get("crop_pct", 0.875))}
    return recipe


def _names_among(entries: Mapping[str, Any]) -> list[str] | None:
    return next(filter(None, (_names(entries.get(key)) for key in _NAME_KEYS)), None)


def _names(given: Any) -> list[str] | None:
    """From a list, or a mapping between places and names in either direction."""
    if isinstance(given, Mapping):
        forwards = all(str(key).isdecimal() for key in given)
        places = {str(key if forwards else value): value if forwards else key for key, value in given.items()}
        given = [places.get(str(place)) for place in range(len(places))]
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple) or None in given:
        return None
    names = [" ".join(name) if isinstance(name, list) else str(name) for name in given]
    return None if all(map(_PLACEHOLDER.fullmatch, names)) else names


def _from_file(path: Path) -> list[str]:
    if not path.is_file():
        raise UsageError(
            f"There is no file {path}. Give classes as a file, as a list such as ['cat','dog'], or as data."
        )
    if path.suffix.lower() == ".json":
        content = _json(path)
        names = _names(content) or (_names_among(content) if isinstance(content, dict) else None)
    else:
        names = [
            " ".join(line.split())
            for line in data.read_text(path, _LARGEST_BYTES).splitlines()
            if line.strip()
        ]
    if not names:
        raise UsageError(f"{path} holds no names of classes.")
    return names


def _json(path: Path) -> Any:
    try:
        return json.loads(data.read_text(path, _LARGEST_BYTES))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} cannot be read as JSON: {error}") from None
