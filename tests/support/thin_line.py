"""A cheap estimator with a parameter that plainly matters, for the commands that compare and tune."""

import numpy as np

import snellen


class ThinLine:
    """A line through only every ``step``-th point."""

    problem = "line"

    def __init__(self, step: int = 1):
        self.step = step

    def estimate(self, measurements, sigma):
        return snellen.Estimate(np.polyfit(*measurements[:: self.step].T, 1)[::-1])


NAME = f"{__file__}:ThinLine"
