"""Image operators that know their output's variance."""

from snellen import Algorithm

ALGORITHMS = [
    Algorithm(name=name, kind="operator", target=f"snellen_plugins.operators.{target}", summary=summary)
    for name, target, summary in (
        ("gaussian-blur", "linear_filters:GaussianBlur", "A Gaussian blur."),
        ("derivative", "linear_filters:Derivative", "The first or second derivative along x or y."),
        ("gradient-magnitude", "linear_filters:GradientMagnitude", "The length of the gradient."),
        ("square-root", "grey_levels:SquareRoot", "The square root, which makes photon noise uniform."),
        ("anscombe", "grey_levels:Anscombe", "Anscombe's transform: the square root for low counts."),
        ("logarithm", "grey_levels:Logarithm", "The logarithm, which makes proportional noise uniform."),
        ("equalise", "grey_levels:Equalise", "Histogram equalisation."),
        ("chain", "chain:Chain", "Operators in turn, given as first, second and so on."),
    )
]
