"""What happens to an estimator when the noise has the stated size, but is not independent and Gaussian?"""

from collections.abc import Iterator

from snellen import Context, Grid, study
from snellen.kinds.estimator.outcomes import Condition, Outcomes, clear_bias
from snellen.kinds.estimator.stimuli import CORRELATION, LAWS
from snellen.kinds.estimator.trials import Describe, Setting, gathered
from snellen.stats.class_rates import shown_below

DRAWS = (3, 4, 8)

# Of the errors, inside their 95% regions: what it must be shown to fall short of, or else be seen to.
_LEAST_HELD, _DOUBTFUL = 0.94, 0.87


class NoiseLaws(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[object]]:
        yield Describe.of(context)
        for setting in done.seen(Describe):
            yield from setting.cases(context, _conditions(setting, context), DRAWS)

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        return answer(*gathered(context, done, _conditions, DRAWS))


def _conditions(setting: Setting, context: Context) -> list[Condition]:
    return [{"noise": setting.noises(context)[0], "law": law} for law in LAWS]


def answer(setting: Setting, outcomes: list[Outcomes]) -> study.Summary:
    summary = study.Summary(
        method=(
            "The noise keeps its variance, but is exponential (skewed), two-sided exponential (heavy-tailed), or "
            f"correlated by {CORRELATION} from each row to the next. Efficiency is still against the bound for "
            "independent Gaussian noise, so an estimator that suits the law can pass 1."
        ),
        notes=[setting.note(outcomes[0])],
    )
    table: list[list[float | None]] = []
    honest = {}
    for outcome, (law, words) in zip(outcomes, LAWS.items(), strict=True):
        efficiency, biases = outcome.efficiency(), outcome.relative_biases(setting.parameters)
        audit = outcome.audit()
        summary.add(efficiency, biases, outcome.miss_rate(), audit.measurements if audit else [])
        scale = audit.measurements[0] if audit else None
        table.append(
            [efficiency.value, max(abs(row.value) for row in biases), scale.value if scale else None]
        )
        if law == "gaussian":
            continue
        if bias := clear_bias(biases):
            sentence = "Under {law} its {name} is biased by {bias:+.2g} times the least possible error."
            summary.say("weakness", sentence, law=words, name=bias.condition["parameter"], bias=bias)
        if audit and audit.verdict.verdict == "refuted":
            sentence = "Under {law} its covariance is wrong: errors are {scale:.2f} times the stated."
            summary.say("weakness", sentence, law=words, scale=scale)
        elif audit and shown_below((held := audit.measurements[1]).interval, _LEAST_HELD, len(LAWS) - 1):
            sentence = (
                "Under {law} its error bars are too small: only {held:.0%} of errors fall in its 95% bars."
            )
            summary.say("weakness", sentence, law=words, held=held)
        elif audit and audit.verdict.verdict == "supported":
            honest[law] = scale
        elif audit and held.value < _DOUBTFUL:
            sentence = (
                "Under {law} its error bars may be too small: only {held:.0%} of errors fall in its 95% bars."
            )
            summary.say("weakness", sentence, law=words, held=held)
    if honest:
        sentence = "Its covariance stays honest under {laws} noise."
        summary.say("strength", sentence, laws=study.listed(honest), scales=list(honest.values()))
    columns = ["efficiency", "largest bias ÷ least possible error", "actual over stated error"]
    summary.grids.append(Grid("By law of noise", list(LAWS), columns, table))
    return summary
