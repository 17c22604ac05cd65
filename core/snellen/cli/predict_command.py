"""``snellen predict``."""

import json
from pathlib import Path

import click

from snellen.report.text import printable


@click.command("predict", short_help="Predict an algorithm's errors on new images.")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option("--noise", type=click.FloatRange(0), metavar="N", help="In grey levels.  [default: estimated]")
@click.option("--algorithm", metavar="ALGORITHM", help="Needed if the run has several, or one from a file.")
@click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
@click.option("--csv", "as_csv", is_flag=True, help="Print a row for each point.")
def command(
    folder: Path,
    images: tuple[str, ...],
    noise: float | None,
    algorithm: str | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Predict an algorithm's errors on new images, with the model that the run in DIR learnt.

    A matcher's model takes the images in pairs.
    """
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, but not both.")
    from snellen.report import spreadsheet
    from snellen.workflows.prediction import predict

    try:
        predictions = predict(folder, *images, algorithm=algorithm, noise=noise)
    except RuntimeError as error:
        raise click.ClickException(printable(error)) from None
    if as_json:
        click.echo(json.dumps(predictions))
    elif as_csv:
        click.echo(spreadsheet.points(predictions), nl=False)
    else:
        for prediction in predictions:
            click.secho(printable(" and ".join(prediction["images"])), bold=True)
            click.echo(printable("".join(f"  {sentence}\n" for sentence in prediction.get("sentences", []))))
        click.echo("--csv or --json gives the prediction for every point.")
