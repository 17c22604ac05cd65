"""The files that an algorithm or a study is made of, and their digest."""

import ast
import hashlib
import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from snellen.engine.blueprint import Blueprint

_CODE = (".py", ".so", ".pyd")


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
    for node in ast.walk(ast.parse(file.read_bytes())):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
        for path in (file.with_name(name.partition(".")[0]) for name in names):
            if (path / "__init__.py").is_file():
                yield from _package(path)
            elif path.with_suffix(".py").is_file():
                yield path.with_suffix(".py")


def named_files(values: Iterable[Any]) -> list[Path]:
    """The files that parameters name, such as a model's weights."""
    return [Path(v).absolute() for v in values if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113


def digest(files: Iterable[Path], extra: bytes = b"") -> str:
    total = hashlib.sha256(extra)
    for path in files:
        with path.open("rb") as file:
            total.update(hashlib.file_digest(file, "sha256").digest())
    return total.hexdigest()


def of_algorithm(blueprint: Blueprint) -> tuple[str, list[Path]]:
    """The digest of an algorithm and of those inside it, and those of its files that no package installs."""
    code = [] if blueprint.spec.pickled else source_files(blueprint.target)
    named = named_files(blueprint.values.values())
    inner = [of_algorithm(part) for part in blueprint.inside]
    own = [path for path in code if not blueprint.entry and "site-packages" not in path.parts]
    extra = (blueprint.spec.pickled or b"") + "".join(text for text, _ in inner).encode()
    return digest([*code, *named], extra), [*own, *named, *(path for _, files in inner for path in files)]
