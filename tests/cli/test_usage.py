"""Flags, exit statuses, streams and errors in the source."""

import json
import re
from pathlib import Path

import pytest


def test_version_and_help(dojo):
    assert re.fullmatch(r"dojo \d+\.\d+\.\d+\n", dojo("--version").stdout)
    assert "--typical" in dojo("build --help").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "a command must come first"),
        ("toon softmax.dojo", "there is no command 'toon'"),
        ("tune softmax.dojo --budget soon", "--budget takes a time"),
        ("tune softmax.dojo --budget 0", "--budget takes a time"),
        ("tune softmax.dojo --search greedy", "the searches are anneal, random, agent and llm"),
        ("explain softmax.dojo", "-o is required"),
        ("explain softmax.dojo -o p --budget 1 --schedule s", "excludes"),
        ("check", "FILE is required"),
        ("check softmax.dojo twice.dojo", "does not take 'twice.dojo'"),
        ("build softmax.dojo", "-o is required"),
        ("moves softmax.dojo --const w=w.npy", "does not take '--const'"),
        ("check softmax.dojo --size N", "--size takes NAME=COUNT, not 'N'"),
        ("check softmax.dojo --size N=-1", "not 'N=-1'"),
        ("check softmax.dojo --size N=1e3", "not 'N=1e3'"),
        ("check softmax.dojo --size N=1 --size N=2", "gives N twice"),
        ("check softmax.dojo --threads 0", "at least 1"),
        ("check softmax.dojo --seed -1", "--seed"),
        ("check softmax.dojo --target sparc", "unknown target 'sparc'"),
    ],
)
def test_bad_usage_has_status_2(dojo, line, message):
    assert message in dojo.error(line, status=2)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check absent.dojo", "cannot read absent.dojo: No such file"),
        ("check .", "Is a directory"),
        ("check /dev/zero", "over the limit"),
        ("check model.onnx", "cannot read model.onnx"),
        ("check softmax.dojo --size Q=1", "softmax has no size Q; its sizes are N and M"),
        ("check softmax.dojo --size N=1 --typical N=2", "both fixed and typical"),
        ("check softmax.dojo --kernel other", "has no kernel other; it has softmax"),
    ],
)
def test_bad_input_has_status_1(dojo, line, message):
    assert message in dojo.error(line)


def test_a_typo_gets_its_line_and_a_caret(dojo):
    Path("f.dojo").write_text("kernel f(x: f32[N]) -> y: f32[N]:\n    y[i] = expp(x[i])\n")
    heading, line, caret = dojo.error("build f.dojo -o out").splitlines()[:3]
    assert heading.startswith("f.dojo:2:12: error: ")
    assert caret.index("^") == line.index("expp")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "statement", ["y[i] = x[i] + w[i]", "y[i] = x[N]", "y[i] = x[i, i]", "y[i] = x[x[i]]"]
)
def test_a_wrong_shape_or_subscript_gets_its_place(dojo, statement):
    Path("f.dojo").write_text(f"kernel f(x: f32[N], w: f32[M]) -> y: f32[N]:\n    {statement}\n")
    assert re.match(r"f\.dojo:2:\d+: error: ", dojo.error("check f.dojo"))


def test_a_file_from_windows_reads_as_the_clean_one(dojo):
    text = Path("softmax.dojo").read_text().replace("    ", "\t").replace("\n", "  # größe\r\n")
    Path("windows.dojo").write_bytes(text.rstrip().encode("utf-8-sig"))
    assert dojo("check windows.dojo").stdout == dojo("check softmax.dojo").stdout


def test_check_prints_signatures_and_requirements(dojo):
    assert dojo("check --size M=8 softmax.dojo").stdout == "softmax(x: f32[N, 8]) -> y: f32[N, 8]\n"
    Path("f.dojo").write_text("kernel f(x: f32[L], pos: size) -> y: f32:\n    y = x[pos]\n")
    (kernel,) = dojo.json("check f.dojo")["kernels"]
    assert kernel["sizes"] == ["pos", "L"]
    assert kernel["parameters"][0] == {"name": "x", "role": "input", "type": "f32", "shape": ["L"]}
    assert len(kernel["requirements"]) == 1


@pytest.mark.parametrize(("line", "status"), [("check absent.dojo", 1), ("check", 2)])
def test_json_is_one_document_on_failure_too(dojo, line, status):
    result = dojo(line + " --json", status)
    assert json.loads(result.stdout)["error"] in result.stderr


def test_a_failed_write_to_standard_output_is_reported(dojo):
    with open("/dev/full", "w") as full:
        assert "No space left" in dojo.error("check softmax.dojo", stdout=full)
