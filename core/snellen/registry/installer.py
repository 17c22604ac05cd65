"""Running pip or uv on this environment, whichever way it was made."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import parse_wheel_filename

from snellen.contracts.errors import UsageError
from snellen.contracts.masking import masked
from snellen.registry import vetting

_ARCHIVES = (".whl", ".tar.gz", ".zip")
_WHEELS_ONLY = ("--only-binary", ":all:")  # building from source would run a package's code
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
    """Install them beside this very version of Snellen. What comes from an index must prove to be a plugin."""
    named = {text: _on_an_index(text) for text in map(requirement, requirements)}
    wanted = [need for need in named.values() if need]
    if editable and wanted:
        raise UsageError(f"-e takes a folder, and there is none called {wanted[0]}.")
    wheels = [text for text, need in named.items() if not need and text.endswith(".whl") and not editable]
    sources = [text for text, need in named.items() if not need and text not in wheels]
    with tempfile.TemporaryDirectory(prefix="snellen-") as temporary:
        vetted = [_vetted(need, Path(temporary, str(number))) for number, need in enumerate(wanted)]
        (limits := Path(temporary, "constraints.txt")).write_text(vetting.constraints(), encoding="utf-8")
        install = ("install", "--constraint", str(limits))
        steps: list[tuple[str, ...]] = []
        if vetted or wheels:
            steps += [(*install, *(_WHEELS_ONLY if vetted else ()), *vetted, *wheels)]
        if rebuilt := list(filter(_is_rebuilt_wheel, wheels)):
            steps += [("install", "--force-reinstall", "--no-deps", *rebuilt)]
        if sources:
            steps += [(*install, *(word for text in sources for word in ["--editable"] * editable + [text]))]
        if any(_run(*step) for step in steps):
            raise UsageError(
                "The installer failed, for the reason above. It was told to keep "
                f"snellen=={metadata.version('snellen')}, so a plugin that needs another version is refused."
                + " So is one from an index that needs a package for which there is no wheel." * bool(vetted)
                + " So is one that would overwrite your OpenCV: install it with pip's --no-deps."
                * bool(vetting.rival_opencvs())
            )


def _on_an_index(text: str) -> Requirement | None:
    """The requirement, if an installer would look for it on an index; None for a path or a URL."""
    try:
        need = Requirement(text)
    except InvalidRequirement:
        if "://" in text or os.sep in text.partition(";")[0]:
            return None
        raise UsageError(f"{text!r} is not a package's name, a path or a URL.") from None
    vetting.refuse_own_name(need)
    return None if need.url else need


def _vetted(need: Requirement, folder: Path) -> str:
    """Fetch the wheel for ``need`` into ``folder`` and inspect it. Returns what installs that wheel."""
    extras = f"[{','.join(sorted(need.extras))}]" if need.extras else ""
    for present in metadata.distributions(name=need.name):
        if need.specifier.contains(present.version, prereleases=True):  # an installer would leave it as it is
            vetting.vet(present)
            return f"{present.name}{extras}=={present.version}"
    # uv cannot download a wheel, but it unpacks one without running it, and then keeps it in its cache.
    # It would call that "installed", just before a refusal says that nothing was.
    uses_uv = "--python" in command("install")[3:4]
    fetch = ("install", "--quiet", "--target") if uses_uv else ("download", "--dest")
    failed = _run(*fetch, str(folder), "--no-deps", *_WHEELS_ONLY, str(need))
    wheel = next(folder.glob("*.whl"), None) if fetch[0] == "download" else None
    root = zipfile.Path(wheel) if wheel and not failed else folder
    found = (
        [] if failed or not folder.exists() else [p for p in root.iterdir() if p.name.endswith(".dist-info")]
    )
    if len(found) != 1:
        raise UsageError(
            f"No wheel of {need} could be fetched, and nothing was installed. Only a wheel can be seen to be a "
            "plugin before its code runs. If you trust the source, name its folder, archive or git URL."
        )
    vetting.vet(distribution := metadata.PathDistribution(found[0]))  # type: ignore[arg-type,unused-ignore]
    return f"{wheel}{extras}" if wheel else f"{distribution.name}{extras}==={distribution.version}"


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
                print(masked(line), end="", file=sys.stderr)
    return child.returncode
