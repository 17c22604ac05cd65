"""A run's folder: ``results.json``, and the page and the CSV that are made from it."""

import contextlib
import filecmp
import json
import math
import re
from pathlib import Path
from typing import Any

from snellen.contracts.errors import UsageError
from snellen.contracts.results import FORMAT, LearntModel, Results
from snellen.contracts.serialisation import DEEPEST, check_nesting, plain, structure
from snellen.report import documents, page, spreadsheet, unlisted
from snellen.report.ownership import OwnedFiles, is_plain_file

RESULTS, PAGE, TABLE, SUMMARY = "results.json", "report.html", "measurements.csv", "summary.md"
EXPORTS, INDEX, SAMPLES = "export", "index.html", "samples.csv"
LARGEST_BYTES = 10**9
_WRITTEN_TOGETHER = 60  # seconds, at most, between a run's table and its page
_BACK = b'<a class="back" href="../%s">All datasheets</a>' % INDEX.encode()
_SCRIPT = re.compile(rb"<script.*?</script>|" + re.escape(_BACK), re.DOTALL)


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def is_catalogue(folder: Path) -> bool:
    return (
        is_plain_file(folder / INDEX) and b"<title>Snellen catalogue</title>" in (folder / INDEX).read_bytes()
    )


def _linked(content: bytes) -> bytes:
    return content if _BACK in content else content.replace(b"<body>", b"<body>" + _BACK, 1)


def link_to_catalogue(folder: Path) -> None:
    """Give the page a link to the index in the folder above, unless the user has changed it."""
    own = OwnedFiles(folder)
    if own.owns(PAGE) and _BACK not in (content := (folder / PAGE).read_bytes()):
        own.write(PAGE, _linked(content))


def _reports(results: Results, folder: Path) -> dict[str, bytes]:
    """The files that are made from the results for ``folder``, by name."""
    texts = {TABLE: spreadsheet.render(results)}
    texts |= {SAMPLES: listed} if (listed := spreadsheet.samples(results)) else {}
    texts |= {model_file(results, m): json.dumps(m.content, allow_nan=False) for m in results.models}
    texts |= {SUMMARY: documents.decisions_markdown(results)} if results.decisions else {}
    content = _encoded(page.render(results))
    content = _linked(content) if is_catalogue(folder.resolve().parent) else content
    return {name: _encoded(text) for name, text in texts.items()} | {PAGE: content}


def own_files(folder: Path) -> OwnedFiles:
    """Snellen's files in a run's folder.

    Where the ledger lacks them, a copy's are told by making them again, and 0.3.0's by what they say.
    """
    own = OwnedFiles(folder)
    if RESULTS not in own.names and is_plain_file(folder / RESULTS):
        with contextlib.suppress(ValueError):
            results, stored = read_results(folder), json.loads((folder / RESULTS).read_bytes())
            if "snellen" in results.provenance.versions:
                own.adopt(RESULTS, _encoded(json.dumps(stored)))
                for name, content in _reports(results, folder).items():
                    found = (folder / name).read_bytes() if is_plain_file(folder / name) else b""
                    # A page's scripts change with the version of the charts' library, and its link with its place.
                    same = _SCRIPT.sub(b"", found) == _SCRIPT.sub(b"", content)
                    if same or _is_earlier_report(folder / name, found, stored):
                        own.adopt(name, found)
    return own


def _is_earlier_report(file: Path, content: bytes, stored: dict[str, Any]) -> bool:
    tests = {TABLE: unlisted.is_table, SUMMARY: unlisted.is_summary, PAGE: unlisted.is_page}
    if file.name not in tests or not tests[file.name](content.decode(errors="replace"), stored):
        return False
    # An edit of a page's figures adds no word, but leaves it newer than the table that was written with it.
    table = file.with_name(TABLE)
    late = file.name == PAGE and table.is_file() and file.stat().st_mtime - table.stat().st_mtime
    return late <= _WRITTEN_TOGETHER


def write_run(results: Results, folder: Path) -> Path:
    """Write all of a run's files in place of any earlier run's, and return the page."""
    own = own_files(folder)
    own.refuse_foreign([RESULTS])
    stored = _encoded(json.dumps(plain(results), allow_nan=False))
    replaces = own.owns(RESULTS) and (folder / RESULTS).read_bytes() != stored
    own.write(RESULTS, stored)
    written = {name: own.write(name, content) for name, content in _reports(results, folder).items()}
    private = results.provenance.names_withheld  # then nothing may be left that has the names
    for name in set(own.names) - {RESULTS, *(path.name for path in written.values())}:
        # A verdict or a model must not outlive its run.
        if private or name in (SUMMARY, SAMPLES) or name.endswith(".json"):
            own.remove(name)
    # Exports of the earlier run would pass for this one's.
    if (private or replaces) and (exported := OwnedFiles(folder / EXPORTS)).names:
        exported.clear()
    return written[PAGE]


def write_reports(results: Results, folder: Path) -> dict[str, Path]:
    """Write what is made from the results, and return where each file went, by its usual name."""
    own = own_files(folder)
    return {name: own.write(name, content) for name, content in _reports(results, folder).items()}


def refuse_anothers_folder(file: Path) -> None:
    """Reports go beside their results, so those of a stray file would replace the folder's own run's."""
    usual = file.with_name(RESULTS)
    if usual.is_file() and not filecmp.cmp(file, usual, shallow=False):
        raise UsageError(
            f"{file} lies beside another run's {RESULTS}, whose report it would replace. "
            "Put it in a folder of its own."
        )


def model_file(results: Results, model: LearntModel) -> str:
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
            if any(path.glob(".run*/journal.jsonl"))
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
