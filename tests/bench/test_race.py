"""The parts of the benchmark's harness that need none of the peers."""

import dataclasses
import json
import os
import subprocess

import pytest

from race import table, timing
from race.cases import SETS, load_cases
from race.generated import write_cases
from race.results import Report, Result, Timing, resumable_results


def result(case, **seconds):
    timings = {name: Timing(value, [value], 0, 0, 0) for name, value in seconds.items()}
    return Result(case, 1, {"N": 4}, "digest", 1.5, timings)


@pytest.fixture
def report():
    results = [
        result("fast", dojo=0.001, eager=0.008, ort=0.016),
        result("slow", dojo=0.004, eager=0.003, ort=0.002),
        dataclasses.replace(result("wrong", eager=0.25, ort=0.5), failures={"dojo": "NaN"}),
    ]
    return Report({"processor": "abacus"}, {"dojo": "1"}, ["dojo", "eager", "ort"], 7, results)


@pytest.mark.parametrize("set_name", SETS)
def test_every_case_has_a_source_and_the_sizes_of_its_inputs(set_name):
    for case in load_cases(set_name).values():
        assert case.parameters(), case.name


@pytest.mark.parametrize("set_name", SETS)
def test_dojo_accepts_every_source(set_name):
    for source in {case.source for case in load_cases(set_name).values()}:
        done = subprocess.run([os.environ["DOJO"], "check", source], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_dojo_accepts_generated_cases_and_they_depend_only_on_seed_and_number(tmp_path):
    cases = write_cases(5, 40, tmp_path / "many")
    for case in cases.values():
        command = [os.environ["DOJO"], "check", case.source]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    for seed, is_same in [(5, True), (6, False)]:
        for name, case in write_cases(seed, 3, tmp_path / str(seed)).items():
            assert (case.source.read_text() == cases[name].source.read_text()) == is_same


def test_generated_cases_are_summed_up_by_family(report):
    named = zip(report.results, ["chain_0", "chain_7", "norm_3"], strict=True)
    report.results = [dataclasses.replace(each, case=name, sizes={}) for each, name in named]
    assert "| chain  |     2 |           2.00 |            50% |  0.50 |" in table.markdown(report)


def test_shapes_come_from_the_signature():
    x, w = load_cases("wider")["conv_strided"].parameters()
    assert (x.name, x.type, x.shape) == ("x", "f32", (8, 64, 56, 56))
    assert w.shape == (128, 64, 3, 3)


def test_the_summary_is_against_each_cases_best_peer(report):
    (summary,) = json.loads(report.to_json())["summaries"]
    assert summary["geometric_mean"] == pytest.approx(2)
    assert (summary["worst"], summary["worst_case"]) == (0.5, "slow")


def test_the_table_does_not_hide_a_failure(report):
    text = table.markdown(report)
    assert "on 2 of 3 cases" in text
    assert "| wrong |   failed |         250 |" in text


def test_resuming_keeps_only_complete_results_of_the_same_conditions(report, tmp_path):
    path = tmp_path / "results.json"
    assert resumable_results(path, report) == []
    path.write_text(report.to_json())
    assert resumable_results(path, report) == report.results[:2]
    assert resumable_results(path, dataclasses.replace(report, versions={"dojo": "2"})) == []


def test_the_order_of_turns_rotates(monkeypatch):
    order = []
    monkeypatch.setattr(timing, "_take_turn", lambda call: order.append(call()))
    timing.interleave({name: name.upper for name in "abc"}, rounds=3)
    assert "".join(order) == "ABCBCACAB"


def test_other_tuners_count_as_peers_and_other_builds_do_not():
    raced = result("matmul", dojo=0.001, expert=0.0005, open=0.0011, eager=0.004, tvm=0.002)
    assert (raced.best_peer(), raced.speedup()) == ("tvm", 2)
    contenders = ["dojo", "expert", "open", "eager", "tvm"]
    results = [raced, result("add", dojo=1, expert=1, open=1, eager=2)]
    text = table.markdown(Report({}, {}, contenders, 7, results, budget=30))
    assert "| matmul |     1.00 |    2.00 |" in text
    assert "failed" not in text


def test_the_leading_size_is_the_signatures_first():
    cases = load_cases("suite")
    assert [cases[name].leading_size() for name in ("bmm", "matmul", "attention")] == list("BMH")
