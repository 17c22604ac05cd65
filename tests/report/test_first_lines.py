import io

from rich.console import Console

import snellen
from snellen.contracts.results import AlgorithmRecord, Provenance, Section
from snellen.report import page
from snellen.report.terminal import print_summary


def test_a_leak_is_shown_once_before_any_figure_and_a_subsample_is_stated():
    studies = ("accuracy", "honesty")
    results = snellen.Datasheet(
        provenance=Provenance(algorithms=[AlgorithmRecord(name="tree")]),
        measurements=[
            snellen.Measurement(
                algorithm="tree", study="accuracy", metric="m", value=1, n=9, headline="Marks"
            )
        ],
        findings=[
            snellen.Finding(algorithm="tree", study=study, code="leak", message="Ward tells all.")
            for study in studies
        ],
        sections=[Section(algorithm="tree", study=study, subsample="It used 9 of 70.") for study in studies],
    )
    print_summary(results, Console(file=(terminal := io.StringIO())))
    for text in terminal.getvalue(), page.render(results).partition("<main>")[2].partition("</main>")[0]:
        assert text.count("Ward tells all.") == 1 and text.index("leak: Ward") < text.index("Marks")
        assert "accuracy, honesty: It used 9 of 70." in text


def test_the_weak_point_is_one_that_has_a_finding():
    told = {"mistakes": "Its edges are out.", "slices": "It misses dark objects."}
    results = snellen.Datasheet(
        provenance=Provenance(algorithms=[AlgorithmRecord(name="net")]),
        measurements=[
            snellen.Measurement(algorithm="net", study="mistakes", metric="m", value=1, n=9, headline="Marks")
        ],
        findings=[snellen.Finding(algorithm="net", study="slices", code="weak-slice", message="Dark.")],
        sections=[Section(algorithm="net", study=study, weaknesses=[text]) for study, text in told.items()],
    )
    print_summary(results, Console(file=(terminal := io.StringIO())))
    assert "A weak point: it misses dark objects." in terminal.getvalue()
