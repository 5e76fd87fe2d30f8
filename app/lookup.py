"""Turns the names that users type into scenarios and agents."""

import os
import runpy
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from certamen.agents.heuristics import compiled_agent, styles_of
from certamen.agents.strategy import Strategy
from certamen.envs import scenario as scenarios
from certamen.envs.engine.decisions import Agent, seat_style
from certamen.envs.errors import AgentError, quoted, unknown
from certamen.envs.ruleset import Ruleset
from certamen.envs.scenario import Scenario, ScenarioLike

AgentLike = Agent | str | os.PathLike[str] | Callable[..., Any]
CharacterLike = str | os.PathLike[str] | Mapping[str, Any]


def load_scenario(
    scenario: ScenarioLike, character: CharacterLike | None = None, side: int = 0, ruleset: Ruleset | None = None
) -> Scenario:
    """From a ruleset's name, `ruleset:name`, a TOML file, or a dict. `character` replaces the side's sheet."""
    loaded = scenarios.load_scenario(scenario, ruleset)
    styles_of(loaded.ruleset)  # registers the compiled policy now, so that no kernel is compiled without it first
    return loaded if character is None else loaded.with_character(character, side)


def agent_names(ruleset: Ruleset) -> dict[str, str]:
    """The agents that have a name, each with a description."""
    return styles_of(ruleset)


def load_agent(agent: AgentLike, scenario: ScenarioLike) -> Agent:
    """From an agent's name, a bot file, `file.py:name`, a strategy function, or an agent, for this scenario."""
    loaded = load_scenario(scenario)
    found: Any = _named(os.fspath(agent), loaded) if isinstance(agent, str | os.PathLike) else agent
    if isinstance(found, type):
        found = found()
    if callable(found) and not isinstance(found, Agent):
        found = Strategy(found)
    if found is None:
        raise AgentError("an agent is a name, a path, a function or an object with probabilities(), not None")
    seat_style(found, loaded.ruleset)
    return found  # type: ignore[no-any-return]


def _named(text: str, scenario: Scenario) -> object:
    ruleset, name = scenario.ruleset, text.casefold().replace("-", "_")
    if name in styles_of(ruleset):
        return compiled_agent(ruleset, name)
    file, _, attribute = text.rpartition(":")
    if file.endswith(".py"):
        return _from_python(Path(file).expanduser(), attribute)
    if text.endswith(".py"):
        raise AgentError(f"say which function of {quoted(text)} is the strategy, as in {text}:name")
    raise AgentError(unknown("agent", text, agent_names(ruleset)))


def _from_python(path: Path, name: str) -> object:
    if not path.is_file():
        raise AgentError(f"cannot read {path}: there is no such file")
    defined = runpy.run_path(str(path))
    if name not in defined:
        raise AgentError(f"{path}: {unknown('strategy', name, [key for key in defined if not key.startswith('_')])}")
    return defined[name]
