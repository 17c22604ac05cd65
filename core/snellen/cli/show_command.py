"""``snellen show``."""

import textwrap

import click

from snellen.cli.options import option_of
from snellen.contracts.spec import format_value
from snellen.report.text import printable

_LONGEST_TRAIT = 300  # characters, as a network may name a thousand classes


@click.command("show")
@click.argument("algorithm")
@option_of("kind")
def command(algorithm: str, kind: str | None) -> None:
    """Show an algorithm's parameters, traits and studies."""
    from snellen.engine.workers.worker_process import TaskFailed
    from snellen.workflows.plugins.inspection import describe
    from snellen.workflows.run.privacy import Privacy

    try:
        description, studies = describe(algorithm, kind)
    except TaskFailed as failure:
        raise click.ClickException(printable(f"{algorithm}: {failure}\n{failure.fault.traceback}")) from None
    record, types = (
        Privacy([algorithm, description.record.parameters]).publish(description.record),
        description.annotations,
    )
    parts = {
        f"{record.name} ({record.kind})": (description.documentation or record.summary).splitlines(),
        "Parameters": [
            f"{name}={format_value(value)}" + (f"  ({types[name]})" if types.get(name) else "")
            for name, value in record.parameters.items()
        ],
        "Traits": [
            textwrap.shorten(f"{name}={format_value(value)}", _LONGEST_TRAIT, placeholder=" …")
            for name, value in record.traits.items()
            if value and name in description.own_traits
        ],
        "Studies": [
            f"{study.name}: {study.summary}"
            + "".join(f"\n      --set {name}={format_value(value)}" for name, value in study.options.items())
            for study in studies
        ],
        "Source": list(filter(None, [record.target, record.citation, record.licence])),
    }
    for title, lines in parts.items():
        click.secho(printable(title), bold=True)
        click.echo(printable("".join(f"  {line}".rstrip() + "\n" for line in lines or ["none"])))
