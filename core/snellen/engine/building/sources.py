"""The files that an algorithm or a study is made of, and their digest."""

import ast
import functools
import hashlib
import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from snellen.engine.building.factory import Factory
from snellen.engine.building.targets import import_source

_CODE = (".py", ".so", ".pyd")
_MOST_VALUES, _LONGEST_TEXT = 5_000, 4_096


def source_files(target: Any) -> list[Path]:
    """All of the package that defines ``target``; or its lone file, with the neighbours that it imports."""
    module = inspect.getmodule(target) or inspect.getmodule(type(target))
    top = sys.modules.get(module.__name__.partition(".")[0]) if module else None
    file = getattr(top, "__file__", None) or getattr(module, "__file__", None)
    if not file:
        return []
    found = {Path(file).absolute(): None}
    if Path(file).stem == "__init__":
        return _package(Path(file).absolute().parent)
    unread = [path for path in found if path.suffix == ".py"]
    while unread:
        for neighbour in _neighbours(unread.pop()):
            if neighbour not in found:
                found[neighbour] = None
                unread += [neighbour] if neighbour.parent == next(iter(found)).parent else []
    return list(found)


def _package(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in _CODE)


def _neighbours(file: Path) -> Iterator[Path]:
    for path in (file.with_name(name.partition(".")[0]) for name in _imports(file.read_bytes())):
        if (path / "__init__.py").is_file():
            yield from _package(path)
        elif path.with_suffix(".py").is_file():
            yield path.with_suffix(".py")


@functools.lru_cache(maxsize=64)
def _imports(source: bytes) -> tuple[str, ...]:
    names: list[str] = []
    for node in ast.walk(ast.parse(source)):
        names += [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
    return tuple(names)


def named_files(values: Iterable[Any]) -> list[Path]:
    """The files that parameters name, such as a model's weights."""
    return [Path(v).absolute() for v in values if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113


def strings(values: Iterable[Any], depth: int = 3) -> Iterator[str]:
    """The texts and paths among ``values``, and in their lists and tables."""
    for value in islice(values, _MOST_VALUES):
        if isinstance(value, str | PurePath):
            yield from [str(value)] if 0 < len(str(value)) < _LONGEST_TEXT else []
        elif isinstance(value, list | tuple | dict) and depth:
            yield from strings(value.values() if isinstance(value, dict) else value, depth - 1)


def texts(factory: Factory) -> Iterator[str]:
    """What may be paths in the user's own code: its literals, and its modules' variables."""
    own = {str(path) for path in _own_code(factory) if path.suffix == ".py"}
    for module in list(sys.modules.values()):
        if (variables := getattr(module, "__dict__", {})).get("__file__") in own:
            tree = ast.parse(Path(variables["__file__"]).read_bytes())
            yield from strings(node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
            yield from strings([value for name, value in variables.items() if not name.startswith("__")])
    for part in factory.inside:
        yield from texts(part)


def _code(factory: Factory) -> list[Path]:
    """An instance's class may be a library's, and the file that makes it the user's."""
    if factory.spec.pickled:
        return []
    source = "" if factory.entry else factory.spec.name.rpartition(":")[0]
    maker = import_source(source) if source else None
    return list(dict.fromkeys([*source_files(factory.target), *(source_files(maker) if maker else [])]))


def _own_code(factory: Factory) -> list[Path]:
    return [] if factory.entry else [path for path in _code(factory) if "site-packages" not in path.parts]


def digest(files: Iterable[Path], extra: bytes = b"") -> str:
    total = hashlib.sha256(extra)
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def of_algorithm(factory: Factory) -> tuple[str, list[Path]]:
    """The digest of the code of an algorithm and of those inside it, and those of its files that no package installs."""
    named = named_files(factory.values.values())
    inner = [of_algorithm(part) for part in factory.inside]
    own = _own_code(factory)
    extra = (factory.spec.pickled or b"") + "".join(text for text, _ in inner).encode()
    return digest(_code(factory), extra), [*own, *named, *(path for _, files in inner for path in files)]
