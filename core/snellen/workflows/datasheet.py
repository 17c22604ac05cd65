"""Results as Python users meet them."""

import contextlib
import html
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
from attrs import field, frozen
from rich.console import Console

from snellen.contracts.errors import UsageError
from snellen.contracts.masking import masked
from snellen.contracts.results import Measurement, Results
from snellen.report import exports, files, page, terminal
from snellen.report.ownership import locked
from snellen.workflows import arguments
from snellen.workflows.run.folders import writing_to


@frozen(kw_only=True, repr=False)
class Datasheet(Results):
    """A run's results. They display as the report in a notebook, and as the summary elsewhere.

    Its attributes are those of :class:`Results`, and ``folder``, where it was written or read, if anywhere.
    Use :meth:`read` to open a finished run, :meth:`select` to find figures, and :attr:`passed` for the
    outcome.
    """

    folder: Path | None = field(default=None, eq=False)

    @classmethod
    def of(cls, results: Results, folder: Path | None = None) -> "Datasheet":
        return cls(**{name: getattr(results, name) for name in attrs.fields_dict(Results)}, folder=folder)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> "Datasheet":
        """The results of a finished run, from the ``path`` of its folder or of its ``results.json``."""
        place = arguments.path("A finished run", path)
        return cls.of(files.read_results(place), files.results_file(place).parent)

    @property
    def passed(self) -> bool:
        """Whether every requirement and gate held, and no trial failed. A refuted claim is a result.

        A gate judges failures itself, as its baseline may have had them too.
        """
        gated = any(decision.kind == "gate" for decision in self.decisions)
        return all(decision.passed for decision in self.decisions) and (gated or not self.failures)

    def select(
        self,
        metric: str | None = None,
        *,
        algorithm: str | None = None,
        study: str | None = None,
        **condition: Any,
    ) -> list[Measurement]:
        """A list of the measurements that match, as in ``select("rms_error", noise=2)``. It may be empty.

        Args:
            metric, algorithm, study: The names that they must have. None takes any.
            condition: Values that their conditions must include.
        """
        if algorithm and all(record.name != algorithm for record in self.provenance.algorithms):
            algorithm = masked(algorithm)
        wanted = {"metric": metric, "algorithm": algorithm, "study": study}
        return [
            row
            for row in self.measurements
            if all(value in (None, getattr(row, name)) for name, value in wanted.items())
            and all(
                name in row.condition and row.condition[name] == value for name, value in condition.items()
            )
        ]

    def save(self, out: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the JSON, the CSV and the report into the folder ``out``, and return the report's path.

        Raises:
            UsageError: If it holds a finished run, unless ``overwrite`` is set.
        """
        folder = arguments.path("out", out)
        with claimed(folder, overwrite, decides=bool(self.decisions)), writing_to(folder):
            return files.write_run(bare(self), folder)

    def to_frame(self) -> Any:
        """The measurements as a pandas data frame, with a column for each condition."""
        try:
            import pandas
        except ModuleNotFoundError:
            raise UsageError("to_frame needs pandas: pip install pandas") from None
        fields = [name for name in attrs.fields_dict(Measurement) if name not in ("condition", "scenes")]
        rows = [
            {**row.condition, **{name: getattr(row, name) for name in fields}} for row in self.measurements
        ]
        conditions = {name: None for row in self.measurements for name in row.condition if name not in fields}
        return pandas.DataFrame(rows, columns=[*fields[:3], *conditions, *fields[3:]])

    def export(self, out: str | os.PathLike[str], *formats: str) -> list[Path]:
        """Write the charts and the tables into the folder ``out``, and return the files' paths.

        Args:
            formats: ``"svg"`` or ``"pdf"`` for the charts; ``"latex"``, ``"markdown"`` or ``"paper"`` for the
                tables.
        """
        if not formats or not all(isinstance(name, str) for name in formats):
            raise UsageError('Name the formats after the folder, as in export("figures", "svg", "latex").')
        with writing_to(folder := arguments.path("out", out)):
            return list(exports.export(self, folder, formats).values())

    def __repr__(self) -> str:
        summary = io.StringIO()
        console = Console(file=summary, width=100, force_jupyter=False, color_system=None)
        terminal.print_summary(self, console)
        return summary.getvalue().strip("\n")

    def _repr_html_(self) -> str:
        # In a frame of its own, so that its styles and scripts cannot touch the notebook.
        return (
            f'<iframe sandbox="allow-scripts allow-downloads" style="width:100%;height:720px;border:0" '
            f'srcdoc="{html.escape(page.render(self))}"></iframe>'
        )


def bare(results: Results) -> Results:
    """The content of ``results.json``, which lacks a datasheet's folder."""
    return Results(**{name: getattr(results, name) for name in attrs.fields_dict(Results)})


def _never_started(folder: Path) -> bool:
    """Whether the run there holds only failures to import or build, so that replacing it loses nothing."""
    try:
        run = files.read_results(folder)
    except (UsageError, ValueError):
        return False
    return bool(run.failures) and not (run.measurements or run.sections or any(f.study for f in run.failures))


@contextlib.contextmanager
def claimed(folder: Path, overwrite: bool, decides: bool) -> Iterator[None]:
    """Keep ``folder`` for one run, having made sure that the run's files can go there.

    Args:
        decides: Whether the run will have a decision, and so a summary.
    """
    names = [files.RESULTS, files.PAGE, files.TABLE, *[files.SUMMARY] * decides]
    with contextlib.ExitStack() as stack:
        with writing_to(folder):
            if folder.is_file():
                raise UsageError(f"{folder} is a file, and the results need a folder. Choose another --out.")
            stack.enter_context(locked(folder))
            own = files.own_files(folder)
            if not overwrite and own.owns(files.RESULTS) and not _never_started(folder):
                raise UsageError(
                    f"{folder} already holds {files.RESULTS}. Choose another --out, or add --overwrite."
                )
            own.refuse_foreign(names)
            tempfile.TemporaryFile(dir=folder).close()  # whether it can be written at all
        yield
