"""The command line: a file for each command, which parses, calls a workflow and prints.

Exit status: 0 done; 1 an algorithm failed; 2 bad usage or input; 130 interrupted; 141 the reader
of the output has gone, as a shell has it.
"""

import importlib
import io
import os
import pkgutil
import signal
import sys
from typing import Any, NoReturn

import click

from snellen.contracts import clock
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

    @clock.command()
    def invoke(self, ctx: click.Context) -> Any:
        words = list(ctx.args)
        try:
            return super().invoke(ctx)
        except click.NoSuchOption as error:
            if error.ctx and "ALGORITHM" in error.ctx.get_usage():
                hint = "An algorithm's parameter follows its name, as in harris,sigma=2."
                raise click.UsageError(f"{error.format_message()}\n{hint}", error.ctx) from None
            raise
        except click.ClickException as error:
            error.message = _masked(error.message, words)  # type: ignore[misc,unused-ignore]
            raise
        except BrokenPipeError:
            _leave_closed_pipe(ctx)
        except SystemExit as error:
            if isinstance(
                error.__context__, BrokenPipeError
            ):  # rich exits with 1, which means a failure here
                _leave_closed_pipe(ctx)
            raise
        except (UsageError, OSError) as error:
            cause = (
                f"{error.filename}: {error.strerror}."
                if isinstance(error, OSError) and error.filename
                else error
            )
            click.echo(f"Error: {printable(_masked(str(cause), words))}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt as error:
            click.echo(printable(" ".join(["Interrupted.", *getattr(error, "__notes__", [])])), err=True)
            ctx.exit(130)


def _masked(message: str, words: list[str]) -> str:
    from snellen.contracts.masking import Mask

    return Mask(words)(message)


def _leave_closed_pipe(ctx: click.Context) -> NoReturn:
    for stream in (1, 2):  # or Python would fail again as it flushes them
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    ctx.exit(141)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(package_name="snellen")
def snellen() -> None:
    """An eye test for vision algorithms. Start with: snellen characterise harris"""


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the workers are stopped too
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
    # Windows writes to a pipe or a file in a code page that has no σ.
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    snellen(prog_name="snellen")
