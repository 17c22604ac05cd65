"""Algorithms in any language, run as programs."""

from snellen import Algorithm

ALGORITHMS = [
    Algorithm(
        name="command",
        kind="detector",
        target="snellen_contrib.command.adapters:CommandDetector",
        summary="A detector in any language: command,run=./program",
    ),
    Algorithm(
        name="command-matcher",
        kind="matcher",
        target="snellen_contrib.command.adapters:CommandMatcher",
        summary="A matcher in any language: command-matcher,run=./program",
    ),
]
