"""Running pip or uv on this environment, whichever way it was made."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from packaging.utils import parse_wheel_filename

from snellen.contracts.errors import UsageError

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_SCP_STYLE = re.compile(r"(\w+@[\w.-]+):(?!//)(.+)")  # git@host:owner/project.git
_GIT_URL = re.compile(r"(https?|ssh|file)://\S+\.git(@[^#\s]+)?(#\S*)?")
_NOTHING_TO_DO = re.compile("^Requirement already satisfied|is already installed with the same version")
# The file that each leaves in a tool's environment, and the command that rebuilds it from its own records.
_TOOL_MANAGERS = {"uv-receipt.toml": "uv tool upgrade", "pipx_metadata.json": "pipx reinstall"}


def requirement(text: str) -> str:
    """``text`` as pip and uv both read it. A folder here is never looked for on an index."""
    path = Path(text).expanduser()
    if text.startswith("-") or not text.strip():
        raise UsageError(f"{text!r} is not a package's name, a path or a URL.")
    if scp := _SCP_STYLE.fullmatch(text):
        return f"git+ssh://{scp[1]}/{scp[2]}"
    if "://" in text:
        return f"git+{text}" if _GIT_URL.fullmatch(text) else text
    project = any((path / name).is_file() for name in ("pyproject.toml", "setup.py"))
    if project or (path.is_file() and text.endswith(_ARCHIVES)):
        return str(path.resolve())
    if text.endswith(".py"):
        raise UsageError(f"A single file needs no installing: snellen characterise {text}:Name")
    spelt_as_path = text.startswith((".", "~")) or os.sep in text or text.endswith(_ARCHIVES)
    if path.is_dir():  # an index may hold a stranger's package of the same name
        raise UsageError(
            f"The folder {text} has no pyproject.toml; `snellen new` makes a package."
            + ("" if spelt_as_path else f" For a package of that name on an index, write '{text}>=0'.")
        )
    if spelt_as_path and not re.search(r"[@\[]", text):
        raise UsageError(f"There is no package at {text}. Name its folder or its wheel.")
    return text


def install(requirements: Sequence[str], editable: bool = False) -> None:
    """Install them beside this very version of Snellen, which the installer may then not replace."""
    named = [word for text in requirements for word in ["--editable"] * editable + [requirement(text)]]
    pin, rebuilt = f"snellen=={metadata.version('snellen')}", list(filter(_is_rebuilt_wheel, named))
    if (rebuilt and _run("install", "--force-reinstall", "--no-deps", *rebuilt)) or _run(
        "install", *named, pin
    ):
        raise UsageError(
            f"The installer failed, for the reason above. It was told to keep {pin}, so a plugin that needs "
            "another version is refused."
        )


def _is_rebuilt_wheel(path: str) -> bool:
    """Whether it is a plugin's wheel of the version that is installed, which pip would pass over."""
    try:
        name, version, _, _ = parse_wheel_filename(Path(path).name)
        return name != "snellen" and metadata.version(name) == str(version)
    except (ValueError, metadata.PackageNotFoundError):
        return False


def uninstall(distributions: Sequence[str]) -> None:
    if _run("uninstall", *distributions):
        raise UsageError("The installer failed, for the reason above.")


def caveat() -> str | None:
    """What a user of pipx or ``uv tool`` should know."""
    for marker, command in _TOOL_MANAGERS.items():
        if Path(sys.prefix, marker).exists():
            return (
                f"`{command} snellen` may remove the plugins installed this way; install them again after it."
            )
    return None


def command(action: str) -> list[str]:
    """The start of the command that installs into, or uninstalls from, the environment that we run in."""
    confirmed = [action, "--yes"] if action == "uninstall" else [action]
    if importlib.util.find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip", *confirmed]
    beside = shutil.which("uv", path=Path(sys.executable).parent)
    if uv := os.environ.get("UV") or beside or shutil.which("uv"):  # uv sets UV for what it runs
        return [uv, "pip", action, "--python", sys.executable]
    if pip := shutil.which("pip3") or shutil.which("pip"):
        return [pip, "--python", sys.executable, *confirmed]
    raise UsageError(f"Neither pip nor uv is to be found. Add pip with: {sys.executable} -m ensurepip")


def _run(action: str, *arguments: str) -> int:
    """Pass on what the installer says, but for pip's line on each package that is there already."""
    with subprocess.Popen(
        [*command(action), *arguments], stdout=subprocess.PIPE, text=True, errors="replace"
    ) as child:
        for line in child.stdout or ():
            if not _NOTHING_TO_DO.search(line):
                print(line, end="", file=sys.stderr)
    return child.returncode
