"""Charts as SVG and PDF files, and tables as LaTeX and Markdown, for a paper or a slide."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from snellen.contracts.errors import UsageError, unknown
from snellen.contracts.exhibits import Chart
from snellen.contracts.results import Results
from snellen.report import charts, documents, latex, words
from snellen.report.ownership import OwnedFiles, locked
from snellen.report.paper import paper_tables

FORMATS = ("svg", "pdf", "latex", "markdown", "paper")


def _charts(results: Results) -> Iterator[tuple[str, Chart]]:
    for decision in results.decisions:
        yield from ((f"{decision.kind} {chart.title}", chart) for chart in decision.charts)
    for section in results.sections:
        yield from (
            (f"{section.algorithm[:20]} {section.study} {chart.title}", chart) for chart in section.charts
        )


def _contents(results: Results, kind: str) -> Iterator[tuple[str, bytes]]:
    if kind == "paper":
        if not (tables := list(paper_tables(results))):
            raise UsageError(
                "None of these results' studies gives a table for a paper. Export them as latex."
            )
        yield "paper.tex", latex.render_paper(tables).encode()
        yield "paper.md", "\n".join(map(documents.markdown_table, tables)).encode()
        return
    if kind in ("latex", "markdown"):
        name, write = (
            ("tables.tex", latex.render) if kind == "latex" else ("tables.md", documents.tables_markdown)
        )
        yield name, write(results).encode()
        return
    import vl_convert

    for number, (name, chart) in enumerate(_charts(results), 1):
        if drawing := charts.drawing(chart):
            svg = vl_convert.vegalite_to_svg(drawing.standalone, vl_version=charts.VEGA_LITE)
            content = svg.encode() if kind == "svg" else vl_convert.svg_to_pdf(svg)
            yield f"{number:02}-{documents.slug(name)}.{kind}", content


def export(results: Results, folder: Path, formats: Sequence[str]) -> dict[str, Path]:
    """Write the files, and return where each went, by its usual name."""
    for kind in set(formats) - set(FORMATS):
        raise unknown("format", kind, FORMATS)
    results = words.readable(results)
    with locked(folder):
        own = OwnedFiles(folder)
        contents = (pair for kind in dict.fromkeys(formats) for pair in _contents(results, kind))
        return {name: own.write(name, content) for name, content in contents}
