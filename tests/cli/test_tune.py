"""The tuner and its store, through the command. Nothing here depends on what is fastest."""

import json
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored"
SIZES = "--typical N=32 --size M=100 --threads 1"
TUNE = f"tune softmax.dojo {SIZES}"

pytestmark = pytest.mark.usefixtures("fresh_cache")


def measurements(dojo):
    return sum(task["measurements"] for task in dojo.json("store list")["tasks"])


def tune_until(dojo, count, ending, flags=""):
    """Ends a long search with a signal, once the store holds so many measurements."""
    with dojo.start(f"{TUNE} --budget 1h --json {flags}") as process:
        try:
            while measurements(dojo) < count:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.1)
            process.send_signal(ending)
            stdout, stderr = process.communicate(timeout=300)
        finally:
            process.kill()
    if ending == signal.SIGKILL:
        return None
    assert process.returncode == 0, stderr
    return json.loads(stdout)


def test_ctrl_c_keeps_the_best_and_builds_use_it_under_any_names(dojo):
    tuned = tune_until(dojo, 3, signal.SIGINT, "-o out")
    assert tuned["search"]["ending"] == "interrupted"
    assert tuned["search"]["best_seconds"] <= tuned["search"]["expert_seconds"]
    assert tuned["checked"] and Path("out/libsoftmax.so").exists()

    built = dojo.json(f"build softmax.dojo {SIZES} -o again")
    assert (built["schedule_origin"], built["moves"]) == ("store", tuned["moves"])

    source = Path("softmax.dojo").read_text()
    Path("renamed.dojo").write_text(source.replace("top", "peak").replace("total", "mass"))
    renamed = dojo.json(f"build renamed.dojo {SIZES} -o renamed")
    assert renamed["schedule_origin"] == "store"
    assert renamed["moves"] == [
        move.replace("top", "peak").replace("total", "mass") for move in tuned["moves"]
    ]
    other = dojo.json(f"build softmax.dojo {SIZES} --strict -o strict")
    assert other["schedule_origin"] == "expert"


def test_a_killed_search_goes_on_from_what_it_measured(dojo):
    tune_until(dojo, 3, signal.SIGKILL)
    known = measurements(dojo)
    resumed = tune_until(dojo, known + 1, signal.SIGTERM, "--search random")
    assert resumed["search"]["recalled"] == known >= 3


def test_two_tuners_share_a_store(dojo):
    with dojo.start("tune twice.dojo --size N=999 --threads 1 --budget 1h") as other:
        try:
            while len(dojo.json("store list")["tasks"]) < 1:
                assert other.poll() is None
                time.sleep(0.1)
            with dojo.start(f"{TUNE} --budget 1h") as process:
                while len(dojo.json("store list")["tasks"]) < 2:
                    assert process.poll() is None
                    time.sleep(0.1)
                process.terminate()
                assert "warning" not in process.communicate(timeout=300)[1]
        finally:
            other.kill()
    assert {task["name"] for task in dojo.json("store list")["tasks"]} == {"twice", "softmax"}


def test_a_budget_too_short_to_search_still_builds(dojo):
    result = dojo(f"{TUNE} --budget 0.001 -o out")
    assert "too short to search" in result.stderr
    assert Path("out/softmax.c").exists()


def test_a_damaged_store_is_set_aside(dojo, fresh_cache):
    fresh_cache.mkdir()
    (fresh_cache / "store.sqlite").write_text("not a database" * 100)
    assert "was damaged" in dojo("build twice.dojo -o out").stderr
    assert (fresh_cache / "store.sqlite.damaged-1").read_text() == "not a database" * 100


def test_results_survive_export_clear_and_import(dojo):
    added = dojo.json(f"store import {STORED}/export-1.json")
    assert added["bests"] == added["tasks"] > 0
    listed = dojo("store list").stdout
    assert dojo.json(f"store import {STORED}/export-1.json")["measurements"] == 0
    dojo("store export all.json")
    assert dojo.json("store clear")["measurements"] == added["measurements"]
    assert dojo.json("store list")["tasks"] == []
    dojo("store import all.json")
    assert dojo("store list").stdout == listed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "reads up to version 1"),
        ('"threads": 1', '"threads": "one"', "tasks[0].threads must be a whole number"),
        ('"open ', '"shut ', "does not replay"),
        ("\n}", "", "cut short"),
    ],
)
def test_a_bad_export_adds_nothing(dojo, old, new, message):
    Path("bad.json").write_text((STORED / "export-1.json").read_text().replace(old, new))
    assert message in dojo.error("store import bad.json")
    assert measurements(dojo) == 0


@pytest.mark.parametrize("command", ["store export", "explain twice.dojo -o"])
def test_a_kernel_is_not_replaced_by_a_slip(dojo, command):
    kernel = Path("softmax.dojo").read_text()
    assert "that file exists" in dojo.error(f"{command} softmax.dojo")
    assert Path("softmax.dojo").read_text() == kernel


def test_a_strict_task_is_listed_as_such(dojo):
    export = json.loads((STORED / "export-1.json").read_text())
    task = export["tasks"][0]
    strict = [task["kernel"][0], "    strict", *task["kernel"][1:]]
    export["tasks"].append(task | {"kernel": strict, "best": None})
    Path("both.json").write_text(json.dumps(export))
    dojo("store import both.json")
    assert sorted(task["strict"] for task in dojo.json("store list")["tasks"]) == [False, True]
    assert dojo("store list").stdout.count("softmax (strict)") == 1


def test_a_store_of_version_1_opens_whole(dojo, fresh_cache):
    fresh_cache.mkdir()
    with closing(sqlite3.connect(fresh_cache / "store.sqlite")) as database:
        database.executescript((STORED / "store-1.sql").read_text())
    dojo("store export all.json")
    expected = json.loads((STORED / "export-1.json").read_text())
    assert json.loads(Path("all.json").read_text())["tasks"] == expected["tasks"]
    # Equal keys show that tasks are still found under the fingerprints that were stored.
    assert dojo.json("store import all.json")["tasks"] == 0


@pytest.mark.parametrize("schedule", sorted(STORED.glob("*.schedule")), ids=lambda path: path.stem)
def test_schedules_of_version_1_replay(dojo, schedule):
    arguments = schedule.read_text().splitlines()[1].removeprefix("# ")
    suite = Path(__file__).parents[2] / "bench/suite"
    assert " vector(" in dojo(f"apply {suite}/{arguments} {schedule}").stdout


def test_explain_writes_one_page(dojo):
    Path("a<b>.dojo").write_text("# <script>alert(1)</script>\n" + Path("twice.dojo").read_text())
    Path("s.txt").write_text("open y\nvectorise y.i 8\n")
    dojo("explain 'a<b>.dojo' --size N=1000 --threads 1 --schedule s.txt -o pages/report.html")
    page = Path("pages/report.html").read_text()
    assert "<code>vectorise y.i 8</code>" in page
    assert "The roofline, with this kernel on it" in page
    assert "<script" not in page and "a<b>" not in page and "http:" not in page
    assert "would overwrite" in dojo.error("explain twice.dojo -o twice.dojo")
