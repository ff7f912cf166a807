"""Optimisation as a game: play moves, and be rewarded with measured speed."""

import operator
import os
import warnings
from collections.abc import Mapping
from typing import SupportsIndex

from tensordojo import _core
from tensordojo._core import Error, Kernel
from tensordojo._options import parse_options, parse_source


class Game:
    """A kernel and the moves played on it so far.

    The arguments are those of `compile`. A move is text, as in `"split c.i 6"`. Nothing is
    compiled until a time is needed, and each program is timed only once. A call that raises
    leaves the game as it was.
    """

    def __init__(
        self,
        source: str | os.PathLike[str],
        *,
        sizes: Mapping[str, int] | None = None,
        typical: Mapping[str, int] | None = None,
        threads: int | None = None,
        target: str = "host",
        strict: bool = False,
        name: str | None = None,
        kernel: str | None = None,
        seed: int = 0,
        unchecked: bool = False,
    ) -> None:
        options = parse_options(
            sizes=sizes,
            typical=typical,
            threads=threads,
            target=target,
            strict=strict,
            name=name,
            kernel=kernel,
            seed=seed,
        )
        options.unchecked = bool(unchecked)
        parsed = parse_source(source)
        if isinstance(parsed, bytes):
            self._game = _core.Game.of_text(parsed, options)
        else:
            self._game = _core.Game.of_file(parsed, options)

    @property
    def program(self) -> str:
        """The present program, in the notation."""
        return self._game.program()

    @property
    def schedule(self) -> list[str]:
        """The moves played."""
        return self._game.schedule()

    @property
    def timed_sizes(self) -> dict[str, int]:
        """The values of the open sizes at which programs are timed."""
        return self._game.timed_sizes()

    def moves(self) -> list[str]:
        """The legal moves. One that takes a number is listed with a few; others may be legal."""
        return self._game.moves()

    def step(self, move: str) -> float:
        """Play a move, and return log2(time before / time after): 1 if it halves the time.

        Raises:
            Error: The move is refused, or a program cannot be timed.
        """
        return self._game.step(_move(move))

    def play(self, move: str) -> None:
        """Play a move without timing it."""
        self._game.play(_move(move))

    def undo(self) -> None:
        """Take back the last move, `drop` or `expert`."""
        if not self._game.undo():
            raise Error("there is nothing to undo")

    def drop(self, index: int) -> None:
        """Take out `schedule[index]`, unless a later move needs it."""
        count = len(self.schedule)
        if not isinstance(index, SupportsIndex) or not -count <= operator.index(index) < count:
            raise Error(f"there is no move {index!r:.80} in a schedule of {count}")
        self._game.drop(operator.index(index) % count)

    def reset(self) -> None:
        """Return to the source. Measured times are kept."""
        self._game.reset()

    def seconds(self) -> float:
        """The measured time of one call."""
        return self._game.seconds()

    def speedup(self) -> float:
        """The source's time over the present program's."""
        return self._game.speedup()

    def hint(self) -> str | None:
        """A move that is measured to help, alone or with the hints after it, if one is found."""
        return self._game.hint()

    def expert(self) -> bool:
        """Let the expert go on from here. False if it finds nothing to improve."""
        return self._game.expert()

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the moves as a schedule. It keeps the comments of one that it replaces.

        A file that is not a schedule is replaced only with `force`.
        """
        self._game.save(_path(path), bool(force))

    def load(self, path: str | os.PathLike[str]) -> None:
        """Play the moves of a schedule, from here."""
        self._game.load(_path(path))

    def compile(self) -> Kernel:
        """Build and check the present program."""
        built = self._game.compile()
        for warning in built._warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        return built

    def __str__(self) -> str:
        return self.program


def _move(move: object) -> str:
    if isinstance(move, str) and (words := " ".join(move.split())).isprintable():
        return words
    raise Error(f"a move must be text such as 'split c.i 6', not {move!r:.80}")


def _path(path: object) -> str | os.PathLike[str]:
    if isinstance(path, str | os.PathLike) and b"\0" not in os.fsencode(path):
        return path
    raise Error(f"a schedule's file must be a path, not {path!r:.80}")
