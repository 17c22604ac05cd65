"""``snellen camera``."""

import os
from pathlib import Path

import click

from snellen.cli.options import option_of
from snellen.contracts.errors import UsageError
from snellen.contracts.system import command_lines
from snellen.report.text import printable


@click.command("camera", short_help="Measure a camera's profile from frames of still scenes.")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="camera.toml",
    metavar="FILE.toml",
    show_default=True,
    help="Where to write the profile. No file is replaced.",
)
@option_of("group_by")
@option_of("bit_depth")
@option_of("roi")
def command(
    folder: Path, out: Path, group_by: str | None, bit_depth: int | None, roi: tuple[int, ...] | None
) -> None:
    """Measure what the bursts in FOLDER tell of a camera, and write that as a profile for --camera.

    A burst is a folder of frames, a video or a multi-page TIFF, of a still scene. One named "dark", with the lens
    capped, gives the black level and the read noise. One named "flat", of an even surface, then gives the PRNU.
    """
    from snellen.workflows.profiles.measuring import measure_camera, write_profile

    if os.path.lexists(out):
        raise UsageError(f"{out} exists, and will not be replaced. Move it, or choose another --out.")
    write_profile(measured := measure_camera(folder, group_by or "folder", bit_depth, roi), out)
    click.echo(
        printable(
            f"{measured.as_toml()}\nWritten to {out}. Use it with --camera {command_lines.quote(str(out))}"
        )
    )
