import json
import os
import pty
import select
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest

MOVES = "open y\nsplit y.i 64\nvectorise y.i.inner 8\n"
PLAY = "play twice.dojo --typical N=1000 --threads 1"


@pytest.fixture
def play(dojo, fresh_cache):
    def run(typed, flags="", **options):
        Path("typed").write_bytes(typed.encode())
        with open("typed") as lines:
            return dojo(f"{PLAY} {flags}", stdin=lines, **options)

    return run


def saved(path):
    return Path(path).read_text().removeprefix("# Dojo schedule, version 1\n")


def test_listed_moves_can_be_applied(dojo):
    assert "open y" in dojo("moves twice.dojo").stdout.splitlines()
    Path("s.txt").write_text(MOVES)
    moves = dojo("moves twice.dojo --schedule s.txt").stdout.splitlines()
    assert "parallel y.i.outer" in moves
    assert dojo.json("moves twice.dojo --schedule s.txt") == {
        "version": 1,
        "name": "twice",
        "moves": moves,
    }
    for move in moves:
        Path("more.txt").write_text(MOVES + move)
        dojo("apply twice.dojo more.txt")


def test_apply_prints_a_program_that_reads_back(dojo):
    Path("s.txt").write_text(MOVES)
    program = dojo("apply twice.dojo s.txt --size N=128").stdout
    assert "in 0..64 vector(8):" in program
    document = dojo.json("apply twice.dojo s.txt --size N=128")
    assert (document["program"], document["moves"]) == (program, MOVES.splitlines())
    Path("fast.dojo").write_text(program)
    dojo("check fast.dojo")


@pytest.mark.parametrize("command", ["apply {} ", "moves {} --schedule ", "play {} --schedule "])
def test_a_bad_schedule_is_reported_with_its_place(dojo, command):
    Path("s.txt").write_text("open y\nsplit y.k 4\n")
    start = command.format("twice.dojo")
    assert dojo.error(start + "s.txt").startswith("s.txt:2:7: error: cannot split y.k 4")
    assert "absent.txt" in dojo.error(start + "absent.txt")


def test_play_shows_each_change_and_its_time(play):
    result = play("open y\r\nvectorize y.i 8\nsplit y.k 2\nvectorise y.i 8  # lanes\nundo\nundo\n")
    assert "y[i] = 2 * x[i]" in result.stdout
    assert "-     for y.i in 0..N:\n+     for y.i in 0..N vector(8):\n" in result.stdout
    assert result.stdout.count("\ntime: ") == 5
    assert result.stderr.splitlines() == [
        "error: there is no move or command vectorize; did you mean 'vectorise'?",
        "error: cannot split y.k 2: there is no loop y.k",
    ]


def test_play_drops_saves_and_builds(play):
    result = play(MOVES + "drop 2\ndrop 9\ndrop 3\nhistory\nsave my moves.txt\nbuild out\n")
    assert "the later move 'vectorise y.i.inner 8' would be refused" in result.stderr
    assert "drop takes a number from 1 to 3" in result.stderr
    assert "  2  split y.i 64\n" in result.stdout
    assert saved("my moves.txt") == "open y\nsplit y.i 64\n"
    assert "y.i.inner" in Path("out/twice.dojo").read_text()
    assert "not saved" not in result.stderr


def test_play_hands_over_to_the_expert(dojo, play):
    document = json.loads(play("expert\nreset\nundo\n", "--json").stdout)
    built = dojo.json("build twice.dojo --typical N=1000 --threads 1 -o out")
    assert document["moves"] == built["moves"]
    assert document["seconds"] > 0


def test_unsaved_moves_can_be_resumed(play, fresh_cache):
    path = play("open y\nquit\nsplit y.i 2\n").stderr.split("--schedule ")[1].strip()
    assert Path(path).is_relative_to(fresh_cache)
    play("split y.i 64\nsave s.txt\n", f"--schedule {path}")
    assert saved("s.txt") == "open y\nsplit y.i 64\n"


def test_unsaved_moves_are_printed_if_they_cannot_be_kept(play):
    assert play("open y\n", env={"DOJO_CACHE": "twice.dojo"}).stderr.endswith("\nopen y\n")


def test_save_replaces_only_what_it_may(play):
    kernel = Path("twice.dojo").read_text()
    Path("twice.schedule").write_text("open\n")
    result = play("open y\nsave twice.dojo\nsave\n", status=1)
    assert "is not a schedule" in result.stderr
    assert "type 'save twice.schedule'" in result.stderr
    assert (Path("twice.dojo").read_text(), saved("twice.schedule")) == (kernel, "open\n")


def test_save_keeps_comments(play):
    Path("s.txt").write_text("# mine\nopen y  # first\n\nunroll y.i 2  # idea\n")
    play("drop 2\nsplit y.i 4\nsave\n", "--schedule s.txt")
    assert saved("s.txt") == "# mine\nopen y  # first\n\n# unroll y.i 2  # idea\nsplit y.i 4\n"


def test_a_missing_loop_brings_advice(play):
    errors = play("split i 2\nopen y\nsplit i 2\n").stderr.splitlines()
    assert errors[0].endswith("there is no loop i; 'open' turns statements into loops")
    assert errors[1].endswith("there is no loop i; did you mean 'y.i'?")


def test_help_explains_moves_and_commands(play):
    text = play("help\nhelp moves\nhelp merge\n").stdout
    assert "drop NUMBER" in text
    assert "  split LOOP SIZE " in text
    assert "merge STATEMENT INDEX\n" in text
    assert "merge LOOP\n  joins it with the loop directly inside\n  refused when: " in text


class Terminal:
    def __init__(self, dojo):
        self.screen, keyboard = pty.openpty()
        self.process = dojo.start(
            PLAY, env={"TERM": "dumb"}, stdin=keyboard, stdout=keyboard, stderr=keyboard
        )
        os.close(keyboard)

    def _await_line_editor(self):
        """libedit shows its prompt before it takes the keys, and a Ctrl-D in between is lost."""
        deadline = time.monotonic() + 120
        while termios.tcgetattr(self.screen)[3] & termios.ICANON:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def type(self, keys, *awaited):
        if keys:
            self._await_line_editor()
        os.write(self.screen, keys.encode())
        shown = ""
        for text in awaited:
            while text not in shown:
                assert select.select([self.screen], [], [], 120)[0], shown
                shown += os.read(self.screen, 1).decode()
            shown = ""


@pytest.fixture
def terminal(dojo, fresh_cache):
    terminals = []

    def start():
        terminals.append(Terminal(dojo))
        terminals[-1].type("", "dojo> ")
        return terminals[-1]

    yield start
    for started in terminals:
        started.process.kill()
        started.process.wait()
        os.close(started.screen)


def test_a_terminal_has_completion_and_history(terminal):
    first = terminal()
    first.type("ope\t\t\n", "for y.i in", "dojo> ")
    first.type("\x04", "were not saved")
    assert first.process.wait(120) == 0
    terminal().type("\x10\n", "open y", "for y.i in")


def test_a_killed_session_leaves_its_moves(terminal, fresh_cache):
    session = terminal()
    session.type("open y\n", "time: ")
    session.process.kill()
    assert [saved(path) for path in (fresh_cache / "unsaved").iterdir()] == ["open y\n"]


def test_an_interrupt_ends_a_piped_session(dojo, fresh_cache):
    with dojo.start(PLAY, stdin=subprocess.PIPE) as process:
        process.stdin.write("open y\nvectorise y.i 8\n")
        process.stdin.flush()
        while "vector(8)" not in process.stdout.readline():
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 1
        assert "were not saved" in process.stderr.read()
