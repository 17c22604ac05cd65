"""Tables as LaTeX, which ``longtable`` breaks between pages."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from snellen.contracts.results import Results, TextTable
from snellen.report.documents import all_tables
from snellen.report.text import printable

_PREAMBLE = "% Needs \\usepackage{array,longtable}\n"
_COLUMNS = 6  # that fit across the page of the article class, with room for any one number
# Where a long name may break: after a separator that is no part of a number, or else in a long run of letters.
_BREAK = re.compile(r"[=/_](?=\S)|(?<=[^\s\d]{2})\+(?=\S)|[,-](?=[^\W\d])|[^\W\d_]{10}(?=[^\W\d_]{3})")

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


def escaped(text: str) -> str:
    spelt = "".join(_LATEX.get(character, character) for character in " ".join(printable(text).split()))
    return re.sub("-(?=-)", "-{}", spelt)  # as --effort would become a dash


def render(results: Results) -> str:
    return "\n".join([_PREAMBLE, *(part for table in all_tables(results) for part in _parts(*table))])


def render_paper(tables: Sequence[TextTable]) -> str:
    """Floating tables with three rules, as journals set them."""
    lines = ["% Needs \\usepackage{booktabs}"]
    for table in tables:
        head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (table.columns, *table.rows))
        lines += [r"\begin{table*}", r"\centering\small", rf"\caption{{{escaped(table.title)}.}}"]
        lines += [
            rf"\begin{{tabular}}{{l{'c' * len(table.columns[1:])}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
        ]
        lines += [r"\bottomrule", r"\end{tabular}", "\\end{table*}\n"]
    return "\n".join(lines)


def _parts(table: TextTable, keys: int) -> Iterator[str]:
    """A table that is too wide comes in parts, each of which repeats the first ``keys`` columns."""
    columns = list(itertools.zip_longest(table.columns, *table.rows, fillvalue=""))
    room = max(1, _COLUMNS - keys)
    for start in range(keys, max(len(columns), keys + 1), room) if columns else ():
        title = table.title if start == keys else f"{table.title} (continued)"
        yield _longtable(title, [*columns[:keys], *columns[start : start + room]])


def _longtable(title: str, columns: Sequence[Sequence[str]]) -> str:
    head, *body = (" & ".join(map(_cell, row)) + r" \\" for row in zip(*columns, strict=True))
    column = rf">{{\raggedright\arraybackslash}}p{{\dimexpr\linewidth/{len(columns)}-2\tabcolsep}}"
    return "\n".join(
        [
            r"{\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\begin{{longtable}}{{*{{{len(columns)}}}{{{column}}}}}",
            rf"\caption{{{_cell(title)}}} \\ \hline {head} \hline \endfirsthead",
            rf"\hline {head} \hline \endhead \hline \endfoot",
            *body,
            "\\end{longtable}}\n",
        ]
    )


def _cell(text: str) -> str:
    pieces = _BREAK.sub("\\g<0>\0", printable(text)).split("\0")
    return r"\allowbreak{}".join(map(escaped, pieces))
