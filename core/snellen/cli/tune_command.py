"""``snellen tune``."""

from pathlib import Path
from typing import Any

import click

from snellen.cli.options import run_options, show
from snellen.contracts.settings import DEFAULT_TRIALS


@click.command("tune", short_help="Search for an algorithm's best parameters.")
@click.argument("algorithm")
@click.argument("more", nargs=-1, metavar="")
@click.option("--vary", multiple=True, required=True, metavar="NAME=LOW:HIGH...", help="Or NAME='A|B|C'.")
@click.option(
    "--for",
    "objective",
    required=True,
    metavar="METRIC",
    help="As in 'repeatability at noise 5'. A run's summary ends with the names.",
)
@click.option(
    "--trials",
    type=click.IntRange(2),
    default=DEFAULT_TRIALS,
    show_default=True,
    help="How many settings to try.",
)
@run_options
def command(
    algorithm: str,
    more: tuple[str, ...],
    vary: tuple[str, ...],
    out: Path | None,
    resume: bool,
    **settings: Any,
) -> None:
    """Search for the best parameters, under any constraints given with --require."""
    from snellen.workflows.run.folders import output_folder
    from snellen.workflows.tune.tuning import tune

    ranges = {
        name.strip().replace("-", "_"): ends
        for name, _, ends in (text.partition("=") for text in vary + more)
    }
    with output_folder(out, ("tune", algorithm), resume=resume) as folder:
        show(tune(algorithm, vary=ranges, out=folder, resume=resume, **settings))
