"""Makes rulesets known to Certamen and to Gymnasium."""

from typing import TYPE_CHECKING

import gymnasium as gym

from certamen.envs.registry import add_ruleset

if TYPE_CHECKING:
    from certamen.envs.ruleset import Ruleset


def register_environment(ruleset: str, version: int = 0) -> None:
    name = f"certamen/{ruleset.title().replace('_', '')}-v{version}"
    if name not in gym.registry:
        gym.register(
            name,
            entry_point="certamen.environments:make_env",
            vector_entry_point="certamen.environments:make_vector_env",
            kwargs={"ruleset": ruleset},
            # The environment makes these checks itself, and the wrappers would add a third to a step's time.
            order_enforce=False,
            disable_env_checker=True,
        )


def register_ruleset(ruleset: "Ruleset") -> None:
    """Give a ruleset of your own every tool, and the environment `certamen/<Name>-v<version>`."""
    add_ruleset(ruleset)
    register_environment(ruleset.name, ruleset.version)
