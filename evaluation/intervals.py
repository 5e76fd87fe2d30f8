"""A figure with its standard error, which is 0 where the figure is exact."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from certamen.envs.engine.records import Array

Z95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Figure:
    mean: float
    error: float = 0.0

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return Z95 * self.error

    def __neg__(self) -> "Figure":
        return Figure(0.0 - self.mean, self.error)

    def for_side(self, side: int) -> "Figure":
        """Side 0's return as the side's own."""
        return -self if side else self


def mean_of(samples: Array) -> Figure:
    return Figure(float(samples.mean()), float(samples.std(ddof=1)) / math.sqrt(len(samples)))


def share_of(hits: Array) -> Figure:
    """The error is Agresti and Coull's, which does not vanish when no sample hits, or all do."""
    count = len(hits) + 4
    centre = (np.count_nonzero(hits) + 2) / count
    return Figure(float(np.mean(hits)), math.sqrt(centre * (1 - centre) / count))


def strict_z(tests: int) -> float:
    """How many standard errors keep the chance of any false finding among so many tests to 5%."""
    return NormalDist().inv_cdf(1 - 0.025 / max(tests, 1))


def derived_seed(seed: int, *path: int) -> int:
    """A seed of its own for each part of a job."""
    return int(np.random.SeedSequence([seed % 2**64, *path]).generate_state(1, np.uint64)[0])
