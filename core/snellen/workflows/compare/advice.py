"""Which algorithm to choose for what, from the answers to a comparison's questions."""

import re
from collections import defaultdict
from collections.abc import Sequence

from snellen.contracts.results import Choice, Question, Results
from snellen.report.first_screen.sentences import uncapitalised
from snellen.workflows.compare.topics import Topic

_MOST_CHOICES, _MOST_PURPOSES = 3, 4
_TOO_SHORT = "The run stopped before they had a figure in common. Give it a larger --budget."
_PLURAL = re.compile(r"(\w+ )?\w+[^\Waisu]s\b")  # "Points lost" and "False boxes", but not "Bias"
_FAR_BEHIND = 0.2  # at a share, such as that of the features missed


def choices(results: Results, topics: Sequence[Topic], questions: Sequence[Question]) -> list[Choice]:
    """Those that alone are best at something, the most often best first."""
    purposes: dict[str, list[tuple[Topic, Question]]] = defaultdict(list)
    for topic, question in zip(topics, questions, strict=True):
        if not topic.curves:
            purposes[_purpose(topic, topics)].append((topic, question))
    sweeps = [question for question in questions if question.curves]
    found, wins = [], {}
    for name in (record.name for record in results.provenance.algorithms):
        own = []
        for purpose, asked in purposes.items():
            won = [t for t, q in asked if q.winners == [name] and not _bought(name, t, topics)]
            # Several figures may share a plain name, which is claimed only if it loses none of them.
            whole = all(name in q.winners or not q.winners for _, q in asked)
            own += [purpose][: len(won)] if whole else [f"“{topic.title}”" for topic in won]
        own.sort(key=lambda purpose: purpose != "speed")
        changes = [f"coping with {uncapitalised(q.title)}" for q in sweeps if q.winners == [name]]
        wins[name] = len(own) + len(changes)
        if len(changes) > max(2, _MOST_PURPOSES - len(own)):
            changes = [f"{len(changes)} of {len(sweeps)} harder conditions"]
        changes += [
            f"{('mild', 'severe')[q.winners.index(name)]} {uncapitalised(q.title)}"
            for q in sweeps
            if q.outcome == "crossing" and name in q.winners
        ]
        kept = own[: _MOST_PURPOSES - min(len(changes), 2)]
        # "Low" goes after the other figures, or it would be read as a part of them.
        kept.sort(key=lambda purpose: purpose.startswith(("low ", "few ")))
        if listed := kept + changes[: _MOST_PURPOSES - len(kept)]:
            found.append(Choice(algorithm=name, purposes=listed))
    return sorted(found, key=lambda choice: -wins[choice.algorithm])[:_MOST_CHOICES]


def _purpose(topic: Topic, topics: Sequence[Topic]) -> str:
    metric = topic.metric
    if metric.timing and metric.unit in ("s", "ms", "1/s") and topic.example.headline:
        return "speed"
    name = metric.plain if metric.plain and topic.example.headline else topic.title
    if {":", ","} & set(name):
        return f"“{name}”"
    less = "few " if _PLURAL.match(name) else "low "
    real = any(own.metric.name == metric.name and own.example.source == "yours" for own in topics)
    simulated = "simulated " * (real and topic.example.source == "drawn")
    return less * (metric.better == "lower") + simulated + uncapitalised(name)


def _bought(name: str, won: Topic, topics: Sequence[Topic]) -> bool:
    """Whether a small error came with far more misses, or the like, in the same trials."""
    for topic in topics:
        shares = {own: row.value for own, row in topic.rows.items() if row.value is not None}
        alike = (topic.study, topic.example.condition) == (won.study, won.example.condition)
        if alike and won.metric.unit != topic.metric.unit == "fraction" and name in shares:
            best = (min if topic.metric.better == "lower" else max)(shares.values())
            if abs(shares[name] - best) > _FAR_BEHIND:
                return True
    return False


def sentence(chosen: Sequence[Choice], questions: Sequence[Question], cut_short: bool) -> str:
    if chosen:
        return " ".join(f"Choose {choice.algorithm} for {choice.listed}." for choice in chosen)
    if not questions:
        return _TOO_SHORT if cut_short else "They have no figure in common."
    if all(question.outcome == "tie" for question in questions):
        return "Any will do: they tie at every question."
    return "No one of them is clearly the best at anything."
