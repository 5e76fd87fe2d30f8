"""A multilayer perceptron run inside a kernel, one position at a time.

Most inputs are 0, so are half the units after a ReLU, and few actions are legal. It skips all of those, and
never has to stop and wait for a batch.
"""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from certamen.envs.engine.compiler import reassociated
from certamen.envs.engine.records import Array, Flag, Float32, Int16, Int64, Record

MAX_DEPTH, MAX_WIDTH = 10, 1024
_AT_ONCE = 6

Activation = Literal["relu", "tanh"]


class Layer(NamedTuple):
    weight: Array  # float32, of shape (inputs, outputs)
    bias: Array


class Network(NamedTuple):
    """An agent with one of these as its `network` is played inside the kernel. A greedy one takes its best logit."""

    layers: Sequence[Layer]
    activation: Activation
    greedy: bool = False

    @property
    def fits(self) -> bool:
        return 0 < len(self.layers) <= MAX_DEPTH and all(len(layer.weight) <= MAX_WIDTH for layer in self.layers)


class Net(Record):
    """Where a network lies in a flat array of weights: each layer's biases, then its rows. The last is transposed."""

    depth: Int64  # 0 if there is no network
    starts: Annotated[list[Int64], MAX_DEPTH]
    inputs: Annotated[list[Int64], MAX_DEPTH]
    outputs: Annotated[list[Int64], MAX_DEPTH]
    tanh: Flag
    greedy: Flag


class Signals(Record):
    units: Annotated[list[Float32], MAX_WIDTH]  # the inputs, then each hidden layer in turn
    strengths: Annotated[list[Float32], MAX_WIDTH + _AT_ONCE]
    sources: Annotated[list[Int16], MAX_WIDTH + _AT_ONCE]


def lay_out(networks: Sequence[Network | None], nets: Any) -> Array:
    """Describe the networks in the `Net` records, and return their weights."""
    parts = [np.zeros(0, np.float32)]
    for network, net in zip(networks, nets, strict=True):
        net.depth = 0
        if network and network.fits:
            net.depth, net.tanh, net.greedy = len(network.layers), network.activation == "tanh", network.greedy
            for depth, (weight, bias) in enumerate(network.layers):
                net.starts[depth], net.inputs[depth], net.outputs[depth] = sum(map(len, parts)), *weight.shape
                parts += [bias, (weight.T if depth == net.depth - 1 else weight).ravel()]
    return np.concatenate(parts, dtype=np.float32)


def run_hidden_layers(net: Net, weights: Array, signals: Signals) -> None:
    units = signals.units
    for depth in range(net.depth - 1):
        start, width, count = net.starts[depth], net.outputs[depth], 0
        for index in range(net.inputs[depth]):
            signals.strengths[np.uint64(count)], signals.sources[np.uint64(count)] = units[index], index
            count += units[index] != 0
        for index in range(count, count + _AT_ONCE):
            signals.strengths[index], signals.sources[index] = 0.0, 0
        for unit in range(width):
            units[unit] = weights[np.uint64(start + unit)]
        for first in range(0, count, _AT_ONCE):
            _add_rows(weights, start + width, width, signals, first)
        if net.tanh:
            for unit in range(width):
                units[unit] = math.tanh(units[unit])
        else:
            for unit in range(width):
                units[unit] = units[unit] if units[unit] > 0 else np.float32(0)  # type: ignore[assignment]


@reassociated
def _add_rows(weights: Array, start: int, width: int, signals: Signals, first: int) -> None:
    """Several rows in one pass, so that the sums are loaded and stored less often."""
    a, b, c, d, e, f = (
        _row(signals, first, start, width),
        _row(signals, first + 1, start, width),
        _row(signals, first + 2, start, width),
        _row(signals, first + 3, start, width),
        _row(signals, first + 4, start, width),
        _row(signals, first + 5, start, width),
    )
    for index in range(width):
        unit = np.uint64(index)
        low = a[0] * weights[a[1] + unit] + b[0] * weights[b[1] + unit] + c[0] * weights[c[1] + unit]
        high = d[0] * weights[d[1] + unit] + e[0] * weights[e[1] + unit] + f[0] * weights[f[1] + unit]
        signals.units[unit] += low + high


def _row(signals: Signals, index: int, start: int, width: int) -> tuple[float, np.uint64]:
    return signals.strengths[np.uint64(index)], np.uint64(start + signals.sources[np.uint64(index)] * width)


@reassociated
def output(net: Net, weights: Array, signals: Signals, index: int) -> float:
    """One output, once the hidden layers have run."""
    last = net.depth - 1
    row = np.uint64(net.starts[last] + net.outputs[last] + index * net.inputs[last])
    total = weights[net.starts[last] + index]
    for unit in range(net.inputs[last]):
        total += signals.units[unit] * weights[row + np.uint64(unit)]
    return float(total)


def weigh_actions(net: Net, weights: Array, signals: Signals, actions: Array, count: int, odds: Array) -> float:
    """From the observation in `units`, write the legal actions' unscaled probabilities. Returns their sum."""
    run_hidden_layers(net, weights, signals)
    highest, total = -np.inf, 0.0
    for choice in range(count):
        odds[choice] = output(net, weights, signals, actions[choice])
        highest = max(highest, odds[choice])
    for choice in range(count):
        gap = np.float32(odds[choice] - highest)
        odds[choice] = 1.0 if gap == 0 else 0.0 if net.greedy or not gap > -20 else math.exp(gap)
        total += odds[choice]
    return total
