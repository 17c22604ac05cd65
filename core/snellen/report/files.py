"""A run's folder: ``results.json``, and the page and the CSV that are made from it."""

import json
import math
from pathlib import Path

from snellen.contracts.errors import UsageError
from snellen.contracts.results import FORMAT, Model, Results
from snellen.contracts.serialisation import DEEPEST, check_nesting, plain, structure
from snellen.report import documents, page, spreadsheet

RESULTS, PAGE, TABLE, SUMMARY = "results.json", "report.html", "measurements.csv", "summary.md"
LARGEST_BYTES = 10**9


def write_whole(path: Path, text: str) -> None:
    """Write a file so that it is never seen half written."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
    partial.replace(path)


def write_results(results: Results, folder: Path) -> None:
    write_whole(folder / RESULTS, json.dumps(plain(results), allow_nan=False))


def write_reports(results: Results, folder: Path) -> None:
    write_whole(folder / TABLE, spreadsheet.render(results))
    for model in results.models:
        write_whole(folder / model_file(results, model), json.dumps(model.content, allow_nan=False))
    if results.decisions:
        write_whole(folder / SUMMARY, documents.decisions_markdown(results))
    else:
        (folder / SUMMARY).unlink(missing_ok=True)  # an overwritten run's verdict must not outlive it
    write_whole(folder / PAGE, page.render(results))


def model_file(results: Results, model: Model) -> str:
    """``<name>.json``, with the algorithm's number in it if the run has several."""
    names = [record.name for record in results.provenance.algorithms]
    number = f"-{names.index(model.algorithm) + 1}" if len(names) > 1 and model.algorithm in names else ""
    name = documents.slug(model.name) + number
    return f"{name}.json" if f"{name}.json" != RESULTS else f"model-{RESULTS}"


def results_file(path: Path) -> Path:
    return path if path.is_file() else path / RESULTS


def read_results(path: Path) -> Results:
    """The results in a run's folder, or in the file ``path``."""
    file = results_file(path)
    if not file.is_file():
        unfinished = "That run is unfinished, and --resume ends it."
        advice = (
            unfinished
            if (path / ".run").is_dir()
            else "Name a finished run's folder; images go after --data."
        )
        raise UsageError(f"There is no {RESULTS} in {path}. {advice}")
    try:
        if file.stat().st_size > LARGEST_BYTES:
            raise ValueError(f"it is over the limit of {LARGEST_BYTES // 10**9} GB")
        content = json.loads(file.read_bytes(), parse_constant=_finite, parse_float=_finite, parse_int=_whole)
        check_nesting(content)
        if not isinstance(content, dict) or "format" not in content:
            raise ValueError("it states no format")
        if content["format"] != FORMAT:
            raise ValueError(f"it has format {content['format']!r}, and this version reads format {FORMAT}")
        return structure(content, Results)
    except (OSError, ValueError, RecursionError) as error:
        if file.suffix.lower() != ".json":
            raise UsageError(f"{path} is not a run's folder or its {RESULTS}.") from None
        cause = f"it nests more than {DEEPEST} deep" if isinstance(error, RecursionError) else error
        raise UsageError(f"{file} cannot be read as Snellen's results: {cause}.") from None


def _whole(text: str) -> int:
    if _finite(text) is None:
        raise ValueError(f"it has a number of {len(text)} digits")
    return int(text)


def _finite(text: str) -> float | None:
    return value if math.isfinite(value := float(text)) else None
