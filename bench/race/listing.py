"""Times how long the game takes to list the legal moves of each fully scheduled suite kernel."""

import time

import tensordojo as td

from .cases import load_cases


def main() -> None:
    for case in load_cases("suite").values():
        game = td.Game(case.source, sizes=case.sizes, threads=2)
        game.expert()
        start = time.perf_counter()
        count = len(game.moves())
        print(f"{case.name:12} {count:4} moves in {1e3 * (time.perf_counter() - start):5.1f} ms")


if __name__ == "__main__":
    main()
