from typing import Annotated

import typer

from certamen.commands.common import AsJson, Character, ScenarioName, Seed, console, print_json, status_line


def benchmark(
    scenario: ScenarioName,
    agents: Annotated[list[str] | None, typer.Argument(metavar="[AGENT]...")] = None,
    duels: Annotated[int | None, typer.Option(help="For each pair.")] = None,
    character: Character = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Play a round robin, and rate the agents."""
    from certamen import analysis

    with status_line("Loading the agents") as progress:
        result = analysis.benchmark(
            scenario, agents or (), duels=duels, seed=seed, character=character, progress=progress
        )
    print_json(result.to_dict()) if as_json else console().print(repr(result))


COMMANDS = {"benchmark": benchmark}
