"""``snellen list``."""

import json

import click

from snellen.contracts.kinds import KINDS
from snellen.report.text import printable


@click.command("list")
@click.option("--kind", type=click.Choice(KINDS), help="Only algorithms of this kind.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def command(kind: str | None, as_json: bool) -> None:
    """List the installed algorithms, and any broken plugin."""
    from snellen.workflows.inspection import installed

    rows = installed(kind)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
        return
    width = max((len(row["name"]) for row in rows), default=0)
    for row in rows:
        status = click.style(printable(f" [{row['problem']}]"), fg="yellow") if row["problem"] else ""
        line = f"{row['name']:{width}}  {row['kind'] or 'broken':14}  {' '.join(row['summary'].split())}"
        click.echo(printable(line) + status)
    if not rows:
        click.echo(f"No {kind or 'algorithm'} is installed.")
