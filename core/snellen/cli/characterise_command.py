"""``snellen characterise``."""

import itertools
import re
from pathlib import Path
from typing import Any

import click

from snellen.cli.options import run_options
from snellen.report import text


def default_folder(algorithms: tuple[str, ...]) -> Path:
    """A folder named after the algorithms that does not exist yet."""
    names = (re.sub(r"^[^,]*\.py:", "", algorithm) for algorithm in algorithms)
    name = re.sub(r"[^\w.=-]+", "_", "_".join(names))[:60].strip("._") or "run"
    candidates = (Path("snellen-results", name + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    return next(folder for folder in candidates if not folder.exists())


@click.command("characterise")
@click.argument("algorithms", metavar="ALGORITHM...", nargs=-1, required=True)
@run_options
@click.option("--replay", metavar="JOB", help="Run one job again and print its failures. Nothing is written.")
def command(algorithms: tuple[str, ...], out: Path | None, replay: str | None, **settings: Any) -> None:
    """Write the datasheet of each ALGORITHM.

    ALGORITHM is a registered name, file.py:Name or module:Name. Parameters follow after commas, as in
    harris,sigma=2.
    """
    from snellen.report import files, terminal
    from snellen.workflows.characterisation import characterise

    folder = out or default_folder(algorithms)
    datasheet = characterise(*algorithms, out=folder, replay=replay, **settings)
    if replay:
        terminal.print_failures(datasheet.failures, text.console(), tracebacks=len(datasheet.failures))
        if not datasheet.failures:
            click.echo("The job ran without a failure.")
    else:
        terminal.print_summary(datasheet, text.console())
        click.echo(text.printable(f"\nReport: {folder / files.PAGE}"))
    if not datasheet.passed:
        raise SystemExit(1)
