"""Handing images to another program as files, and reading the table that it answers with."""

import contextlib
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
import PIL.Image

from snellen import Array, ContractError, UsageError
from snellen.data import Table, read_table

if sys.platform == "win32":  # where a backslash is part of a path
    import mslex

    _split = functools.partial(mslex.split, like_cmd=False)
else:
    from shlex import split as _split

_OUTPUT = "{output}"
_LOG_TAIL = 600  # bytes of its standard error, in a failure's message


class Program:
    """A command line, run without a shell.

    Args:
        inputs: The placeholders for the images' paths. If ``run`` has none, the paths go at its end.
    """

    def __init__(
        self, run: str | Sequence[str], inputs: Sequence[str], format: str, depth: int, persistent: bool
    ) -> None:
        words = _split(run) if isinstance(run, str) else [str(word) for word in run]
        if format not in ("png", "pnm") or depth not in (8, 16):
            raise UsageError("format must be png or pnm, and depth 8 or 16.")
        # Not through Path, which drops the ./ that tells a program here from one on PATH.
        if not words or not (executable := shutil.which(os.path.expanduser(words[0]))):  # noqa: PTH111
            if words and os.path.isfile(file := os.path.expanduser(words[0])):  # noqa: PTH111, PTH113
                raise UsageError(
                    f"A bare name is looked for on PATH. For the program in this folder, write ./{words[0]}"
                    if os.access(file, os.X_OK)
                    else f"{words[0]!r} is not executable. Run chmod +x on it, or name its interpreter first."
                )
            raise UsageError(
                f"There is no program {words[0] if words else ''!r} that may be run. No shell is used: "
                "write ./name for one in this folder, and name a script's interpreter."
            )
        used = {name for name in ("{image}", "{a}", "{b}", _OUTPUT) if any(name in word for word in words)}
        if persistent and used:
            raise UsageError("A persistent program reads its paths from standard input, so it takes no {…}.")
        if used - {_OUTPUT} not in (set(), set(inputs)):
            raise UsageError("command takes {image}, and command-matcher takes both {a} and {b}.")
        self._words = [executable, *words[1:], *([] if persistent or used - {_OUTPUT} else inputs)]
        self._inputs, self._format, self._depth = inputs, format, depth
        self._persistent, self._writes_file = persistent, _OUTPUT in used
        self._server: subprocess.Popen[bytes] | None = None

    def ask(self, *images: Array) -> Table | None:
        """Its table for these images, or None if it has no rows."""
        scratch = os.environ.get("SNELLEN_SCRATCH")  # in a worker, so that a hang leaves no image behind
        with tempfile.TemporaryDirectory(prefix="snellen-command-", dir=scratch) as folder:
            paths = {
                name: self._write(image, Path(folder, name.strip("{}")))
                for name, image in zip(self._inputs, images, strict=True)
            }
            output = Path(folder, "output.csv")
            (self._serve if self._persistent else self._run)(paths, output)
            lines = list(islice(filter(bytes.strip, output.read_bytes().splitlines()), 2))
            if not lines or (len(lines) == 1 and _is_header(lines[0])):
                return None
            try:
                return read_table(output)
            except UsageError as error:
                raise unreadable(error, output) from None

    def _write(self, image: Array, stem: Path) -> Path:
        pixels = image if self._depth == 8 else np.rint(np.clip(image, 0, 1) * 65535).astype(np.uint16)
        path = stem.with_suffix(".png" if self._format == "png" else ".ppm" if image.ndim == 3 else ".pgm")
        PIL.Image.fromarray(pixels).save(path, compress_level=0)
        return path

    def _run(self, paths: Mapping[str, Path], output: Path) -> None:
        words = self._words
        for name, path in {**paths, _OUTPUT: output}.items():
            words = [word.replace(name, str(path)) for word in words]
        log = output.with_name("log")
        with (
            log.open("wb") as errors,
            (output.with_name("unused") if self._writes_file else output).open("wb") as out,
        ):
            status = subprocess.run(
                words, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, check=False
            ).returncode
        if status:
            raise self._failure(status, log.read_bytes())
        if not output.exists():
            raise ContractError(f"{self._words[0]} did not write the file {_OUTPUT}.")

    def _serve(self, paths: Mapping[str, Path], output: Path) -> None:
        if self._server is None:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the program)
            pipe = subprocess.PIPE
            self._server = subprocess.Popen(self._words, stdin=pipe, stdout=pipe, stderr=self._log)
            self._stop = weakref.finalize(self, _stop, self._server, self._log)
        server, lines = self._server, []
        assert server.stdin and server.stdout
        with contextlib.suppress(OSError):  # it has died, which the reading finds out
            server.stdin.write(b"\t".join(map(os.fsencode, paths.values())) + b"\n")
            server.stdin.flush()
        while (line := server.stdout.readline()).strip():
            lines.append(line)
        if not line:
            status, self._server = server.wait(), None
            self._log.seek(0)
            failure = self._failure(status, self._log.read(), " before the empty line that ends a table")
            self._stop()
            raise failure
        output.write_bytes(b"".join(lines))

    def _failure(self, status: int, log: bytes, when: str = "") -> RuntimeError:
        how = f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
        return RuntimeError(
            f"{self._words[0]} {how}{when}. {log[-_LOG_TAIL:].decode(errors='replace').strip()}"
        )


def unreadable(error: UsageError, table: Path) -> ContractError:
    """A bad table is the algorithm's failure, and not the user's."""
    return ContractError(str(error).replace(str(table), "The program's output"))


def _is_header(line: bytes) -> bool:
    """Whether a lone line names the position's columns, and so is an empty table and not a stray message."""
    return any(cell.lower() in (b"x", b"x_a", b"xa") for cell in re.findall(rb"\w+", line))


def _stop(server: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    with contextlib.suppress(OSError), log, server:
        server.kill()
