import shlex

import attrs
import numpy as np
from known_results import ERROR, RATE, together
from planted_looks import cut, stop_early
from thin_line import NAME

import snellen
from snellen.workflows.compare import gates, looks
from snellen.workflows.compare.selection import Selector
from snellen.workflows.compare.sequential import Agenda, conduct

NOISE = np.random.default_rng(5).normal(0, 1, (4, 200))


def test_the_looks_spend_the_error_rate_once():
    values = {"a": {RATE: np.zeros(400)}}
    assert sum(looks.share(cut(values, {"s": jobs}), "s") for jobs in (*looks.JOBS, 400)) == 1


def test_it_goes_on_until_the_hardest_question_is_settled():
    errors = {"a": {ERROR: 1 + 0.1 * NOISE[0]}, "b": {ERROR: 3 + 0.1 * NOISE[1]}}
    decision, scenes = stop_early(errors)
    assert (decision.questions[0].winners, scenes) == (["a"], 4)
    rates = {"a": {RATE: 0.5 + 0.05 * NOISE[2]}, "b": {RATE: 0.53 + 0.05 * NOISE[3]}}
    decision, scenes = stop_early({name: errors[name] | rates[name] for name in "ab"})
    assert [question.winners for question in decision.questions] == [["a"], ["b"]] and scenes in looks.JOBS[
        2:
    ]


def test_when_time_runs_out_all_are_cut_back_to_the_jobs_of_the_slowest():
    values = {name: {RATE: 0.5 + 0.2 * NOISE[n]} for n, name in enumerate(("quick", "slow"))}

    def look(upto, timed):
        slow = {"s": min(upto["s"], 21)}
        return together([cut({"quick": values["quick"]}, upto), cut({"slow": values["slow"]}, slow)])

    found = conduct(Agenda(["s"], ["s"]), look, lambda: True)
    assert [row.n for row in found.measurements] == [21, 21]
    assert looks.NOTE in gates.comparison(found).notes


def test_only_studies_that_may_answer_are_begun():
    agenda = Agenda(["a", "b", "c"], headlines=["a"], silent=["c"], most={"b": 3})
    assert agenda.first() == {"a": 4, "b": 3, "c": 0}
    assert attrs.evolve(agenda, metrics=[Selector.parse("c.error")]).first() == {"a": 0, "b": 0, "c": 4}


def test_the_command_of_a_budgeted_comparison_repeats_its_numbers_and_decisions(invoke, tmp_path):
    settings = {"study": "accuracy", "upto": {"accuracy": 6}, "jobs": 1, "progress": False}
    first = snellen.compare(NAME, f"{NAME},step=5", budget=600, **settings)
    words = shlex.split(first.provenance.command)
    assert words[:2] == ["snellen", "compare"] and "--upto" in words and "--budget" not in words
    assert invoke(f"{shlex.join(words[1:])} --jobs 1 --out again").exit_code == 0
    again = snellen.Datasheet.read(tmp_path / "again")
    assert again.measurements == first.measurements
    assert again.decisions[0].differences == first.decisions[0].differences
