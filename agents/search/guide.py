"""A bot's networks, flattened so that a kernel can run them one position at a time."""

import math
from typing import NamedTuple

import numpy as np

from certamen.agents.network import Bot
from certamen.envs.engine.records import Array

POLICY, VALUE = range(2)


class Guide(NamedTuple):
    weights: Array
    layers: Array  # by network and depth: where the layer starts in `weights`, its inputs, and its outputs
    depths: Array  # by network; 0 if there is none
    tanh: bool
    signals: Array  # scratch


def flatten(bot: Bot | None, observation_size: int) -> Guide:
    networks = (bot.policy, bot.value) if bot else ((), ())
    layers = np.zeros((2, max(map(len, networks)), 3), np.int64)
    parts = [np.zeros(0, np.float32)]
    for index, network in enumerate(networks):
        for depth, (weight, bias) in enumerate(network):
            layers[index, depth] = sum(map(len, parts)), *weight.shape
            parts += [bias, weight.ravel()]
    signals = np.zeros((3, layers[..., 1:].max(initial=observation_size)), np.float32)
    depths = np.array([len(network) for network in networks])
    return Guide(np.concatenate(parts), layers, depths, bool(bot and bot.activation == "tanh"), signals)


def run_network(guide: Guide, network: int) -> int:
    """Run it on the observation in `signals[2]`. Returns the row of `signals` that holds the output."""
    source = 2
    for depth in range(guide.depths[network]):
        start, inputs, outputs = (
            guide.layers[network, depth, 0],
            guide.layers[network, depth, 1],
            guide.layers[network, depth, 2],
        )
        signal, result = guide.signals[source], guide.signals[depth & 1]
        for unit in range(outputs):
            result[unit] = guide.weights[start + unit]
        for index in range(inputs):
            strength = signal[index]
            if depth and guide.tanh:
                strength = np.float32(math.tanh(strength))
            # Most inputs are 0, and so are half the units after a ReLU.
            if strength > 0 or (strength < 0 and (depth == 0 or guide.tanh)):
                row = guide.weights[start + (index + 1) * outputs :]
                for unit in range(outputs):
                    result[unit] += strength * row[unit]
        source = depth & 1
    return source
