"""The balance tools, for the names and paths that users pass."""

import os
from collections.abc import Iterable, Mapping

from certamen.agents.heuristics import styles_of
from certamen.agents.shipped import has_shipped_bot
from certamen.agents.solver.building import Progress
from certamen.envs.scenario import Scenario, ScenarioLike
from certamen.evaluation.tournament import Benchmark, round_robin
from certamen.lookup import AgentLike, CharacterLike, load_agent, load_scenario


def benchmark(
    scenario: ScenarioLike,
    agents: Iterable[AgentLike] | Mapping[str, AgentLike] = (),
    *,
    duels: int | None = None,
    seed: int = 0,
    character: CharacterLike | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Benchmark:
    """A round robin of `duels` for each pair. A mapping gives the agents names of your own.

    With no agent it ranks the ruleset's quick built-in ones, and a lone agent meets the baselines.
    """
    loaded = load_scenario(scenario, character)
    entrants = [(name, load_agent(agent, loaded)) for name, agent in _entrants(agents, loaded)]
    return round_robin(loaded, entrants, duels, seed, workers, progress)


def _entrants(agents: Iterable[AgentLike] | Mapping[str, AgentLike], scenario: Scenario) -> list[tuple[str, AgentLike]]:
    if isinstance(agents, Mapping):
        named = [(str(name), agent) for name, agent in agents.items()]
    else:
        alone = isinstance(agents, str) or not isinstance(agents, Iterable)
        named = [(_name_of(agent), agent) for agent in ([agents] if alone else agents)]
    if len(named) > 1:
        return named
    built_in = list(styles_of(scenario.ruleset))
    if named:
        built_in = [name for name in built_in if name in ("random", "heuristic") and name != named[0][0]]
    elif has_shipped_bot(scenario.ruleset):
        built_in.append("bot")
    if len(named) + len(built_in) < 2:
        built_in.append("search:200")
    return named + [(name, name) for name in built_in]


def _name_of(agent: object) -> str:
    if isinstance(agent, str | os.PathLike):
        return str(os.fspath(agent))
    return str(getattr(agent, "__name__", type(agent).__name__.lower()))
