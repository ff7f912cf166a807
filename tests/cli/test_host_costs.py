"""`dojo targets --measure`."""

import json


def test_measured_costs_are_the_hosts_until_their_file_goes(dojo, fresh_cache):
    usual = json.loads(dojo("targets host").stdout)
    measured = json.loads(dojo("targets --measure").stdout)
    assert measured["costs"]["memory_line"] > 0
    assert json.loads(dojo("targets host").stdout) == measured
    assert "costs" not in json.loads(dojo("targets portable").stdout)
    dojo("build softmax.dojo -o out")

    (file,) = (fresh_cache / "costs").iterdir()
    file.write_text("{")
    assert file.name in dojo.error("build softmax.dojo -o out")
    file.unlink()
    assert json.loads(dojo("targets host").stdout) == usual
