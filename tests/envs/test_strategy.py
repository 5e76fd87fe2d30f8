import numpy as np
import pytest
from sampling import ROOT, every_ruleset, make, random_positions

from certamen import AgentError, load_agent, load_scenario
from certamen.envs.playthrough import Playthrough

SCENARIO = ROOT / "tests" / "files" / "samples" / "circles-short.toml"


def mix(strategy):
    """The probabilities of side 0's first choice, by name."""
    duel = Playthrough(load_scenario(SCENARIO))
    row = load_agent(strategy, SCENARIO).probabilities(duel.decisions(0))[0]
    return {duel.ruleset.actions.names[action]: row[action] for action in np.flatnonzero(row)}


SMALL, BIG = "die:4+stance:fire", "die:8+stance:fire"


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        (BIG, {BIG: 1}),
        ("die:4", {SMALL: 1}),
        ("stance:fire", {SMALL: 0.5, BIG: 0.5}),
        ("stance:fire+die:8", {BIG: 1}),
        (["die:4", "die:8"], {SMALL: 0.5, BIG: 0.5}),
        ({"die:4": 3, "die:8": 1, "die:12": 0}, {SMALL: 0.75, BIG: 0.25}),
    ],
)
def test_a_strategy_answers_with_names_parts_lists_or_weights(choice, expected):
    assert mix(lambda view, legal: choice) == expected


def test_a_strategy_reads_plain_values_by_name():
    def strategy(view, legal):
        assert legal == (SMALL, BIG)
        assert (view.me.magic_die, view["foe.traits"], view.circles[1].barriers, view.rounds_left) == (10, 1, 1, 2)
        assert dict(view.elements.items()) == {"fire": 1, "water": 0, "air": 0, "earth": 0}
        return legal[0]

    assert mix(strategy) == {SMALL: 1}


@every_ruleset
def test_none_leaves_the_choice_to_the_heuristic(name):
    passing, heuristic = load_agent(lambda view, legal: None, name), load_agent("heuristic", name)
    for duel in random_positions(name, 3):
        for side in duel.sides_to_move:
            assert passing.probabilities(duel.decisions(side)) == pytest.approx(
                heuristic.probabilities(duel.decisions(side))
            )


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (lambda view, legal: "die:12", "'die:12' is not legal now"),
        (lambda view, legal: view.me.enrgy, "unknown field 'enrgy'; did you mean 'energy'.*test_strategy.py, line"),
        (lambda view, legal: 3, "a strategy returns an action's name"),
        (lambda view, legal: [], "a strategy returns"),
        (lambda view, legal: {BIG: -1}, "a strategy returns"),
        (lambda view, legal: {BIG: float("nan")}, "a strategy returns"),
    ],
)
def test_a_strategys_mistake_is_named(strategy, message):
    with pytest.raises(AgentError, match=message):
        mix(strategy)


@pytest.mark.parametrize("answer", [lambda masks: ~masks, lambda masks: masks * np.nan, lambda masks: masks[:, 1:]])
def test_an_agent_with_no_legal_answer_is_refused(answer):
    class Broken:
        def probabilities(self, decisions):
            return answer(decisions.masks)

    with pytest.raises(AgentError, match="Broken"):
        make("circles", opponent=Broken(), side=1).reset(seed=0)


def test_a_strategy_is_found_in_a_file(tmp_path):
    (file := tmp_path / "my plans.py").write_text("def bold(view, legal):\n    return legal[-1]\n")
    assert mix(f"{file}:bold") == {BIG: 1}
    for name, message in ((f"{file}:bald", "did you mean 'bold'"), (file, "say which"), ("gone.py:a", "no such file")):
        with pytest.raises(AgentError, match=message):
            mix(name)


def test_an_agent_of_another_ruleset_is_refused():
    with pytest.raises(AgentError, match="plays chase, not circles"):
        mix(load_agent("heuristic", "chase"))
