"""``snellen install``."""

import time
from pathlib import Path

import click

from snellen.contracts import clock
from snellen.contracts.system import command_lines
from snellen.report.text import printable

_USUAL_SECONDS = 120


@click.command("install", short_help="Install plugins, check them and write quick datasheets.")
@click.argument("requirements", metavar="REQUIREMENT...", nargs=-1, required=True)
@click.option("-e", "--editable", is_flag=True, help="Install a folder so that edits take effect at once.")
@click.option(
    "--characterise/--no-characterise",
    " /--no-characterize",
    default=True,
    help="Whether to check the new algorithms and write their quick datasheets.  [default: yes]",
)
@click.option(
    "--budget",
    type=click.FloatRange(0, 86400),
    metavar="SECONDS",
    help=f"End within this time.  [default: {_USUAL_SECONDS} after the installation]",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The catalogue that gets them.  [default: snellen-results/catalogue]",
)
def command(
    requirements: tuple[str, ...], editable: bool, characterise: bool, budget: float | None, out: Path | None
) -> None:
    """Install plugins, check their algorithms and write quick datasheets.

    REQUIREMENT is a package's name, a folder, a wheel or a git URL. Exits 1 if what was installed is broken.
    """
    from snellen.registry.installer import caveat
    from snellen.workflows.plugins.installation import install
    from snellen.workflows.run.folders import CATALOGUE

    rows = install(requirements, editable)
    ready = [row["name"] for row in rows if row["status"] == "ready"]
    click.echo(
        printable(f"New algorithms: {', '.join(ready)}\n" if ready else "Installed. No algorithm is new.")
    )
    for row in rows:
        if row["problem"]:
            click.secho(printable(f"{row['name']} ({row['status']}): {row['problem']}"), fg="yellow")
    if note := caveat():
        click.echo(note)
    sound = not any(row["status"] == "broken" for row in rows)
    if characterise and ready:
        spent = time.monotonic() - clock.present().began
        sound &= _first_look(
            ready, out or CATALOGUE, _USUAL_SECONDS if budget is None else max(budget - spent, 0)
        )
    if not sound:
        click.echo("It is installed, with the faults above. `snellen uninstall` removes it.")
        raise SystemExit(1)


def _first_look(names: list[str], folder: Path, seconds: float) -> bool:
    from snellen.workflows.plugins.installation import visit, write_index

    visits = list(visit(names, folder, seconds))
    click.echo()
    for seen in visits:
        if seen.datasheet:
            click.echo(printable(f"Datasheet of {seen.name}: {seen.datasheet}"))
    if written := [seen.name for seen in visits if seen.datasheet]:
        write_index(written, folder)
    if unchecked := [seen.name for seen in visits if seen.unchecked]:
        click.echo(
            printable(
                f"There was no time to end the checks: {command_lines.join(['snellen', 'check', *unchecked])}"
            )
        )
    if late := [seen.name for seen in visits if seen.late]:
        again = command_lines.join(
            ["snellen", "characterise", "--new", *late, "--effort", "quick", "--out", str(folder)]
        )
        click.echo(printable(f"The budget ran out. For the other datasheets: {again}"))
    return all(seen.passed for seen in visits)
