"""The network being trained. Its helps to learning all fold into a plain multilayer perceptron."""

from collections.abc import Sequence
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn
from torch.nn.functional import linear

from certamen.envs.actions import Actions

Layers = list[tuple[Tensor, Tensor]]
EVERY = slice(None)


class DuelPolicy(MaskableActorCriticPolicy):
    """Inputs are centred and scaled. An action's logit is its own plus one for each of its named parts, so that
    what is learned about `card:creo` serves every aggression. Only `layers` accounts for these, so run it
    through that, or as a `Bot`."""

    centre: Tensor
    spread: Tensor
    parts: Tensor
    twins: Tensor

    def __init__(self, *args: Any, actions: Actions, even_parts: Sequence[str], **kwargs: Any) -> None:
        self._actions, self._even_parts = actions, even_parts
        kwargs["activation_fn"] = nn.ReLU
        super().__init__(*args, **kwargs)

    def _build_mlp_extractor(self) -> None:
        super()._build_mlp_extractor()
        named = [
            [part.partition(":")[0] if part.partition(":")[0] in self._even_parts else part for part in name.split("+")]
            for name in self._actions.names
        ]
        # Actions that differ only in even parts all take the logit of the first of them.
        self.register_buffer("twins", torch.tensor([named.index(name) for name in named]), persistent=False)
        parts = sorted({part for name in named if len(name) > 1 for part in name})
        self.register_buffer("parts", torch.tensor([[part in name for part in parts] for name in named]).float())
        self.register_buffer("centre", torch.zeros(self.features_dim))
        self.register_buffer("spread", torch.ones(self.features_dim))
        self.part_weight = nn.Parameter(torch.zeros(len(parts), self.mlp_extractor.latent_dim_pi))

    def standardise_by(self, observations: Tensor) -> None:
        constant = (observations == observations[0]).all(dim=0)
        self.centre.copy_(torch.where(constant, observations[0], observations.mean(dim=0)))
        self.spread.copy_(observations.std(dim=0).clamp(min=0.5))

    def layers(self, critic: bool, inputs: Tensor | slice = EVERY, outputs: Tensor | slice = EVERY) -> Layers:
        """The actor's or the critic's weights and biases, for raw observations.

        They may be cut down to some `outputs`, and to some `inputs` if all the others are at their centre.
        """
        body = self.mlp_extractor.value_net if critic else self.mlp_extractor.policy_net
        first, *others = [(layer.weight, layer.bias) for layer in body if isinstance(layer, nn.Linear)]
        weight = (first[0] if isinstance(inputs, slice) else first[0].index_select(1, inputs)) / self.spread[inputs]
        layers = [(weight, first[1].addmv(weight, self.centre[inputs], alpha=-1)), *others]
        head: Any = self.value_net if critic else self.action_net
        if critic:
            return [*layers, (head.weight, head.bias)]
        rows = self.twins[outputs]
        last = head.weight.index_select(0, rows).addmm(self.parts.index_select(0, rows), self.part_weight)
        return [*layers, (last, head.bias.index_select(0, rows))]


def run(layers: Layers, signal: Tensor) -> Tensor:
    for weight, bias in layers[:-1]:
        signal = linear(signal, weight, bias).relu_()
    return linear(signal, *layers[-1])
