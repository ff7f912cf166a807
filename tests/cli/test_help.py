"""Help, completion, and flags that mean the same everywhere."""

import os
import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest


def completions(dojo, words):
    return dojo(f"__complete {words}").stdout.split()


def commands(dojo):
    groups = ("store", "cache")
    inner = [f"{group} {name}" for group in groups for name in completions(dojo, f"{group} ''")]
    return [*completions(dojo, "''"), *inner]


def test_each_commands_help_ends_with_an_example_of_it(dojo):
    assert {"build", "scale", "store export"} <= set(commands(dojo))
    for command in commands(dojo):
        assert f"Example:\n  dojo {command}" in dojo(f"{command} --help").stdout


def test_a_flag_takes_the_same_kind_of_value_everywhere(dojo):
    forms = defaultdict(set)
    for command in commands(dojo):
        for flag, form in re.findall(r"^  (--[\w-]+) ?(\S*)", dojo(f"{command} -h").stdout, re.M):
            forms[flag].add("" if form in ("Needs:", "Excludes:") else form.partition("=")[0])
    assert forms["--budget"] == {"TIME"}
    # docs/command.md tells of the one that differs.
    assert [flag for flag in forms if len(forms[flag]) > 1] == ["--value"]


def test_a_slip_in_a_command_gets_a_suggestion(dojo):
    assert "did you mean 'build'?" in dojo.error("biuld softmax.dojo", status=2)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("b", ["build", "bench"]),
        ("cache ''", ["size", "prune", "clear"]),
        ("build f.dojo --forc", ["--force"]),
        ("store ex", ["export"]),
        ("tune f.dojo --bu", ["--budget"]),
        ("check f.dojo --bu", []),
        ("build --target av", ["avx2", "avx512"]),
        ("completion ''", ["bash", "fish", "zsh"]),
        ("build ''", []),
    ],
)
def test_completions_follow_the_grammar(dojo, words, expected):
    assert completions(dojo, words) == expected


@pytest.mark.parametrize(
    ("shell", "ask"),
    [
        ("bash", 'COMP_WORDS=(dojo tune --bu); COMP_CWORD=2; _dojo; echo "${COMPREPLY[@]}"'),
        ("zsh", "compadd() { print -- ${(P)2}; }; words=(dojo tune --bu); CURRENT=3; _dojo"),
        ("fish", "complete --do-complete 'dojo tune --bu'"),
    ],
)
def test_each_shells_script_completes(dojo, shell, ask, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"there is no {shell}")
    Path("script").write_text(dojo(f"completion {shell}").stdout)
    start = "autoload compinit; compinit -u; " if shell == "zsh" else ""
    done = subprocess.run(
        [shell, "-c", f"{start}source ./script; {ask}"],
        env={"HOME": tmp_path, "PATH": f"{Path(dojo.program).parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["--budget"], done.stderr


@pytest.mark.parametrize(("no_color", "is_coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(dojo, no_color, is_coloured):
    Path("moves.txt").write_text("open y\n")
    screen, terminal = os.openpty()
    with open("moves.txt") as moves:
        environment = {"NO_COLOR": no_color, "TERM": "xterm"}
        dojo("play twice.dojo --size N=64", stdin=moves, stdout=terminal, env=environment)
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"for y.i" in shown
    assert (b"\x1b[" in shown) == is_coloured
