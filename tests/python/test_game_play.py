import math
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import tensordojo as td
from tensordojo.gym import GameEnv

SOURCE = """
    kernel twice(größe: f32[N, M]) -> y: f32[N, M]:
        y[i, j] = 2 * größe[i, j]
"""
OPTIONS = {"sizes": {"M": 100}, "typical": {"N": 20}, "threads": 1}


@pytest.fixture
def game():
    return td.Game(SOURCE, **OPTIONS)


def test_rewards_add_up_to_the_speedup(game):
    source = game.program
    assert "open y" in game.moves()
    rewards = [game.step("open y"), game.step("vectorise y.j 16"), game.step("unroll y.i 2")]
    assert sum(rewards) == pytest.approx(math.log2(game.speedup()))
    assert game.timed_sizes == {"N": 20}
    game.undo()
    assert game.schedule == ["open y", "vectorise y.j 16"]
    assert game.step("unroll y.i 2") == rewards[2]
    game.reset()
    assert (game.program, game.schedule, game.speedup()) == (source, [], 1)


def test_a_position_can_be_saved_and_built(game, tmp_path):
    for move in ["open y", "unroll y.i 2", "split y.j 8"]:
        game.play(move)
    game.drop(-2)
    assert game.expert()
    game.save(tmp_path / "s.txt")
    other = td.Game(SOURCE, **OPTIONS)
    other.load(tmp_path / "s.txt")
    assert other.program == game.program
    x = np.arange(300, dtype=np.float32).reshape(3, 100)
    np.testing.assert_array_equal(other.compile()(x), 2 * x)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda game: game.step("split y.k 2"), "there is no loop y.k"),
        (lambda game: game.step(""), "cannot be empty"),
        (lambda game: game.step(3), "a move must be text"),
        (lambda game: game.play("open \ud800"), "a move must be text"),
        (lambda game: game.undo(), "nothing to undo"),
        (lambda game: game.drop(0), "there is no move 0"),
        (lambda game: game.load("absent.txt"), "absent.txt"),
        (lambda game: game.save(None), "must be a path"),
        (lambda game: td.Game(SOURCE, sizes={"K": 1}), "has no size K"),
    ],
)
def test_mistakes_raise_and_change_nothing(game, mistake, message):
    with pytest.raises(td.Error, match=message):
        mistake(game)
    assert game.schedule == []


def test_threads_share_a_game(game):
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(lambda _: game.seconds(), range(3)))) == 1


def test_the_package_does_not_need_gymnasium():
    script = (
        "import sys; sys.modules['gymnasium'] = None\n"
        "import tensordojo; print(tensordojo.Game.__name__); import tensordojo.gym"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "Game\n"
    assert "pip install 'tensordojo[gym]'" in result.stderr


@pytest.mark.parametrize("max_moves", [2, 1024])
def test_gymnasium_accepts_the_environment(max_moves):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(GameEnv(SOURCE, max_moves=max_moves, **OPTIONS))


def test_asynchronous_environments_give_the_program_or_refuse():
    options = {"source": SOURCE, "vectorization_mode": "async", **OPTIONS}
    with pytest.raises(td.Error, match="shared_memory"):
        gymnasium.make_vec("tensordojo/Game-v0", 2, **options)
    unshared = {"shared_memory": False}
    envs = gymnasium.make_vec("tensordojo/Game-v0", 2, vector_kwargs=unshared, **options)
    programs, _ = envs.reset()
    envs.close()
    assert list(programs) == [td.Game(SOURCE, **OPTIONS).program] * 2


def test_an_episode():
    env = gymnasium.make("tensordojo/Game-v0", source=SOURCE, max_steps=3, **OPTIONS)
    source, info = env.reset(seed=0)
    assert info["action_mask"].sum() == len(info["moves"]) + 1
    assert env.step(len(info["moves"]))[:4] == (source, 0, False, False)
    *_, info = env.step(info["moves"].index("open y"))
    program, reward, *ends, _ = env.step(info["moves"].index("vectorise y.j 16"))
    assert "vector(16)" in program
    assert reward == pytest.approx(math.log2(env.unwrapped.game.speedup()))
    assert ends == [False, True]
    env.reset()
    assert env.step(env.action_space.n - 1)[:4] == (source, 0, True, False)
