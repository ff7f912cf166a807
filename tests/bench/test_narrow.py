"""The parts of the races of narrow types that need neither OpenVINO, oneDNN nor MKL."""

import functools
import os
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest

from narrow import matmul_table, native
from narrow.matmul_race import Entry, race
from narrow.measure import Led
from narrow.product import TYPES, Product
from narrow.table import Row, Table, print_table
from zoo.tasks import NEW_TOKENS, TASKS

SIZE = 64


def multiply(product):
    product.c[:] = product.a.astype(np.float64) @ product.b.astype(np.float64)


def race_against(forms, kind, constant, directory):
    make_product = functools.partial(Product, kind, SIZE, constant)
    matmul_table.build(kind, make_product(), 1, Path(os.environ["DOJO"]), directory)
    return race(make_product, directory, forms, rounds=1)


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("kind", TYPES)
def test_dojo_is_right_and_a_peers_right_form_beats_its_faster_wrong_one(kind, constant, tmp_path):
    def forms(product):
        return {"idle": lambda: None, "right": lambda: multiply(product)}

    dojo, peer = race_against(forms, kind, constant, tmp_path)
    assert (dojo.fault, peer.fault, peer.form) == ("", "", "right")


def test_a_missing_peer_is_reported_and_dojo_still_timed(tmp_path):
    dojo, peer = race_against(lambda _: native.load("no_such_peer"), "f32", False, tmp_path)
    row = matmul_table.row(dojo, peer, "Peer")
    assert dojo.seconds > 0
    assert row.cells[1:3] == ["-", "-"]
    assert row.cells[-1].startswith("Dojo is right; Peer cannot be loaded")


def test_integers_must_be_exact():
    product = Product("u8", SIZE, constant=False)

    def off_by_one():
        multiply(product)
        product.c[3, 5] += 1

    assert product.fault(off_by_one).startswith("wrong by")


def test_only_a_wrong_result_of_dojos_is_a_failure():
    right, wrong = Entry("", 0.01, ""), Entry("", 0.005, "wrong by 0.2")
    row = matmul_table.row(right, wrong, "Peer")
    assert (row.cells[2], row.cells[-1]) == ("0.50", "Dojo is right; Peer is wrong by 0.2")
    assert not row.dojo_is_wrong
    assert matmul_table.row(wrong, right, "Peer").dojo_is_wrong


def test_a_led_model_is_fed_the_exact_models_tokens():
    class Stubborn:
        def decode(self, inputs, past):
            fed.append(inputs["input_ids"][0, -1])
            return np.zeros((1, 1, NEW_TOKENS))

    fed = []
    TASKS["gpt2"].make_work(np.random.default_rng(0))(Led(Stubborn(), np.eye(NEW_TOKENS)))
    assert fed[1:] == list(range(NEW_TOKENS - 1))


def test_each_thread_count_has_the_mean_of_its_own_chosen_cases(capsys):
    def measure(case, threads, _):
        return Row(["x", "y"], {"a": 1, "b": 4, "c": 100}[case] * threads)

    table = Table("Title", ["Case", "Threads", "Time", "Ratio"], ["a", "b", "c"], measure, "Ratio")
    print_table(table, Namespace(cases=["a", "b"], threads=[1, 2]))
    assert [line for line in capsys.readouterr().out.splitlines() if "mean" in line] == [
        "| **Geometric mean** | 1 | | 2.00 |",
        "| **Geometric mean** | 2 | | 4.00 |",
    ]
