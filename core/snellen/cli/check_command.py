"""``snellen check``."""

import json
import textwrap
from typing import TYPE_CHECKING, Any

import click

from snellen.cli.options import option_of
from snellen.report.text import printable

if TYPE_CHECKING:
    from snellen.workflows.plugins.checking import Checkup


@click.command("check", short_help="Test an algorithm's contract, and name its mistakes.")
@click.argument("algorithms", metavar="ALGORITHM...", nargs=-1, required=True)
@option_of("kind")
@option_of("seed")
@option_of("timeout")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
def command(algorithms: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Check that each ALGORITHM keeps its contract, and name its mistakes.

    Exits 1 if a contract is broken. An offset or pixel locking is a finding only.
    """
    from snellen.contracts.serialisation import plain
    from snellen.workflows.plugins.checking import check

    checkups = []
    for algorithm in algorithms:
        checkups += check(algorithm, **settings)
        if not as_json:
            _print(checkups[-1])
    if as_json:
        click.echo(
            json.dumps([plain(checkup) | {"passed": checkup.passed} for checkup in checkups], indent=2)
        )
    if not all(checkup.passed for checkup in checkups):
        raise SystemExit(1)


def _entry(label: str, colour: str | None, title: str, text: str = "") -> None:
    click.echo(f"  {click.style(f'{label:7}', fg=colour, bold=True)} {printable(title)}")
    if text:
        click.echo(textwrap.indent(printable(text.rstrip()), " " * 12))


def _print(checkup: "Checkup") -> None:
    click.secho(printable(checkup.algorithm + (f" ({checkup.kind})" if checkup.kind else "")), bold=True)
    passed = [check.claim for check in checkup.checks if check.verdict == "supported"]
    failed = [check for check in checkup.checks if check.verdict == "refuted"]
    unmade: dict[str, list[str]] = {checkup.skipped: ["every check"]} if checkup.skipped else {}
    for check in checkup.checks:
        if check.verdict == "inconclusive":
            unmade.setdefault(check.reason, []).append(check.claim)
    if passed:
        _entry("ok", "green", ", ".join(passed))
    for reason, names in unmade.items():
        _entry("skipped", None, f"{', '.join(names)}: {reason}")
    for check in failed:
        _entry("FAILED", "red", check.claim, check.reason)
    for failure in checkup.failures:
        _entry("FAILED", "red", f"{failure.kind}: {failure.message}", failure.traceback)
    for finding in checkup.findings:
        _entry("found", "yellow", finding.code, textwrap.fill(finding.message, 96, break_on_hyphens=False))
    if not checkup.passed:
        click.echo("  It breaks its contract.\n")
    elif any(finding.code == "found-nothing" for finding in checkup.findings):
        click.echo("  Its results could not be checked.\n")
    else:
        click.echo("  It keeps its contract.\n" if passed else "  It could not be checked.\n")
