import copy
import pickle
import warnings

import numpy as np
import pytest
from gymnasium.spaces import Discrete
from pettingzoo.utils import (
    AssertOutOfBoundsWrapper,
    OrderEnforcingWrapper,
    TerminateIllegalWrapper,
    parallel_to_aec,
    turn_based_aec_to_parallel,
)
from sampling import any_legal, every_ruleset, make

from certamen import ActionError, aec_env, load_scenario, parallel_env

with warnings.catch_warnings(action="ignore"):  # it imports PettingZoo's own games in a deprecated way
    from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

UNOPPOSED = load_scenario("struggle:short").table()
UNOPPOSED["duelists"][1]["line_of_sight"] = False


def legal(env, observation):
    return [env.action_names[action] for action in np.flatnonzero(observation["action_mask"])]


def finish(env, rng):
    """Play an AEC duel to its end, and return all that each turn showed."""
    turns = []
    for agent in env.agent_iter():
        observation, _, terminated, truncated, _ = last = env.last()
        turns.append((agent, *last))
        env.step(None if terminated or truncated else any_legal(observation["action_mask"], rng))
    return turns


@every_ruleset
@pytest.mark.parametrize("scenario", ["default", "random"])
@pytest.mark.filterwarnings("ignore:No agents present but not all")  # a random struggle has 2 to 6 of its 6 sorcerers
def test_pettingzoos_own_tests_pass(name, scenario):
    scenario = f"{name}:{scenario}"
    api_test(aec_env(scenario))
    parallel_api_test(parallel_env(scenario))
    seed_test(lambda: aec_env(scenario))
    parallel_seed_test(lambda: parallel_env(scenario, on_illegal="random"))


@every_ruleset
def test_both_apis_play_the_duel_that_gymnasium_plays(name):
    """Everyone takes their last legal action, with the same seed."""

    class Last:
        def probabilities(self, decisions):
            return decisions.masks & (decisions.masks[:, ::-1].cumsum(axis=1)[:, ::-1] == 1)

    def last_legal(mask):
        return np.flatnonzero(mask)[-1]

    single = make(name, opponent=Last(), side=0)
    turns, together = aec_env(f"{name}:random"), parallel_env(f"{name}:random")
    for seed in range(10):
        (observation, info), ended = single.reset(seed=seed), False
        while not ended:
            observation, reward, ended, _, info = single.step(last_legal(info["action_mask"]))
        turns.reset(seed=seed)
        while not any(turns.terminations.values()):
            turns.step(last_legal(turns.last()[0]["action_mask"]))
        seen, _ = together.reset(seed=seed)
        while together.agents:
            seen, rewards, _, _, infos = together.step({a: last_legal(o["action_mask"]) for a, o in seen.items()})
        assert rewards == turns.rewards == {agent: reward * (1 - 2 * infos[agent]["side"]) for agent in infos}
        assert infos == turns.infos
        assert infos["duelist_0"]["outcome"] == info["outcome"]
        np.testing.assert_equal(seen["duelist_0"], turns.observe("duelist_0"))
        np.testing.assert_equal(seen["duelist_0"]["observation"], observation)


def test_each_sorcerer_is_an_agent_with_their_sides_view_and_reward():
    env = aec_env("struggle:coven")
    assert env.possible_agents == [f"duelist_{index}" for index in range(6)]
    env.reset(seed=0)
    asked = []
    for _ in range(5):
        asked.append(int(env.agent_selection[-1]))
        observation = env.last()[0]["observation"]
        assert observation[env.observation_names.index(f"sorcerers.{asked[-1]}.decides")] == 1
        ally = env.observe(f"duelist_{(asked[-1] + 2) % 6}")
        assert np.array_equal(ally["observation"], observation)
        assert legal(env, ally) == ["wait"]
        env.step(env.action_names.index("join"))
    assert asked == [1, 3, 5, 2, 4]
    rewards = {agent: reward for agent, _, reward, ended, _, _ in finish(env, np.random.default_rng(0)) if ended}
    assert [rewards[agent] for agent in env.possible_agents] == [rewards["duelist_0"], -rewards["duelist_0"]] * 3


@pytest.mark.parametrize("name", ["classic", "pentagram", "circles"])
def test_a_secret_choice_changes_nothing_that_the_other_side_is_shown(name):
    env = aec_env(name, render_mode="ansi")
    env.reset(seed=0)
    while not legal(env, env.last()[0])[0].startswith(("shield", "card", "die")):
        env.step(env.last()[0]["action_mask"].argmax())
    shown = []
    for action in np.flatnonzero(env.last()[0]["action_mask"]):
        twin = copy.deepcopy(env)
        twin.step(action)
        shown.append((twin.agent_selection, twin.last(), twin.render(), twin.state()))
    assert shown[0][0] == "duelist_1"
    for other in shown[1:]:
        np.testing.assert_equal(other, shown[0])


def test_in_parallel_a_secret_move_is_one_step_and_others_wait():
    env = parallel_env("circles")
    seen, _ = env.reset(seed=0)
    assert [len(legal(env, observation)) for observation in seen.values()] == [20, 20]
    small, big = (env.action_names.index(f"die:{size}+stance:air") for size in (4, 12))
    seen = env.step({"duelist_1": big, "duelist_0": small})[0]
    assert legal(env, seen["duelist_0"]) == ["wait"]
    assert "effect:strike+tap:no" in legal(env, seen["duelist_1"])
    assert not any(env.step({"duelist_1": seen["duelist_1"]["action_mask"].argmax()})[2].values())


