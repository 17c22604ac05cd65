"""The command that makes a comparison again."""

import os
from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from snellen.contracts.results import Provenance, Results
from snellen.contracts.system import command_lines
from snellen.workflows.run.privacy import COMMENT, Privacy


@frozen
class Repeat:
    """A comparison as it was asked for.

    Attributes:
        stored: For each contender its finished run, or None if it is run now.
        places: Where those runs are kept, if anywhere, and then the baseline.
        options: Those that only ``compare`` takes.
    """

    stored: Sequence[Results | None]
    baseline: Results | None
    places: Sequence[Path | None]
    options: Sequence[str]

    def command(self, new: Results) -> str:
        """One line that compares, with how each finished run was made in comments. ``new`` was run just now."""
        runs = [run for run in (*self.stored, self.baseline) if run]
        private = any(run.provenance.names_withheld for run in (new, *runs))  # a folder may bear a name too
        places = [
            f"RUN-{number}/" if private or place is None else _as_path(place)
            for number, place in enumerate(self.places, 1)
        ]
        line, _, steps = new.provenance.command.partition(COMMENT)
        fresh, kept = iter(command_lines.split(line)[2:]), iter(places)
        words = [next(kept if run else fresh) for run in self.stored]
        words += [*(["--baseline", next(kept)] if self.baseline else []), *fresh, *self.options]
        line = command_lines.join(["snellen", "compare", *words])
        line, _, more = Privacy([self.options]).publish(Provenance(command=line)).command.partition(COMMENT)
        todo = [steps or more] * bool(steps or more)
        todo += ["put each finished run's folder in place of its RUN"] * (
            bool(runs) and (private or None in self.places)
        )
        origins = [
            f"# Run {number}: {made}"
            for number, run in enumerate(runs, 1)
            for made in run.provenance.command.splitlines()
        ]
        return "\n".join([line + (COMMENT + ", and ".join(todo) if todo else ""), *origins])


def _as_path(place: Path) -> str:
    """In a form that no algorithm's name, and no option, has."""
    return str(place) if place.is_absolute() or str(place).startswith("~") else f".{os.sep}{place}"
