"""``snellen new``."""

from pathlib import Path

import click

from snellen.contracts.system import command_lines
from snellen.report.text import printable


@click.command("new", short_help="Start a plugin, with a working algorithm and its tests.")
@click.argument("folder", metavar="NAME", type=click.Path(path_type=Path))
@click.option("--kind", metavar="KIND", help="Any installed kind.  [default: detector]")
def command(folder: Path, kind: str | None) -> None:
    """Start a plugin in the folder NAME, with a working algorithm and its tests."""
    from snellen.workflows.plugins.scaffolding import scaffold

    algorithm, kind = scaffold(folder, kind)
    path = command_lines.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    click.echo(printable(f"The {kind} is in {algorithm}. Put yours in its place, and then:\n"))
    click.echo(
        printable(f"  snellen install -e {path}\n  snellen check {folder.absolute().name}\n  pytest {path}")
    )
    click.echo("\nIts README.md says how to share it.")
