"""The gradient of the training loss at the networks' outputs.

Only legal actions have one, and they are often few, so a loop over them is several times quicker than tensor algebra.
"""

import math
from typing import NamedTuple

import numpy as np

from certamen.envs.engine.records import Array
from certamen.training.kernels import OPEN, Steps

_CLIP = 0.2


class Lesson(NamedTuple):
    """What each step teaches, from its mover's point of view."""

    advantages: Array  # NaN for a step that teaches nothing
    targets: Array  # for the value network
    magnets: Array  # the running average's logits, at secret moves

    def cut(self, rows: slice) -> "Lesson":
        return Lesson(*(array[rows] for array in self))


class Outputs(NamedTuple):
    logits: Array
    values: Array


def write_gradient(
    steps: Steps, lesson: Lesson, columns: Array, entropy: float, magnet: float, outputs: Outputs, slopes: Outputs
) -> None:
    """Into the zeroed `slopes`, for the mean over the steps of: PPO's clipped loss, the value's squared error,
    less `entropy` times the policy's entropy, and at secret moves `magnet` times its divergence from the average.

    `columns` has each action's place among the logits.
    """
    share = 1 / len(steps.actions)
    for row in range(len(steps.actions)):
        advantage, legal, logits, slope = (
            lesson.advantages[row],
            steps.legal[row],
            outputs.logits[row],
            slopes.logits[row],
        )
        if math.isnan(advantage):
            continue
        slopes.values[row, 0] = 2 * share * (outputs.values[row, 0] - lesson.targets[row])
        pull = 0.0 if steps.kinds[row] == OPEN else magnet
        highest, total, mean_penalty = np.float32(-np.inf), 0.0, 0.0
        for choice in range(steps.counts[row]):
            highest = max(highest, logits[columns[legal[choice]]])
        for choice in range(steps.counts[row]):
            column = columns[legal[choice]]
            slope[column] = math.exp(logits[column] - highest)
            total += slope[column]
            mean_penalty += slope[column] * ((entropy + pull) * logits[column] - pull * lesson.magnets[row, column])
        taken = columns[steps.actions[row]]
        ratio = math.exp(logits[taken] - highest - steps.log_chances[row]) / total
        clipped = ratio > 1 + _CLIP if advantage > 0 else ratio < 1 - _CLIP
        gain = 0.0 if clipped else ratio * advantage
        for choice in range(steps.counts[row]):
            column = columns[legal[choice]]
            penalty = (entropy + pull) * logits[column] - pull * lesson.magnets[row, column]
            slope[column] *= share / total * (gain + penalty - mean_penalty / total)
        slope[taken] -= share * gain
