"""What share of wrong measurements can an estimator bear?"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from snellen import Context, Skip, stats, study
from snellen.kinds.estimator.honesty import scale_chart
from snellen.kinds.estimator.outcomes import Condition, Outcomes
from snellen.kinds.estimator.trials import FEWEST_ROWS, Describe, Setting, gathered
from snellen.stats.class_rates import case_mean

SHARES = (0.0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6)

FAILURE_RATE = study.Metric(
    "failure_rate", "Share of the trials with a gross error or no estimate.", "fraction", "lower", 0.05
).known_as("Failed fits", "wrong or missing, with $change")
ERROR_RATIO = study.Metric(
    "error_ratio", "Typical error over the bound for clean data.", "", "lower", 0.05, relative=True, power=0
)
BREAKDOWN = study.Metric(
    "breakdown_point", "The outlier share at which half the trials fail.", "fraction", "higher", 0.05
).known_as("Outliers survived", "share at which half its fits fail")

_GROSS = 5  # times the error on clean data
_MOST_GROSS = 50  # times the bound, or an answer that ignores the data would never fail


class Breakdown(study.OnDrawnScenes):
    def steps(self, context: Context, done: study.Done) -> Iterator[study.Step[object]]:
        yield Describe.of(context)
        for setting in done.seen(Describe):
            setting.need_bound()
            if setting.rows < FEWEST_ROWS:
                raise Skip(f"The problem {setting.name} has too few measurements for some to be outliers.")
            yield from setting.cases(context, _conditions(setting, context))

    def conclude(self, context: Context, done: study.Done) -> study.Summary:
        return answer(*gathered(context, done, _conditions))


def _conditions(setting: Setting, context: Context) -> list[Condition]:
    return [{"noise": setting.noises(context)[0], "outliers": share} for share in SHARES]


def answer(setting: Setting, outcomes: list[Outcomes]) -> study.Summary:
    summary = study.Summary(
        method=(
            "A share of the rows is replaced by values drawn uniformly over the measurements' range. A trial "
            f"fails if it gives no estimate, or one {_GROSS} times as far from the truth as on clean data, or "
            f"as the bound if that is further; {_MOST_GROSS} times the bound always fails."
        ),
        notes=[setting.note(outcomes[0])],
    )
    ratios = _error_ratios(outcomes)
    gross = min(_MOST_GROSS, _GROSS * np.fmax(1, ratios[0].value))
    failures = [_failure_rate(outcome, gross) for outcome in outcomes]
    summary.add(failures, ratios, (outcome.miss_rate() for outcome in outcomes))
    summary.curve(FAILURE_RATE, "outliers", title="Breakdown", x_title="outlier share")
    summary.curve(
        ERROR_RATIO,
        "outliers",
        title="Error",
        x_title="outlier share",
        y_title="error ÷ least possible on clean data",
        y_log=True,
    )
    summary.strip("Outliers", failures, "outliers", "{:.0%}", "{:.0%} outliers")
    _locate(summary, failures)
    if audited := {share: audit for share, o in zip(SHARES, outcomes, strict=True) if (audit := o.audit())}:
        summary.add(*(audit.measurements for audit in audited.values()))
        summary.charts.append(scale_chart("outlier share", audited))
        honest = list(itertools.takewhile(lambda s: audited[s].verdict.verdict == "supported", audited))
        if len(honest) > 1:
            sentence = "Its error bars stay honest with {share:.0%} outliers."
            summary.say("strength", sentence, share=honest[-1], scale=audited[honest[-1]].measurements[0])
        if wrong := next((s for s in audited if audited[s].verdict.verdict == "refuted"), None):
            sentence = "Its error bars are wrong with {share:.0%} outliers."
            summary.say("weakness", sentence, share=wrong, scale=audited[wrong].measurements[0])
    return summary


def _failure_rate(outcomes: Outcomes, gross: float) -> study.Figure:
    """A scene may give way in all its draws at once, so these count for little more than the scene."""
    failed = ~(outcomes.squares <= gross**2)
    tried = np.broadcast_to(outcomes.tried, failed.shape)
    interval = stats.case_rate(failed[tried], np.nonzero(tried)[0])
    headline = "Fails with 30% outliers" if outcomes.condition["outliers"] == 0.3 else None
    return outcomes.pooled(
        FAILURE_RATE, np.where(tried, failed, np.nan), interval=interval, headline=headline
    )


def _error_ratios(outcomes: list[Outcomes]) -> list[study.Figure]:
    """The geometric mean over the scenes of their RMS ratios, which a few wild answers cannot swamp.

    Where scenes begin to give way, or the last ones hold, the sample may have none of that kind. So with outliers
    an interval allows for one more scene as extreme as any at the shares on either side, if that is a gross change.
    """
    ratios = np.sqrt([o.means(o.squares) for o in outcomes])
    logs, rows = np.log(np.maximum(ratios, 1e-300)), []
    for i, outcome in enumerate(outcomes):
        mean = stats.mean_interval(logs[i])
        if i and mean.n > 1 and math.isfinite(mean.value):
            near = logs[i - 1 : i + 2][np.isfinite(logs[i - 1 : i + 2])]
            wide = case_mean(logs[i][~np.isnan(logs[i])], None, (near.min(), near.max()))
            if mean.value - near.min() > math.log(_GROSS):
                mean = mean._replace(low=min(mean.low, wide.low))
            if near.max() - mean.value > math.log(_GROSS):
                mean = mean._replace(high=max(mean.high, wide.high))
        rows.append(
            ERROR_RATIO.over(outcome.scenes, ratios[i], 1, outcome.condition, interval=mean.map(np.exp))
        )
    return rows


def _locate(summary: study.Summary, failures: list[study.Figure]) -> None:
    rates = np.array([row.interval[:3] for row in failures])
    point, high, low = (stats.first_crossing(SHARES, -curve, -0.5) for curve in rates.T)
    condition, known = {"noise": failures[0].condition["noise"]}, not math.isnan(point)
    if known:  # the curve between two shares is unknown, so the interval holds those on either side
        low = float(np.fmin(low, max(share for share in SHARES if share <= point)))
        high = 1.0 if math.isnan(high) else max(high, min(share for share in SHARES if share >= point))
    else:
        low = high = math.nan
    headline = "Breaks down at outlier share" if known else None
    figure = BREAKDOWN.measure((point, low, high, failures[0].n), condition, headline=headline)
    summary.add(figure)
    if not known:
        sentence = "It does not break down with up to {most:.0%} scattered outliers, the most tried, "
        summary.say(
            "strength", sentence + "where {rate:.0%} of the trials fail.", most=SHARES[-1], rate=failures[-1]
        )
    elif point == 0:
        summary.say("weakness", "It fails in most trials even with no outliers.", rate=failures[0])
    elif point <= SHARES[1]:
        sentence = "It breaks down with {fewest:.0%} outliers, the fewest tried."
        summary.say("weakness", sentence, fewest=SHARES[1], rate=failures[1])
    elif point < 0.25:
        summary.say("weakness", "It breaks down at about {point:.0%} outliers.", point=figure)
    else:
        summary.say(
            "strength", "It holds until about {point:.0%} of the measurements are outliers.", point=figure
        )
