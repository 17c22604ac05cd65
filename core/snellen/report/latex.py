"""Tables as LaTeX that needs no package, cut into parts that each fit a page of the ``article`` class."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence

from snellen.contracts.results import Results, Table
from snellen.report.documents import all_tables
from snellen.report.text import printable

# In \footnotesize: the characters across the page and between two columns, and the lines of a table.
_ACROSS, _GAP, _LINES = 86, 2, 50
_NARROWEST, _WIDEST = 8, 24  # characters, at which a cell wraps
_MOST_FLOATS = 40  # LaTeX holds 52 before it stops with an error
_NUMBER = r"[-−+]?\.?\d(?:(?:[-.,]|[eE][-+]?)?\d)*%?"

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
    parts = [part for table, keys in all_tables(results) for part in _parts(table, keys)]
    runs = (parts[start : start + _MOST_FLOATS] for start in range(0, len(parts), _MOST_FLOATS))
    return "\n\\clearpage\n\n".join(map("\n".join, runs))


def _parts(table: Table, keys: int) -> Iterator[str]:
    """Each part repeats the header, and the first ``keys`` columns."""
    share = max(_NARROWEST, min(_WIDEST, (_ACROSS - _WIDEST) // max(keys, 1) - _GAP))
    columns = [
        [_wrapped(cell, share if index < keys else _WIDEST) for cell in column]
        for index, column in enumerate(itertools.zip_longest(table.columns, *table.rows, fillvalue=""))
    ]
    widths = [_GAP + max(len(line) for cell in column for line in cell) for column in columns]
    title = table.title
    for run in _runs(widths[keys:], _ACROSS - sum(widths[:keys])) if columns else ():
        head, *body = zip(*columns[:keys], *columns[keys:][run], strict=True)
        for rows in _runs([max(map(len, row)) for row in body], _LINES - max(map(len, head))):
            yield _float(title, [head, *body[rows]])
            title = f"{table.title} (continued)"


def _wrapped(text: str, width: int) -> list[str]:
    """A cell's lines. An interval goes under its value. A word too long for a line is cut, but no number is."""
    lines = []
    for piece in re.split(r" (?=\(\S+ to )", " ".join(printable(text).split())):
        bits = re.findall(rf" ?(?:\S{{1,{width}}}(?!\S)|{_NUMBER},?|[^\W\d]{{1,{width - 1}}}[-,]?|\S)", piece)
        lines += ["".join(bits[run]).strip() for run in _runs(list(map(len, bits)), width)]
    return lines


def _runs(sizes: Sequence[int], room: int) -> Iterator[slice]:
    """Neighbours that together fit the ``room``, and always at least one."""
    start = used = 0
    for index, size in enumerate(sizes):
        if index > start and used + size > room:
            yield slice(start, index)
            start, used = index, 0
        used += size
    yield slice(start, None)


def _float(title: str, rows: Sequence[Sequence[list[str]]]) -> str:
    head, *body = (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    opening = [
        r"\begin{table}",
        rf"\caption{{{escaped(title)}}}",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
    ]
    grid = [rf"\begin{{tabular}}{{{'l' * len(rows[0])}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    return "\n".join([*opening, *grid, r"\end{tabular}", r"\end{table}", ""])


def _cell(lines: list[str]) -> str:
    text = r"\\".join(map(escaped, lines))
    return rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{text}\end{{tabular}}" if len(lines) > 1 else text
