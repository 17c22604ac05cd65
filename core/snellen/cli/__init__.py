"""The command line: a file for each command, which parses, calls a workflow and prints.

Exit status: 0 done; 1 an algorithm failed; 2 bad usage or input; 130 interrupted.
"""

import importlib
import io
import pkgutil
import signal
import sys
from typing import Any

import click

from snellen.contracts.errors import UsageError, unknown
from snellen.report.text import printable

# Each is imported only when it is used, so that none slows another.
_COMMANDS = [
    m.name.removesuffix("_command") for m in pkgutil.iter_modules(__path__) if m.name.endswith("_command")
]
_SPELLINGS = {"characterize": "characterise"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        name = _SPELLINGS.get(cmd_name, cmd_name)
        if name not in _COMMANDS:
            raise unknown("command", name, _COMMANDS)
        command: click.Command = importlib.import_module(f"snellen.cli.{name}_command").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UsageError, OSError) as error:
            click.echo(f"Error: {printable(error)}", err=True)
            if str(error).startswith("Unknown algorithm"):
                _mention_broken_plugins()
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


def _mention_broken_plugins() -> None:
    """The missing name may be theirs."""
    from snellen.registry.catalogue import catalogue

    for plugin in catalogue().broken:
        click.echo(printable(f"Note: {plugin.distribution} is broken: {plugin.problem}"), err=True)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="snellen")
def snellen() -> None:
    """An eye test for vision algorithms. Start with: snellen characterise harris"""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are stopped too
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    snellen(prog_name="snellen")
