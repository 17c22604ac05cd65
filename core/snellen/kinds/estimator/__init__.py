"""How accurate, honest and robust an estimator is, on problems with known truth."""

from snellen.contracts.hooks import Dataset, Kind, Method, Study

KIND = Kind(
    name="estimator",
    summary="Fits the parameters of a problem to noisy measurements.",
    methods=[Method("estimate", ("measurements", "sigma"), check="snellen:Estimate")],
    checks=f"{__name__}.checks:EstimatorExerciser",
    template=f"{__name__}:template.py.jinja",
    reference_for=f"{__name__}.reference:choose",
    tested_on="problem",
    protocol="Estimator",
    stateless=True,
)

_TITLES = {"honesty": "Error bars", "breakdown": "Outliers", "noise-laws": "Other kinds of noise"}

STUDIES = [
    Study(
        name=name,
        kind="estimator",
        target=f"snellen.kinds.estimator.{target}",
        summary=summary,
        title=_TITLES.get(name, ""),
        options={"problem": ""},
        version=2,
        follows=("camera",) if name in ("accuracy", "honesty") else (),
        headline=name not in ("noise-laws", "residuals"),
    )
    for name, target, summary in (
        ("accuracy", "accuracy:Accuracy", "How large are its errors and its bias, against the bound?"),
        ("honesty", "honesty:Honesty", "Are its errors as large as its covariance says?"),
        ("breakdown", "breakdown:Breakdown", "What share of outliers can it bear?"),
        ("noise-laws", "noise_laws:NoiseLaws", "What do skewed, heavy-tailed and correlated noise do to it?"),
        ("residuals", "residuals:Residuals", "Do its residuals' tails match the binomial expectation?"),
        ("cost", "cost:Cost", "How much time and memory does it take?"),
    )
]
DATASETS: list[Dataset] = []
