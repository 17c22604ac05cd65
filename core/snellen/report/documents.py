"""Tables and decisions as Markdown and LaTeX, in which users' text stays text."""

import re
import unicodedata

from snellen.contracts.results import Results, Table
from snellen.report import numbers
from snellen.report.tables import pivot
from snellen.report.text import printable

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
    "−": "$-$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "≈": r"$\approx$",
    "∞": r"$\infty$",
    "√": r"$\surd$",
    "′": "$'$",
}
_LATEX |= {character: "\\" + character for character in "&%$#_{}"}
# pdfLaTeX has no Greek in text. Omicron, and the capitals that look like Latin ones, have no command either.
_LATEX |= {
    letter: f"$\\{name.capitalize() if letter.isupper() else name}$"
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
}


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


def latex(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in " ".join(printable(text).split()))
    return re.sub("-(?=-)", "-{}", escaped)  # as --effort would become a dash


def markdown_table(table: Table) -> str:
    rows = [
        list(map(markdown, table.columns)),
        ["---"] * len(table.columns),
        *(map(markdown, row) for row in table.rows),
    ]
    return f"### {markdown(table.title)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def latex_table(table: Table) -> str:
    head, *body = (" & ".join(map(latex, row)) + r" \\" for row in (table.columns, *table.rows))
    columns = "l" * len(table.columns)
    lines = [
        r"\begin{table}",
        rf"\caption{{{latex(table.title)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\hline",
        head,
    ]
    return "\n".join([*lines, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""])


def decisions_markdown(results: Results) -> str:
    """The summary for a pull request."""
    parts = []
    for decision in results.decisions:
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


def all_tables(results: Results) -> list[Table]:
    """The decisions' tables, and each study's figures with their intervals."""
    tables = [table for decision in results.decisions for table in decision.tables]
    for section in results.sections:
        own = (
            row
            for row in results.measurements
            if (row.algorithm, row.study) == (section.algorithm, section.study)
        )
        for table in pivot(own, most=None):
            rows = [[*conditions, *map(numbers.in_full, cells)] for conditions, cells in table.rows]
            heading = f"{section.algorithm}: {section.study}, with 95% intervals"
            tables.append(Table(title=heading, columns=table.conditions + table.metrics, rows=rows))
    return tables
