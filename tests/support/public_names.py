"""Every public name of Snellen, and the parameters that a docstring leaves out."""

import inspect
import re

import snellen
from snellen import data, stats, study, testing
from snellen.data.imaging import silhouettes

MODULES = snellen, testing, study, data, data.problems, silhouettes, stats


def public():
    """Each public name in full, with its value."""
    return {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}


def is_function(value):
    return inspect.isfunction(inspect.unwrap(value))


def unmentioned(function):
    """The parameters that its docstring neither lists nor quotes. A word in a sentence may be there by chance."""
    text = inspect.getdoc(function) or ""
    places = re.findall(r"``(.+?)``", text, re.DOTALL) + re.findall(r"^    ([\w, ]+):", text, re.MULTILINE)
    named = set(re.findall(r"\w+", " ".join(places)))
    return [name for name in inspect.signature(function).parameters if name not in named]
