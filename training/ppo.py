"""Self-play PPO: one network plays and learns both sides, held steady by entropy and by its own running average."""

import copy
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor

from certamen.agents.network import Bot
from certamen.envs.engine.compiler import kernel
from certamen.envs.engine.network import Layer
from certamen.envs.engine.records import Array
from certamen.training.arena import Arena
from certamen.training.kernels import OPEN, Leaves, Steps, look_ahead, sample_actions, sum_advantages
from certamen.training.policy import DuelPolicy, Layers, run
from certamen.training.settings import Settings

_CLIP = 0.2
_ILLEGAL = -1e4
_LEAVES = 4096
_AVERAGE_SPANS = 30


class SelfPlayPPO(MaskablePPO):
    """MaskablePPO's policy, loop, callbacks and logger, with rollouts and updates made for two-sided play."""

    policy: DuelPolicy

    def __init__(self, arena: Arena, settings: Settings, seed: int, device: str) -> None:
        self.arena, self.settings, self.ruleset = arena, settings, arena.scenario.ruleset
        self.budget_used = 0.0
        """From 0 to 1. Whoever keeps the budget sets it."""
        options = {
            "net_arch": list(settings.hidden),
            "actions": self.ruleset.actions,
            "even_parts": settings.even_parts,
            "optimizer_kwargs": {"fused": True},
        }
        super().__init__(DuelPolicy, arena, n_steps=1, policy_kwargs=options, seed=seed, device=device)
        self.average = copy.deepcopy(self.policy).requires_grad_(False)
        size, actions = settings.rollout * arena.num_envs, len(self.ruleset.actions)
        self._steps = Steps(
            positions=np.zeros(size, self.ruleset.position_dtype),
            actions=np.zeros(size, np.int64),
            probabilities=np.zeros((size, actions), np.float32),
            log_chances=np.zeros(size, np.float32),
            importances=np.zeros(size, np.float32),
            kinds=np.zeros(size, np.int8),
            self_play=np.tile(arena.self_play, settings.rollout),
        )
        self._observations = np.zeros((size + arena.num_envs, len(self.ruleset.layout)), np.float32)
        self._masks = np.zeros((size, actions), np.bool_)
        self._rewards, self._dones = np.zeros(size, np.float32), np.zeros(size, np.bool_)
        self._table = self.ruleset.new_table()
        self._table["stream"]["counter"] = seed

    def bot(self, recipe: dict[str, Any] | None = None) -> Bot:
        policy, value = (
            [
                Layer(weight.T.cpu().numpy().copy(), bias.cpu().numpy().copy())
                for weight, bias in self.average.layers(critic)
            ]
            for critic in (False, True)
        )
        policy[-1] = Layer(*(part * np.float32(self.settings.sharpen) for part in policy[-1]))
        return Bot(self.ruleset.name, self.ruleset.version, policy, value, recipe=recipe or {})

    @torch.no_grad()
    def collect_rollouts(self, env: Any, callback: BaseCallback, *unused: Any, **ignored: Any) -> bool:
        arena, actor = self.arena, self.policy.layers(critic=False)
        for start in range(0, len(self._rewards), arena.num_envs):
            rows, decisions = slice(start, start + arena.num_envs), arena.decisions
            now = Steps(*(array[rows] for array in self._steps))
            now.positions.view(np.uint8)[:] = decisions.positions.view(np.uint8)
            self._observations[rows], self._masks[rows] = decisions.observations, decisions.masks
            self.ruleset.kernel(sample_actions)(
                now, self._table, self._infer(actor, decisions.observations), decisions.seeds, self.settings.exploration
            )
            _, self._rewards[rows], self._dones[rows], _ = arena.step(now.actions)
        self._observations[len(self._rewards) :] = arena.decisions.observations
        if not callback.on_step():
            return False
        if self.num_timesteps == 0:
            for network in (self.policy, self.average):
                network.standardise_by(self._tensor(self._observations))
        self.num_timesteps += len(self._rewards)
        return True

    def train(self) -> None:
        settings, policy = self.settings, self.policy
        # In one scenario most inputs never change and most actions are never legal, so the update leaves them out.
        inputs = np.flatnonzero((self._observations != policy.centre.cpu().numpy()).any(axis=0))
        outputs = np.flatnonzero(self._masks.any(axis=0))
        advantages, targets = self._advantages()
        usable = np.flatnonzero(~np.isnan(advantages))
        used_inputs, used_outputs = self._tensor(inputs), self._tensor(outputs)
        columns = [
            self._tensor(self._observations.take(inputs, axis=1)),
            self._tensor(self._masks.take(outputs, axis=1)),
            *map(
                self._tensor, (outputs.searchsorted(self._steps.actions), self._steps.log_chances, advantages, targets)
            ),
            self._tensor(self._steps.kinds != OPEN),
        ]
        for group in policy.optimizer.param_groups:
            group["lr"] = settings.learning_rate * (1 - 0.95 * self.budget_used)
        magnet = self.average.layers(False, used_inputs, used_outputs)
        for _ in range(settings.epochs):
            for rows in np.array_split(np.random.permutation(usable), max(round(len(usable) / settings.batch), 1)):
                actor, critic = policy.layers(False, used_inputs, used_outputs), policy.layers(True, used_inputs)
                loss = self._loss(
                    actor, critic, magnet, *(column.index_select(0, self._tensor(rows)) for column in columns)
                )
                policy.optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                policy.optimizer.step()
        updates = self.num_timesteps / len(self._rewards)
        pace = min(settings.average, _AVERAGE_SPANS * self.budget_used / updates)
        with torch.no_grad():
            for slow, fast in zip(self.average.parameters(), policy.parameters(), strict=True):
                slow.lerp_(fast, max(pace, 3 / (updates + 2)))

    def _loss(self, actor: Layers, critic: Layers, magnet: Layers, *minibatch: Tensor) -> Tensor:
        observations, legal, actions, old_log_chances, advantages, targets, secret = minibatch
        settings, barred = self.settings, (~legal) * _ILLEGAL
        log_chances = (run(actor, observations) + barred).log_softmax(dim=1)
        ratio = (log_chances.gather(1, actions[:, None])[:, 0] - old_log_chances).exp()
        gain = torch.minimum(ratio * advantages, ratio.clamp(1 - _CLIP, 1 + _CLIP) * advantages)
        entropy = settings.final_entropy + settings.entropy / (1 + self.num_timesteps / settings.entropy_steps)
        entropy += settings.lasting_entropy * (1 - self.budget_used) ** 2
        penalties = entropy * log_chances
        if settings.magnet and len(rows := secret.nonzero()[:, 0]):
            pulled_to = (run(magnet, observations[rows]) + barred[rows]).log_softmax(dim=1)
            penalties = penalties.index_add(0, rows, log_chances[rows] - pulled_to, alpha=settings.magnet)
        # The penalties' own gradient averages to 0 under the policy, so it need not be computed.
        regulariser = (log_chances.clamp(min=-60).exp() * penalties.detach()).sum(dim=1)
        return (regulariser - gain + (run(critic, observations)[:, 0] - targets).square()).mean()

    @torch.no_grad()
    def _advantages(self) -> tuple[Array, Array]:
        """Each step's advantage and value target, from its mover's point of view."""
        critic, size = self.policy.layers(critic=True), len(self._rewards)
        signs = 1 - 2 * np.concatenate([self._steps.positions["side"], self.arena.decisions.sides]).astype(np.float32)
        values = signs * self._infer(critic, self._observations)[:, 0]
        ways = self.settings.lookahead * bool(self.arena.self_play.any())
        expected, gains = np.zeros(size if ways else 0), np.zeros(len(values), np.float32)
        if ways:
            self._look_ahead(critic, ways, expected)
        kernel(sum_advantages)(
            self._steps, values, expected, self._rewards, self._dones, self.settings.gae_lambda, gains
        )
        return (signs * gains)[:size], (signs * (gains + values))[:size]

    def _look_ahead(self, critic: Layers, ways: int, expected: Array) -> None:
        observations = np.empty((_LEAVES, self._observations.shape[1]), np.float32)
        leaves, scratch = (
            Leaves(observations, np.empty(_LEAVES, np.int64), np.empty(_LEAVES)),
            self._steps.positions[:2].copy(),
        )
        for low in range(0, len(expected), _LEAVES // ways):
            high = min(low + _LEAVES // ways, len(expected))
            count = self.ruleset.kernel(look_ahead)(
                self._steps, self.n_envs, low, high, ways, scratch, self._table, leaves, expected
            )
            worth = leaves.weights[:count] * self._infer(critic, observations[:count])[:, 0]
            expected[low:high] += np.bincount(leaves.steps[:count] - low, worth, high - low)

    def _infer(self, layers: Layers, observations: Array) -> Array:
        return run(layers, self._tensor(observations)).cpu().numpy()

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
