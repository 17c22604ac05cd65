"""From an algorithm's name to the Python object behind it."""

import hashlib
import importlib.util
import os
import pickle
import pkgutil
import re
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from types import ModuleType
from typing import Any

from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.hooks import Algorithm
from snellen.contracts.spec import Spec
from snellen.contracts.system import command_lines
from snellen.engine.cluster.remote_files import located


def missing_requirement(entry: Algorithm) -> str | None:
    """A sentence naming the modules that ``entry`` lacks and the command that installs them."""
    missing = [module for module in entry.requires if not any(map(_installed, module.split(" or ")))]
    if not missing:
        return None
    packages = entry.install or command_lines.join(missing)
    return f"needs {', '.join(missing)}: pip install {packages}"


def _installed(requirement: str) -> bool:
    """Whether there is a module or a distribution of this name, whatever its version."""
    name = re.split(r"[^\w.-]", requirement)[0]
    if importlib.util.find_spec(name.partition(".")[0].replace("-", "_") or "-"):
        return True
    return bool(name) and any(metadata.distributions(name=name))


def find_entry(spec: Spec, known: Mapping[str, Algorithm]) -> Algorithm | None:
    """The registry's entry for ``spec``, or None if it is a file, a module or a live object.

    This imports nothing, so the main process can refuse a mistyped name at once.
    """
    if spec.pickled is not None:
        return None
    if spec.name in known:
        if reason := missing_requirement(known[spec.name]):
            raise UsageError(f"{spec.name} {reason}")
        return known[spec.name]
    source, colon, _ = spec.name.rpartition(":")
    if spec.name.endswith(".py"):
        raise UsageError(f"Say which class or function of the file to use: {spec.name}:Name")
    if not colon:
        if owners := [name for name in known if name.endswith(f"/{spec.name}")]:
            raise UsageError(f"Several plugins have a {spec.name!r}. Choose from: {', '.join(owners)}.")
        raise unknown("algorithm", spec.name, (entry.name for entry in known.values()))
    if source.endswith(".py") and not located(source).is_file():
        raise UsageError(f"There is no file {source}.")
    return None


def find_target(spec: Spec, entry: Algorithm | None) -> Any:
    """The class, function or instance that ``spec`` names. This runs the plugin's code."""
    if spec.pickled is not None:
        return pickle.loads(spec.pickled)
    if entry:
        return pkgutil.resolve_name(entry.target)
    source, _, path = spec.name.rpartition(":")
    target: Any = import_source(source)
    for name in path.split("."):
        if not hasattr(target, name):
            raise unknown(f"name in {source}:", name, (n for n in dir(target) if not n.startswith("_")))
        target = getattr(target, name)
    return target


def import_source(source: str) -> ModuleType:
    """A .py file, or a module by its name."""
    if not source.endswith(".py"):
        return _import_module(source)
    path = located(source).resolve()
    try:
        module = _import_file(path)
    except ImportError:
        if name := _name_in_package(path):
            return importlib.import_module(name)
        raise
    root = _above_package(path)
    if (package := path.relative_to(root).parts[0]) in sys.modules:
        _refuse_other_copy(root, package)
    return module


def _above_package(path: Path) -> Path:
    return next((folder for folder in path.parents if not (folder / "__init__.py").is_file()), path.parent)


def _refuse_other_copy(folder: Path, name: str) -> None:
    """Refuse if ``folder`` has a module or package ``name``, and Python prefers a copy whose source differs."""
    try:
        found = importlib.util.find_spec(name)
    except ValueError:  # a module without a spec, such as __main__
        return
    if not found or not found.origin:
        return
    used = Path(found.origin)
    if found.submodule_search_locations:
        used, own = used.parent, folder / name
        if used.resolve() == own.resolve():
            return
        pairs = [(file, used / file.relative_to(own)) for file in sorted(own.rglob("*.py"))]
    else:
        pairs = [(folder / f"{name}.py", used)]
    for ours, theirs in pairs:
        if (
            ours.is_file()
            and theirs.is_file()
            and ours.read_bytes().splitlines() != theirs.read_bytes().splitlines()
        ):
            raise UsageError(
                f"Python takes {name} from {used}, which differs from the copy in {folder} "
                f"(see {ours.relative_to(folder)}). To measure the copy, install it with pip install -e, or put "
                "its folder in PYTHONPATH. To measure the other, name it as module:Name from another folder."
            )


def _name_in_package(path: Path) -> str | None:
    """The dotted name under which a file can import the rest of its package, unless another copy has that name."""
    root = _above_package(path)
    parts = path.relative_to(root).with_suffix("").parts
    if len(parts) < 2 or not all(part.isidentifier() for part in parts):
        return None
    _search_last(root)
    found = importlib.util.find_spec(parts[0])
    if not found or not found.origin or Path(found.origin).resolve() != root / parts[0] / "__init__.py":
        return None
    return ".".join(parts).removesuffix(".__init__")


def _import_module(name: str) -> ModuleType:
    _search_last(Path.cwd())
    if not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(f"{name!r} is neither a module's name nor a .py file.")
    _refuse_other_copy(Path.cwd(), name.partition(".")[0])
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise UsageError(f"There is no module {name!r} in this environment.") from None
        raise


def _import_file(path: Path) -> ModuleType:
    """Import a file under its own name, as its own child processes will need, unless that is taken."""
    _search_last(path.parent)
    found = importlib.util.find_spec(path.stem) if path.stem.isidentifier() else None
    if found and found.origin and Path(found.origin).resolve() == path:
        return importlib.import_module(path.stem)
    name = f"snellen_file_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec and spec.loader
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _search_last(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    importlib.invalidate_caches()
