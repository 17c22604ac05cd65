"""An algorithm of each kind that takes a second over each call, for budgets.py."""

import os
import time

import snellen


def slow(name, *methods):
    """The algorithm of that name, with no more than these methods."""

    class Slow:
        def __init__(self):
            self.inner = snellen.load(name)
            self.traits = getattr(self.inner, "traits", snellen.Traits())
            self.problem = getattr(self.inner, "problem", None)
            self.classes = getattr(self.inner, "classes", None)

        @property
        def classes_(self):
            return self.inner.classes_

    def delayed(method):
        def call(self, *arguments):
            time.sleep(float(os.environ.get("STRETCH", 1)))
            return getattr(self.inner, method)(*arguments)

        return call

    return type("Slow", (Slow,), {method: delayed(method) for method in methods})


detector = slow("opencv-subpix", "detect")
matcher = slow("opencv-orb-matcher", "match")
representation = slow("pixels", "encode")
classifier = slow("gaussian-bayes", "fit", "predict", "predict_proba")
depth_labeller = slow("depth-forest", "fit", "predict")
operator = slow("gaussian-blur", "apply", "variance")
estimator = slow("line-fit", "estimate")
gauge = slow("circle-gauge", "measure")
object_detector = slow("shape-finder", "find")


class UndeclaredGauge(gauge):
    """It does not say what it measures."""

    def __init__(self):
        super().__init__()
        self.traits = snellen.Traits()


undeclared_gauge = UndeclaredGauge
