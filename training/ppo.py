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
from certamen.training.gradient import Lesson, Outputs, write_gradient
from certamen.training.kernels import OPEN, Leaves, Steps, look_ahead, sample_actions, sum_advantages
from certamen.training.policy import EVERY, DuelPolicy, Layers, run
from certamen.training.settings import Settings

_WORTH_CUTTING = 0.75  # if more of the inputs change, cutting the others out costs more than it saves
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
        self._followers = list(zip(self.average.parameters(), self.policy.parameters(), strict=True))
        size, actions = settings.rollout * arena.num_envs, len(self.ruleset.actions)
        self._steps = Steps(
            positions=np.zeros(size, self.ruleset.position_dtype),
            actions=np.zeros(size, np.int64),
            counts=np.zeros(size, np.int16),
            legal=np.zeros((size, actions), np.uint16),
            probabilities=np.zeros((size, actions), np.float32),
            log_chances=np.zeros(size, np.float32),
            importances=np.zeros(size, np.float32),
            kinds=np.zeros(size, np.int8),
            self_play=np.tile(arena.self_play, settings.rollout),
        )
        self._observations = np.zeros((size + arena.num_envs, len(self.ruleset.layout)), np.float32)
        self._offered = np.zeros(actions, np.bool_)
        self._leaves = Leaves(
            np.empty((_LEAVES, len(self.ruleset.layout)), np.float32), np.empty(_LEAVES, np.int64), np.empty(_LEAVES)
        )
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
        self._offered[:] = False
        for start in range(0, len(self._rewards), arena.num_envs):
            rows, decisions = slice(start, start + arena.num_envs), arena.decisions
            now, logits = self._steps.cut(rows), self._infer(actor, decisions.observations)
            now.positions.view(np.uint8)[:] = decisions.positions.view(np.uint8)
            self._observations[rows] = decisions.observations
            self.ruleset.kernel(sample_actions)(
                now, self._table, logits, decisions.seeds, self.settings.exploration, self._offered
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
        settings, policy, size = self.settings, self.policy, len(self._rewards)
        # In one scenario most inputs never change and most actions are never legal, so the update leaves them out.
        changed = (self._observations != policy.centre.cpu().numpy()).any(axis=0)
        inputs, observations = EVERY, self._tensor(self._observations)
        if changed.mean() < _WORTH_CUTTING:
            inputs = self._tensor(np.flatnonzero(changed))
            observations = self._tensor(self._observations.compress(changed, axis=1))
        outputs, columns = self._tensor(np.flatnonzero(self._offered)), self._offered.cumsum() - 1
        lesson = self._lesson(observations, inputs, outputs)
        entropy = settings.final_entropy + settings.entropy / (1 + self.num_timesteps / settings.entropy_steps)
        entropy += settings.lasting_entropy * (1 - self.budget_used) ** 2
        for group in policy.optimizer.param_groups:
            group["lr"] = settings.learning_rate * (1 - 0.95 * self.budget_used)
        # Neighbouring rows are of different duels, so a run of them is as good as a shuffled batch.
        batches = max(round(size / settings.batch), 1)
        for _ in range(settings.epochs):
            for batch in np.random.permutation(batches):
                rows = slice(size * batch // batches, size * (batch + 1) // batches)
                found = [run(policy.layers(critic, inputs, outputs), observations[rows]) for critic in (False, True)]
                slopes = Outputs(*(np.zeros(part.shape, np.float32) for part in found))
                arrays = Outputs(*(part.detach().cpu().numpy() for part in found))
                kernel(write_gradient)(
                    self._steps.cut(rows), lesson.cut(rows), columns, entropy, float(settings.magnet), arrays, slopes
                )
                policy.optimizer.zero_grad()
                torch.autograd.backward(found, [self._tensor(slope) for slope in slopes])
                policy.optimizer.step()
        updates = self.num_timesteps / size
        pace = min(settings.average, _AVERAGE_SPANS * self.budget_used / updates)
        with torch.no_grad():
            for slow, fast in self._followers:
                slow.lerp_(fast, max(pace, 3 / (updates + 2)))

    @torch.no_grad()
    def _lesson(self, observations: Tensor, inputs: Tensor | slice, outputs: Tensor) -> Lesson:
        size = len(self._rewards)
        signs = 1 - 2 * np.concatenate([self._steps.positions["side"], self.arena.decisions.sides]).astype(np.float32)
        values = signs * run(self.policy.layers(True, inputs), observations)[:, 0].cpu().numpy()
        gains = np.zeros(len(values), np.float32)
        kernel(sum_advantages)(
            self._steps, values, self._look_ahead(), self._rewards, self._dones, self.settings.gae_lambda, gains
        )
        magnets = np.zeros((size, len(outputs)), np.float32)
        if self.settings.magnet and len(secret := np.flatnonzero(self._steps.kinds != OPEN)):
            seen = observations.index_select(0, self._tensor(secret))
            magnets[secret] = run(self.average.layers(False, inputs, outputs), seen).cpu().numpy()
        return Lesson((signs * gains)[:size], (signs * (gains + values))[:size], magnets)

    def _look_ahead(self) -> Array:
        """Side 0's expected value after each step, or NaN where that is left to the rollout."""
        size, ways, leaves = len(self._rewards), self.settings.lookahead, self._leaves
        if not (ways and self.arena.self_play.any()):
            return np.full(size, np.nan)
        critic, expected, scratch = self.policy.layers(critic=True), np.zeros(size), self._steps.positions[:2].copy()
        for low in range(0, size, _LEAVES // ways):
            high = min(low + _LEAVES // ways, size)
            count = self.ruleset.kernel(look_ahead)(
                self._steps, self.n_envs, low, high, ways, scratch, self._table, leaves, expected
            )
            worth = leaves.weights[:count] * self._infer(critic, leaves.observations[:count])[:, 0]
            expected[low:high] += np.bincount(leaves.steps[:count] - low, worth, high - low)
        return expected

    def _infer(self, layers: Layers, observations: Array) -> Array:
        return run(layers, self._tensor(observations)).cpu().numpy()

    def _tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)
