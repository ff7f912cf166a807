"""The game as a Gymnasium environment. Importing this module registers `tensordojo/Game-v0`."""

import dataclasses
import os
import string
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from tensordojo._core import Error
from tensordojo._game import Game
from tensordojo._options import parse_integer

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "tensordojo.gym needs Gymnasium: pip install 'tensordojo[gym]'", name=error.name
    ) from error

__all__ = ["GameEnv"]

_ID = "tensordojo/Game-v0"
_LONGEST_PROGRAM = 1 << 22


class _ProgramText(gymnasium.spaces.Text):
    """Text that refuses shared memory, from which Gymnasium reads it only before it is written."""


@gymnasium.vector.utils.create_shared_memory.register(_ProgramText)
def _refuse_shared_memory(*_: object, **__: object) -> NoReturn:
    raise Error("a program cannot be in shared memory: give vector_kwargs={'shared_memory': False}")


class GameEnv(gymnasium.Env[str, int | np.integer[Any]]):
    """Observes the program's text, and rewards a move as `Game.step` does.

    Action `i` plays `info["moves"][i]`, and the last action ends the episode. Any other, which
    `info["action_mask"]` marks with 0, changes nothing and earns 0.

    Args:
        source: A path or text, as for `Game`, which also takes the `options`.
        max_steps: An episode is truncated after this many actions.
        max_moves: How many of the legal moves have an action.
        render_mode: With `ansi`, `render` returns the program.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        source: str | os.PathLike[str],
        *,
        max_steps: int = 64,
        max_moves: int = 1024,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise Error(f"render_mode must be 'ansi' or None, not {render_mode!r:.80}")
        self._max_steps = parse_integer("max_steps", max_steps, least=1)
        self._stop = parse_integer("max_moves", max_moves, least=1, bits=24)
        self._steps = 0
        self.game = Game(source, **options)
        self.render_mode = render_mode
        self.action_space = gymnasium.spaces.Discrete(self._stop + 1)
        # Moves make new names only from the old ones and ASCII.
        letters = "".join(sorted(set(string.printable + self.game.program)))
        self.observation_space = _ProgramText(_LONGEST_PROGRAM, charset=letters)
        arguments = {"source": source, "max_steps": max_steps, "max_moves": max_moves}
        self.spec = dataclasses.replace(
            gymnasium.spec(_ID), kwargs={**arguments, "render_mode": render_mode, **options}
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        self.game.reset()
        self._steps = 0
        return self.game.program, self._info()

    def step(self, action: int | np.integer[Any]) -> tuple[str, float, bool, bool, dict[str, Any]]:
        chosen = parse_integer("an action", action)
        if chosen > self._stop:
            raise Error(f"an action must be at most {self._stop}, not {chosen}")
        moves = self._moves()
        reward, fault = self._play(moves[chosen]) if chosen < len(moves) else (0.0, "")
        self._steps += 1
        terminated = chosen == self._stop
        truncated = not terminated and self._steps >= self._max_steps
        return self.game.program, reward, terminated, truncated, self._info(fault)

    def render(self) -> Any:
        return self.game.program if self.render_mode == "ansi" else None

    def action_masks(self) -> NDArray[np.int8]:
        """1 for each action that does something."""
        mask = np.zeros(self._stop + 1, np.int8)
        mask[: len(self._moves())] = 1
        mask[self._stop] = 1
        return mask

    def _moves(self) -> list[str]:
        return self.game.moves()[: self._stop]

    def _play(self, move: str) -> tuple[float, str]:
        # If not even the present program can be timed, that is no fault of the move.
        self.game.seconds()
        try:
            return self.game.step(move), ""
        except Error as error:
            return 0.0, str(error)

    def _info(self, fault: str = "") -> dict[str, Any]:
        return {"moves": self._moves(), "action_mask": self.action_masks(), "fault": fault}


gymnasium.register(_ID, entry_point=f"{__name__}:GameEnv")