def test_a_duel_with_no_decision_takes_one_wait():
    env = aec_env(UNOPPOSED)
    env.reset(seed=0)
    assert (legal(env, env.last()[0]), env.last()[2]) == (["wait"], False)
    env.step(0)
    assert env.rewards == {"duelist_0": 1, "duelist_1": -1}
    env = parallel_env(UNOPPOSED)
    env.reset(seed=0)
    assert env.step({"duelist_0": 0, "duelist_1": 0})[1] == {"duelist_0": 1, "duelist_1": -1}


def test_an_illegal_action_forfeits_raises_or_is_replaced():
    env = aec_env("chase")
    env.reset(seed=0)
    env.step(0)
    assert env.rewards == {"duelist_0": -1.25, "duelist_1": 1.25}
    assert env.last()[4] == {"side": 0, "illegal_action": True, "outcome": "loss"}
    env = aec_env("chase", on_illegal="raise")
    env.reset(seed=0)
    with pytest.raises(ActionError, match=r"duelist_0: wait is not legal now.*edge:forces"):
        env.step(0)
    env = aec_env("chase", on_illegal="random")
    env.reset(seed=0)
    env.step(0)
    assert (env.agent_selection, env.infos["duelist_0"]) == ("duelist_1", {"side": 0, "illegal_action": True})


def test_in_parallel_each_side_that_breaks_the_rules_forfeits():
    env = parallel_env("chase")
    choice = env.reset(seed=0)[0]["duelist_0"]["action_mask"].argmax()
    assert env.step({"duelist_0": choice, "duelist_1": choice})[1] == {"duelist_0": 1.25, "duelist_1": -1.25}
    env.reset(seed=0)
    assert env.step({"duelist_0": 0, "duelist_1": choice})[1] == {"duelist_0": -1.25, "duelist_1": -1.25}


@pytest.mark.parametrize("action", [-1, -2, 10**6, 2**70, 1.0, "1", None, [1], np.array([1, 2]), np.array([1])])
def test_a_malformed_action_is_refused_and_the_duel_goes_on(action):
    turns, together = aec_env("pentagram"), parallel_env("pentagram")
    turns.reset(seed=0)
    choice = together.reset(seed=0)[0]["duelist_0"]["action_mask"].argmax()
    with pytest.raises(ActionError, match="whole number from 0 to"):
        turns.step(action)
    with pytest.raises(ActionError, match="duelist_1: an action is a whole number"):
        together.step({"duelist_0": choice, "duelist_1": action})
    turns.step(choice)
    assert turns.agent_selection == "duelist_1"
    assert not any(together.step({"duelist_0": choice, "duelist_1": choice})[2].values())


def test_steps_out_of_turn_are_refused():
    turns, together = aec_env("chase"), parallel_env("chase")
    for step in (lambda: turns.step(1), turns.last, lambda: together.step({})):
        with pytest.raises(ActionError, match="call reset"):
            step()
    turns.reset(seed=0)
    turns.step(0)
    with pytest.raises(ActionError, match="only action is None"):
        turns.step(1)
    together.reset(seed=0)
    for actions, cause in (({}, "has a choice"), ({"duelist_0": 3, "bob": 0}, "unknown agent"), ([3, 0], "a dict")):
        with pytest.raises(ActionError, match=cause):
            together.step(actions)


def test_max_steps_truncates():
    env = aec_env("circles", max_steps=3)
    env.reset(seed=0)
    turns = finish(env, np.random.default_rng(0))
    assert [turn[2:5] for turn in turns] == [(0, False, False)] * 3 + [(0, False, True)] * 2
    env = parallel_env("circles", max_steps=1, on_illegal="random")
    env.reset(seed=0)
    assert all(env.step({"duelist_0": 1, "duelist_1": 1})[3].values())
    assert env.agents == []


def test_reset_can_change_the_scenario():
    env = aec_env("struggle:short")
    env.reset(options={"scenario": "coven"})
    assert len(env.agents) == len(env.possible_agents) == 6


@every_ruleset
def test_a_copy_goes_on_identically_and_rendering_changes_no_play(name):
    env, rendered = aec_env(f"{name}:random"), aec_env(f"{name}:random", render_mode="ansi")
    for each in (env, rendered):
        each.reset(seed=1)
        each.step(each.last()[0]["action_mask"].argmax())
    twins = [rendered, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = finish(env, np.random.default_rng(0))
    for twin in twins:
        np.testing.assert_equal(finish(twin, np.random.default_rng(0)), expected)
    assert "Bryony" in rendered.render()


def test_human_rendering_prints_each_line_once(capsys):
    printing, text = (aec_env("classic:short", render_mode=mode) for mode in ("human", "ansi"))
    for env in (printing, text):
        env.reset(seed=0)
        finish(env, np.random.default_rng(0))
    printed = capsys.readouterr().out
    assert len(printed) > 200
    assert text.render().startswith(printed)


def test_the_action_space_samples_evenly_within_a_mask_and_otherwise_as_gymnasiums_does():
    space = aec_env("struggle").action_space("duelist_0")
    assert space == Discrete(11)
    mask = np.isin(np.arange(11), (2, 3, 10)).astype(np.int8)
    space.seed(0)
    assert np.bincount([space.sample(mask) for _ in range(3000)]) == pytest.approx(1000 * mask.astype(int), rel=0.1)
    assert space.sample(0 * mask) == 0
    for bad in (2 * mask, mask.astype(bool), mask[1:]):
        with pytest.raises((AssertionError, TypeError, ValueError)):
            space.sample(bad)


def test_pettingzoos_wrappers_work():
    def wrapped():
        return OrderEnforcingWrapper(AssertOutOfBoundsWrapper(TerminateIllegalWrapper(aec_env("struggle"), -1)))

    api_test(wrapped())
    parallel_api_test(turn_based_aec_to_parallel(aec_env("struggle")), 5)
    api_test(parallel_to_aec(parallel_env("circles")))
