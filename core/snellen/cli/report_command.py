"""``snellen report``."""

from pathlib import Path

import click


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--export",
    multiple=True,
    type=click.Choice(["svg", "pdf", "latex", "markdown"]),
    help="Also write the charts or the tables, in DIR/export. May be repeated.",
)
def command(folder: Path, export: tuple[str, ...]) -> None:
    """Rebuild the report and the CSV from DIR/results.json."""
    from snellen.report import exports, files, terminal, text

    results, home = files.read_results(folder), files.results_file(folder).parent
    files.write_reports(results, home)
    terminal.print_summary(results, text.console())
    if export:
        written = exports.export(results, home / "export", export)
        click.echo(text.printable(f"\nExported {len(written)} files to {home / 'export'}"))
    click.echo(text.printable(f"\nReport: {home / files.PAGE}"))
