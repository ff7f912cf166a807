"""`dojo learn`, and the policies that it saves."""

import json
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored/policy-1.json"
TASK = "softmax.dojo --size N=32 --size M=256 --threads 1 --budget 1h"
AGENT = f"tune {TASK} --search agent --measurements 4"


def test_learning_searches_the_files_and_later_runs_start_from_it(dojo, fresh_cache):
    learnt = dojo.json(f"learn twice.dojo {TASK} --start plain --measurements 8")
    policy = fresh_cache / "policies/structure.json"
    assert learnt["file"] == str(policy)
    assert learnt["tasks"] == 2
    assert learnt["moves"] >= 8
    assert any(json.loads(policy.read_text())["weights"]["straight"])
    assert dojo.json(AGENT)["search"]["policy"] == str(policy)

    policy.write_text("{")
    assert "remove it, or give `--policy none`" in dojo.error(AGENT)
    assert dojo.json(f"{AGENT} --policy none")["search"]["policy"] is None


def test_it_learns_from_what_any_search_has_stored(dojo, fresh_cache):
    assert "there is nothing to learn from" in dojo.error("learn")
    dojo(f"tune {TASK} --search anneal --measurements 6")
    assert dojo.json("learn -o mine/first.json")["moves"] > 0
    dojo("learn -o mine/second.json")
    assert Path("mine/first.json").read_text() == Path("mine/second.json").read_text()
    assert not (fresh_cache / "policies/structure.json").exists()


def test_the_agent_starts_from_the_built_in_policy(dojo, fresh_cache):
    search = dojo.json(AGENT)["search"]
    assert (search["policy"], len(search["speeds"])) == ("built-in", 4)


def test_it_replaces_no_other_kind_of_file(dojo):
    source = Path("twice.dojo").read_text()
    assert "that exists, and is not a policy" in dojo.error("learn softmax.dojo -o twice.dojo")
    assert Path("twice.dojo").read_text() == source


def test_a_policy_of_version_1_opens(dojo, fresh_cache):
    assert len(dojo.json(f"{AGENT} --start plain --policy {STORED}")["search"]["speeds"]) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "it is of version 2, and this Dojo reads version 1"),
        ({"format": "other"}, "it is not what `dojo learn` writes"),
        ({"tasks": "many"}, "its 'tasks' is missing, or of the wrong type"),
        ({"weights": {"w1": [1e30]}}, "'w1' are not a list of moderate numbers"),
        ({"weights": {"straight": [1]}}, "are missing, or of the wrong length"),
    ],
)
def test_a_bad_policy_is_named_with_its_fault(dojo, change, message):
    Path("bad.json").write_text(json.dumps(json.loads(STORED.read_text()) | change))
    error = dojo.error(f"{AGENT} --policy bad.json")
    assert "cannot use the policy bad.json" in error
    assert message in error
