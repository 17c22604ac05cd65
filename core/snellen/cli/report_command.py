"""``snellen report``."""

from pathlib import Path

import click


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def command(folder: Path) -> None:
    """Rebuild the report and the CSV from DIR/results.json."""
    from snellen.report import files, terminal, text

    results, home = files.read_results(folder), files.results_file(folder).parent
    files.write_reports(results, home)
    terminal.print_summary(results, text.console())
    click.echo(text.printable(f"\nReport: {home / files.PAGE}"))
