"""The terminal's summary of a run."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from rich.console import Console
from rich.table import Table

from snellen.contracts.results import Failure, Provenance, Results
from snellen.report import numbers, words
from snellen.report.comparison import Comparison, Line
from snellen.report.first_screen.remarks import claim_in_words, is_claimed
from snellen.report.first_screen.scorecard import Bar
from snellen.report.first_screen.screen import FirstScreen
from snellen.report.first_screen.sentences import uncapitalised
from snellen.report.overview import Overview, leaks, overviews
from snellen.report.text import literal

_MOST_FAILURES = 3
_BAR_WIDTH, _WIDE = 11, 100  # characters; a narrower terminal has no room for bars
_LEAST_QUESTION, _LEAST_ANSWER, _GAP = 20, 15, 2  # characters, in a comparison's table
_STYLES = {"good": "green", "bad": "red", "level": "dim"}


def print_summary(results: Results, console: Console) -> None:
    results = words.readable(results)
    _print_list(console, "Read this first", "red", leaks(results))
    for line in dict.fromkeys(f"Data: {own.path}. {' '.join(own.notes)}" for own in results.provenance.data):
        console.print(literal(line, "dim"))
    brief = any(decision.kind != "requirements" for decision in results.decisions)
    for overview in overviews(results):
        if not brief or overview.failures:
            _print_overview(overview, results.provenance, console)
        else:
            _print_list(console, f"Data used by {overview.algorithm.name}", "dim", overview.subsamples)
    for decision in results.decisions:
        console.print()
        if decision.questions:
            _print_comparison(Comparison.of(results, decision), console)
            continue
        for table in decision.tables[:1] if decision.kind == "comparison" else []:
            _print_table(console, table.title, table.columns, table.rows)
        _print_list(
            console, decision.title, "green" if decision.passed else "red", decision.sentences or ["Nothing."]
        )
        if decision.notes:
            console.print(literal(" ".join(decision.notes), "dim"))
    _print_metric_names(results, console)


def _print_metric_names(results: Results, console: Console) -> None:
    """The names that options take, which the page never shows."""
    names: dict[str, str] = {}
    for overview in overviews(results):
        for row in overview.headlines:
            plain = uncapitalised(overview.metric(row).plain)
            differs = plain.lower() not in ("", row.metric.replace("_", " "))
            names.setdefault(row.metric, row.metric + f" ({plain})" * differs)
    if names:
        console.print(
            literal(f"Names for --require, --metric and --for: {', '.join(names.values())}.", "dim")
        )


def _layout(screen: Comparison, width: int) -> tuple[dict[str, str], bool, int]:
    """What the tables call each algorithm, whether each has a column, and the width left for questions and answers.

    Letters stand for names that would not fit unbroken.
    """
    whole = {look.name: screen.short(look.name) for look in screen.looks}
    letters = {name: ascii_uppercase[n % 26] * (1 + n // 26) for n, name in enumerate(whole)}
    lines = screen.figures + screen.sweeps
    for called, columns in (whole, True), (letters, True), (whole, False), (letters, False):
        used = columns * sum(
            _GAP + max([len(label), *(len(_cell(line, name)) for line in lines)])
            for name, label in called.items()
        )
        if (room := width - used - _GAP) >= _LEAST_QUESTION + _least_answer(called):
            break
    return called, columns, room


def _least_answer(called: dict[str, str]) -> int:
    return max(_LEAST_ANSWER, *(len(f"{label},") for label in called.values()))


def _cell(line: Line, name: str) -> str:
    return line.value(name) + " *" * (name in line.question.winners)


def _print_comparison(screen: Comparison, console: Console) -> None:
    decision, (called, columns, room) = screen.decision, _layout(screen, console.width)
    title, advice = screen.short(decision.title), screen.short(decision.sentences[0])
    console.print(literal(title, "bold"), literal(advice, "green"), sep="\n")
    if key := [f"{label} is {name}" for name, label in called.items() if label != screen.short(name)]:
        console.print("", *map(literal, key), sep="\n", soft_wrap=True)
    names = list(called) * columns
    named = re.compile(
        rf"(?<!\S)({'|'.join(map(re.escape, sorted(called, key=len, reverse=True)))})(?![^\s,;])"
    )
    for heading, lines in (
        ("", screen.figures),
        (f"{screen.swept or 'Mean'} as things get harder", screen.sweeps),
    ):
        table = Table(box=None, header_style="dim", pad_edge=False)
        table.add_column(literal(heading), overflow="fold")
        for name in names:
            table.add_column(literal(called[name]), no_wrap=True)
        asked = [
            literal(line.name) + literal(f" ({line.gloss})" * bool(line.metric.plain and line.gloss), "dim")
            for line in lines
        ]
        spare = room - max([_LEAST_QUESTION, *map(len, asked)])
        answer_width = max(_least_answer(called), (room - _LEAST_QUESTION) // 2, spare)
        answers = [named.sub(lambda found: called[found[0]], line.question.answer) for line in lines]
        table.add_column(
            "answer", width=min(answer_width, max(map(len, ["answer", *answers]))), overflow="fold"
        )
        for line, question, answer in zip(lines, asked, answers, strict=True):
            won = line.question.winners
            table.add_row(
                question,
                *(literal(_cell(line, name), "bold" * (name in won)) for name in names),
                literal(answer, "" if won else "dim"),
            )
        if lines:
            console.print("", table, sep="\n")
    key = ["* marks the best, or those that share the lead."] * columns
    console.print("", literal(" ".join([*key, screen.measured_on, *decision.notes]), "dim"), sep="\n")


def _print_overview(overview: Overview, provenance: Provenance, console: Console) -> None:
    screen = FirstScreen.of(overview, provenance)
    console.print()
    summary = overview.algorithm.summary
    console.print(literal(overview.algorithm.name + ":" * bool(summary), "bold"), literal(summary, "dim"))
    if (overall := screen.overall)[0]:
        console.print(literal(f"Overall: {overall[0]}.", _STYLES[overall[1]]))
    for sentence in screen.verdict:
        text = literal("", "red" if sentence is screen.alarm else "")
        console.print(text.join(literal(part.text, "bold" * part.strong) for part in sentence.parts))
    if screen.rows:
        console.print(
            "", _scorecard(screen, console.width >= _WIDE), literal(screen.measured_on, "dim"), sep="\n"
        )
    weakest = [
        f"{line.strip.title}: {line.harm} to {line.telling.score}." for line in screen.weakest if line.hurts
    ]
    _print_list(
        console, "What hurts it most" + f" [{screen.swept_on}]" * bool(screen.swept_on), "yellow", weakest
    )
    claims = [
        f"{own.claim} ({claim_in_words(own.claim)}): {overview.judged(own)}. {own.reason}"
        for own in overview.verdicts
        if is_claimed(own)
    ]
    _print_list(console, "Claims", "blue", claims)
    _print_list(console, "Found", "blue", [f"{f.code}: {f.message}" for f in overview.other_findings])
    _print_list(console, "Data used", "dim", overview.subsamples)
    _print_list(console, "Skipped", "dim", overview.not_run)
    if overview.failures:
        console.print(literal(f"Failed trials: {overview.failed_trials}", "bold red"))
        print_failures(overview.failures[:_MOST_FAILURES], console, tracebacks=1)
        if len(overview.failures) > _MOST_FAILURES:
            console.print("The report has the other failures.")


def _scorecard(screen: FirstScreen, bars: bool) -> Table:
    table = Table(box=None, header_style="dim", pad_edge=False)
    table.add_column(overflow="fold")
    table.add_column("95% interval", no_wrap=True)
    table.add_column(literal(f"against {screen.reference}" if screen.reference else ""), overflow="fold")
    if bars:
        table.add_column("● it, | the reference" if screen.reference else "", no_wrap=True)
    for row in screen.rows:
        figure, other, (grade, tone) = row.figure, row.standing.reference, row.grade
        name = literal(row.name, "bold") + literal(f" [{row.source}]" if row.source else "", "not bold dim")
        theirs = f"{numbers.quantity(other.value, other.unit)}, " if other else ""
        cells = [
            (name, row.gloss),
            (literal(numbers.quantity(figure.value, figure.unit), "bold"), numbers.interval(figure)),
            (literal(grade, _STYLES[tone]), (theirs + numbers.references(figure)).removesuffix(", ")),
        ]
        drawn = [literal(_bar(row.bar))] if bars and row.bar else []
        table.add_row(*(literal("\n").join([top, literal(under, "dim")]) for top, under in cells), *drawn)
    return table


def _bar(bar: Bar) -> str:
    track = ["─"] * _BAR_WIDTH
    for place, mark in (bar.reference, "|"), (bar.value, "●"):
        if place is not None:
            track[round(place * (_BAR_WIDTH - 1))] = mark
    return f"{bar.left:>6} {''.join(track)} {bar.right}"


def print_failures(failures: Sequence[Failure], console: Console, tracebacks: int) -> None:
    """Each failure with its replay command, and the first ``tracebacks`` of them with their traceback."""
    for index, failure in enumerate(failures):
        lines = [f"{failure.study or 'building it'}: {failure.kind} (× {failure.count}): {failure.message}"]
        lines += [failure.traceback.rstrip()] if index < tracebacks and failure.traceback else []
        lines += [f"  replay: {failure.replay}"]
        console.print(literal("\n".join(lines)), soft_wrap=True)


def _print_table(console: Console, title: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=None, header_style="dim", pad_edge=False)
    for heading in columns:
        table.add_column(literal(heading), overflow="fold")
    for name, *cells in rows:  # an interval goes under its value, or it would be folded anywhere
        table.add_row(literal(name), *(literal(cell.replace(" (", "\n(", 1)) for cell in cells))
    console.print(literal(title, "bold"), table, "", sep="\n")


def _print_list(console: Console, title: str, style: str, sentences: Sequence[str]) -> None:
    if sentences:
        console.print(literal(title, f"bold {style}"))
    for sentence in sentences:
        for number, line in enumerate(literal(sentence).wrap(console, max(console.width - 3, 10))):
            line.rstrip()
            console.print("  " if number else " -", line, soft_wrap=True)
