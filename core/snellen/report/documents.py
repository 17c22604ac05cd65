"""Tables and decisions as Markdown, in which users' text stays text."""

import re

from snellen.contracts.results import Results, TextTable
from snellen.report import numbers
from snellen.report.paper import paper_tables
from snellen.report.tables import pivot
from snellen.report.text import printable


def slug(text: str) -> str:
    """``text`` as part of a file's name."""
    return (
        re.sub(r"[^\w-]+", "-", text.lower()).strip("-").encode()[:60].decode(errors="ignore") or "untitled"
    )


def markdown(text: str) -> str:
    """Text that makes no link, tag, emphasis, list or mention."""
    escaped = re.sub(
        r"[\\`*_\[\]<>|#&~$!]|^[-+=]|(?<=\w)\.(?=[a-zA-Z])|:(?=//)",
        r"\\\g<0>",
        " ".join(printable(text).split()),
    )
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped).replace("@", "@\u200b")


def markdown_table(table: TextTable) -> str:
    rows = [
        list(map(markdown, table.columns)),
        ["---"] * len(table.columns),
        *(map(markdown, row) for row in table.rows),
    ]
    return f"### {markdown(table.title)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def decisions_markdown(results: Results) -> str:
    """The summary for a pull request."""
    parts = []
    for decision in sorted(results.decisions, key=lambda own: own.passed):  # what failed comes first
        state = (
            ""
            if decision.kind not in ("gate", "requirements")
            else "Passed: "
            if decision.passed
            else "Failed: "
        )
        parts.append(f"## {state}{markdown(decision.title)}\n")
        parts.append("".join(f"- {markdown(sentence)}\n" for sentence in decision.sentences))
        parts += [*map(markdown_table, decision.tables), markdown(" ".join(decision.notes)) + "\n"]
    return "\n".join(parts)


def all_tables(results: Results) -> list[tuple[TextTable, int]]:
    """The decisions' tables and the studies' figures, each with the number of columns that name a row."""
    tables = [(table, 1) for decision in results.decisions for table in decision.tables]
    tables += [(table, 1) for table in paper_tables(results)]
    for section in results.sections:
        own = (
            row
            for row in results.measurements
            if (row.algorithm, row.study) == (section.algorithm, section.study)
        )
        for table in pivot(own, [section], most=None):
            rows = [[*conditions, *map(numbers.in_full, cells)] for conditions, cells in table.rows]
            heading = f"{section.algorithm}: {section.study}, with 95% intervals"
            whole = TextTable(title=heading, columns=table.conditions + table.metrics, rows=rows)
            tables.append((whole, len(table.conditions)))
    return tables


def tables_markdown(results: Results) -> str:
    return "\n".join(markdown_table(table) for table, _ in all_tables(results))
