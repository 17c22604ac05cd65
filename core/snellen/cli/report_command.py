"""``snellen report``."""

from pathlib import Path

import click


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--export",
    multiple=True,
    type=click.Choice(["svg", "pdf", "latex", "markdown", "paper"]),
    help="Also write the charts or the tables, in DIR/export. May be repeated.",
)
@click.option(
    "--data",
    type=click.Path(exists=True, path_type=Path),
    help="An unfinished run's data, if it does not say where.",
)
def command(folder: Path, export: tuple[str, ...], data: Path | None) -> None:
    """Rebuild the report and the CSV from DIR/results.json, or write those of what an unfinished run has done."""
    from snellen.contracts.wording import counted
    from snellen.report import exports, files, terminal, text
    from snellen.report.ownership import locked
    from snellen.workflows.run.folders import writing_to
    from snellen.workflows.run.workspace import is_unfinished

    if is_unfinished(folder):
        from snellen.workflows.run.unfinished import report_unfinished

        report_unfinished(folder, data)
        click.echo(
            "The latest run here is unfinished. To end it, repeat its command with --resume.", err=True
        )
    elif data:
        raise click.UsageError("Only an unfinished run needs --data.")
    results, home = files.read_results(folder), files.results_file(folder).parent
    files.refuse_anothers_folder(files.results_file(folder))
    with writing_to(home), locked(home):
        written = files.write_reports(results, home)
    terminal.print_summary(results, text.console())
    if export:
        with writing_to(home / files.EXPORTS):
            written |= (exported := exports.export(results, home / files.EXPORTS, export))
        click.echo(text.printable(f"\nExported {counted(len(exported), 'file')} to {home / files.EXPORTS}"))
    for name, path in written.items():
        if path.name != name:
            kept = f"{path.with_name(name)} is yours, or has been changed, so it stays. The new one is {path.name}."
            click.echo(text.printable(kept))
    click.echo(text.printable(f"\nReport: {written[files.PAGE]}"))
