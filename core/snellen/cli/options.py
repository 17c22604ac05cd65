"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from snellen.contracts.kinds import KINDS
from snellen.contracts.settings import EFFORTS
from snellen.contracts.spec import parse_assignments

F = TypeVar("F", bound=Callable[..., Any])

_POSITIVE = click.FloatRange(0, min_open=True)


def _numbers(convert: Callable[[str], float]) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    def parse(context: click.Context, parameter: click.Parameter, text: str | None) -> list[float] | None:
        try:
            return None if text is None else [convert(part) for part in text.split(",")]
        except ValueError:
            raise click.BadParameter(f"expected {parameter.metavar}, not {text!r}") from None

    return parse


kind_option = click.option(
    "--kind", type=click.Choice(KINDS), metavar="KIND", help="What a plain function is."
)

_RUN_OPTIONS = (
    kind_option,
    click.option(
        "--data", type=click.Path(path_type=Path), help="An image, a folder of images, or a data set."
    ),
    click.option("--study", multiple=True, metavar="NAME", help="Run only this study. May be repeated."),
    click.option("--effort", type=click.Choice(EFFORTS), default="standard", show_default=True),
    click.option(
        "--noise", metavar="N,...", callback=_numbers(float), help="Noise levels, in the data's counts."
    ),
    click.option("--seed", type=int, default=0, show_default=True, help="Decides every stimulus."),
    click.option(
        "--bit-depth", type=int, help="The data's true depth.  [default: inferred for the whole set]"
    ),
    click.option(
        "--roi", metavar="X,Y,WIDTH,HEIGHT", callback=_numbers(int), help="Use only this part of each image."
    ),
    click.option(
        "--group-by",
        metavar="folder|REGEX",
        help="Images in one folder, or whose paths give the same match, show one scene.",
    ),
    click.option(
        "--set",
        "options",
        multiple=True,
        metavar="NAME=VALUE",
        callback=lambda context, parameter, values: parse_assignments(list(values)),
        help="A study's own option; `snellen show` lists them.",
    ),
    click.option(
        "--jobs", type=click.IntRange(1, 1024), metavar="N", help="Workers.  [default: one for each core]"
    ),
    click.option(
        "--timeout", type=_POSITIVE, default=60.0, metavar="SECONDS", help="For one call.  [default: 60]"
    ),
    click.option(
        "--memory", type=_POSITIVE, metavar="GB", help="For one worker.  [default: its share of 80%]"
    ),
    click.option(
        "--out", type=click.Path(path_type=Path), metavar="DIR", help="[default: snellen-results/NAME]"
    ),
    click.option("--overwrite", is_flag=True, help="Replace a finished run in --out."),
)


def run_options(function: F) -> F:
    """The options of a command that runs studies, named as in :func:`snellen.characterise`."""
    for option in reversed(_RUN_OPTIONS):
        function = option(function)
    return function
