"""``snellen compare``."""

from pathlib import Path
from typing import Any

import click

from snellen.cli.options import run_options, show


@click.command("compare", short_help="Say which is better, or whether a change made anything worse.")
@click.argument("contenders", metavar="ALGORITHM-or-DIR...", nargs=-1, required=True)
@click.option(
    "--baseline", type=click.Path(path_type=Path), metavar="DIR", help="Exit 1 if worse than this run."
)
@click.option(
    "--label", "labels", multiple=True, metavar="NAME", help="What to call each algorithm, in order."
)
@click.option(
    "--metric", "metrics", multiple=True, metavar="TEXT", help="Judge these, not the headline figures."
)
@click.option("--fail-inconclusive", is_flag=True, help="Fail the gate when it cannot tell.")
@click.option("--gate-timings", is_flag=True, help="Let timings fail the gate too.")
@run_options
def command(contenders: tuple[str, ...], out: Path | None, **settings: Any) -> None:
    """Compare algorithms on the same stimuli, or gate one against a baseline.

    A DIR is a finished run, which is not run again: the others are shown its stimuli. A table of
    predictions may stand in its place.
    """
    from snellen.workflows.compare.comparison import compare
    from snellen.workflows.run.folders import output_folder

    with output_folder(out, ("compare", *contenders), resume=settings["resume"]) as folder:
        show(compare(*contenders, out=folder, **settings))
