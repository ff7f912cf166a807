"""`dojo cache`."""

import shutil
from pathlib import Path

STORED = Path(__file__).parents[1] / "stored"


def test_it_removes_libraries_and_nothing_else(dojo, fresh_cache):
    assert dojo.json("cache size")["bytes"] == dojo.json("cache clear")["removed_bytes"] == 0
    dojo(f"store import {STORED}/export-1.json")
    tuned = dojo("store list").stdout
    (fresh_cache / "policies").mkdir()
    policy = shutil.copy(STORED / "policy-1.json", fresh_cache / "policies/structure.json")
    dojo("build twice.dojo -o out")

    size = dojo.json("cache size")
    (library,) = (fresh_cache / "libraries").iterdir()
    (section,) = (each for each in size["sections"] if each["name"] == "libraries")
    assert 0 <= section["bytes"] - library.stat().st_size < 4096
    assert "libraries" in dojo("cache size").stdout
    assert dojo.json("cache prune")["removed_entries"] == 0
    assert dojo.json("cache prune --limit 5kB")["bytes"] <= 5000
    dojo("cache clear")
    assert dojo.json("cache size")["entries"] == 0 and not library.exists()
    assert dojo("store list").stdout == tuned and policy.exists()


def test_the_limit_is_from_the_environment(dojo, fresh_cache):
    assert dojo.json("cache size", env={"DOJO_CACHE_LIMIT": "2 MiB"})["limit"] == 2 << 20
    bad = {"DOJO_CACHE_LIMIT": "plenty"}
    assert "$DOJO_CACHE_LIMIT: 'plenty' is not an amount" in dojo.error("cache prune", env=bad)
    assert "--limit: " in dojo.error("cache prune --limit plenty", status=2)
