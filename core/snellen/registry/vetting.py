"""Learning from a package's metadata, without running any of its code, whether it is a plugin to install."""

import importlib.util
from importlib import metadata

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from snellen.contracts.errors import UsageError

OWN_NAME = "snellen"
_OPENCV = [f"opencv{parts}-python{screen}" for parts in ("", "-contrib") for screen in ("", "-headless")]


def is_plugin(distribution: metadata.Distribution) -> bool:
    try:
        return bool(distribution.entry_points.select(group="snellen"))
    except (TypeError, ValueError):  # a malformed entry_points.txt
        return False


def refuse_own_name(requirement: Requirement) -> None:
    if canonicalize_name(requirement.name) == OWN_NAME:
        raise UsageError(
            "Snellen is on no package index, so that name there is a stranger's. For an extra, install the "
            "packages that `snellen list` names."
        )


def vet(distribution: metadata.Distribution) -> None:
    """Refuse a package from an index unless it is a plugin whose needs can be met without building anything."""
    name = f"{distribution.name} {distribution.version}"
    if not is_plugin(distribution):
        raise UsageError(
            f"{name} is not a Snellen plugin: it has no entry point in the group snellen. Nothing was "
            "installed. If it is a library that you trust, install it with pip."
        )
    for text in distribution.requires or ():
        try:
            need = Requirement(text)
        except InvalidRequirement:
            raise UsageError(
                f"{name} has a malformed requirement, {text!r}. Nothing was installed."
            ) from None
        if need.url:  # pip builds what a URL names, even when it is told to take only wheels
            raise UsageError(
                f"{name} needs {need.name} from a URL, not from an index. Nothing was installed."
            )
        if canonicalize_name(need.name) == OWN_NAME and (not need.marker or need.marker.evaluate()):
            own = metadata.version(OWN_NAME)
            if not need.specifier.contains(own, prereleases=True):
                raise UsageError(
                    f"{name} needs {need}, but the installer is told to keep snellen=={own}. Nothing was installed."
                )


def rival_opencvs() -> list[str]:
    """The wheels that would overwrite the user's ``cv2``, if there is one."""
    present = importlib.util.find_spec("cv2")
    return [name for name in _OPENCV if present and not any(metadata.distributions(name=name))]


def constraints() -> str:
    """What no installation may change: Snellen's version, the range of each library that it needs, and OpenCV."""
    needs = (Requirement(text) for text in metadata.requires(OWN_NAME) or ())
    lines = [f"{need.name}{need.specifier}" for need in needs if need.specifier and not need.marker]
    lines += [f"{name}<0" for name in rival_opencvs()]
    return "\n".join([f"{OWN_NAME}=={metadata.version(OWN_NAME)}", *lines, ""])
