"""Options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args, get_origin

import click

from snellen.contracts.camera import Camera
from snellen.contracts.spec import parse_assignments
from snellen.workflows.choices import SETTINGS

if TYPE_CHECKING:
    from snellen.workflows.datasheet import Datasheet

F = TypeVar("F", bound=Callable[..., Any])


def _listed(item: type, parameter: click.Parameter, text: str) -> list[Any]:
    try:
        return [item(part.strip()) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"expected {parameter.metavar}, not {text!r}") from None


def _parsed(form: Any, context: click.Context, parameter: click.Parameter, given: Any) -> Any:
    """A list or a dictionary, from the text of its option or, if that may be repeated, from the texts."""
    if form == dict[str, Any]:
        return parse_assignments(list(given))
    if form == dict[str, int]:
        try:
            return {name.strip(): int(count) for name, _, count in (text.partition("=") for text in given)}
        except ValueError:
            raise click.BadParameter(f"expected {parameter.metavar}, not {' '.join(given)!r}") from None
    if get_origin(form) is dict:
        pairs = (text.partition("=") for text in given)
        return {name.strip(): _listed(float, parameter, levels.strip("[] ")) for name, _, levels in pairs}
    if not parameter.multiple:
        return None if given is None else _listed(get_args(form)[0], parameter, given)
    with_commas = str(parameter.metavar).endswith(",...")
    return [name for text in given for name in _listed(str, parameter, text)] if with_commas else given


def option_of(keyword: str) -> Callable[[F], F]:
    """A setting's option. Left out, it gives None or nothing, so that an experiment file's value stands."""
    entry = SETTINGS[keyword]
    flags, spelling, form = f"--{entry.option}", entry.spelling, entry.type
    how: dict[str, Any] = {"metavar": spelling.metavar, "help": spelling.help}
    if form is bool:
        flags, how["default"] = f"{flags}/--no-{entry.option}", None
    elif get_origin(form):
        how["callback"] = functools.partial(_parsed, form)
        how["multiple"] = get_args(form)[0] is str
        how["help"] += " May be repeated." * how["multiple"]
    elif form is Camera:
        how["type"] = str
    elif form is Path:
        how["type"] = click.Path(path_type=Path)
    else:
        how["type"] = click.Choice(spelling.choices) if spelling.choices else form
    how["help"] += f"  [default: {entry.usual}]" * bool(entry.usual)
    return click.option(flags, keyword, **how)


_OUTPUT_OPTIONS = (
    click.option(
        "--out",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Where to write.  [default: snellen-results/NAME]",
    ),
    click.option("--resume", is_flag=True, help="Continue the unfinished run in --out."),
    click.option("--overwrite", is_flag=True, help="Replace a finished run in --out."),
)


def run_options(function: F) -> F:
    """The options of a command that runs studies, named as in :func:`snellen.characterise`."""
    for option in reversed([*map(option_of, SETTINGS), *_OUTPUT_OPTIONS]):
        function = option(function)
    return function


def show(datasheet: "Datasheet") -> None:
    """Print a finished run's summary, and exit with its status."""
    from snellen.report import files, terminal, text
    from snellen.report.ownership import OwnedFiles

    terminal.print_summary(datasheet, text.console())
    page = OwnedFiles(datasheet.folder or Path()).place(files.PAGE)
    click.echo(text.printable(f"\nReport: {page}"))
    raise SystemExit(0 if datasheet.passed else 1)
