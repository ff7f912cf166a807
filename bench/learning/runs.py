"""Runs searches and training through the command, and keeps each result so as to resume."""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .kernels import TRAINING, arguments_for

Report = dict[str, Any]

TRAINING_MEASUREMENTS = 150


@dataclass(frozen=True)
class Search:
    title: str
    method: str = "agent"
    encoder: str = "structure"
    is_pretrained: bool = False
    policy: str = "none"  # unless it is pretrained


SEARCHES = {
    "random": Search("Random", "random"),
    "anneal": Search("Annealing", "anneal"),
    "fresh": Search("Agent, structure, fresh"),
    "pretrained": Search("Agent, structure, pretrained", is_pretrained=True),
    "built-in": Search("Agent, structure, built-in", policy="built-in"),
    "language-fresh": Search("Agent, language, fresh", encoder="language"),
    "language-pretrained": Search(
        "Agent, language, pretrained", encoder="language", is_pretrained=True
    ),
}


@dataclass
class Runner:
    dojo: str
    output: Path
    endpoint: str | None

    def search(self, name: str, kernel: str, seed: int, limits: list[str]) -> Report:
        """With an empty store, unless an earlier run of the benchmark left the result."""
        saved = self.output / "runs" / f"{name} {Path(kernel).name} {seed} {' '.join(limits)}.json"
        if not saved.exists():
            flags = [*arguments_for(kernel), *self._flags(SEARCHES[name]), f"--seed={seed}"]
            with tempfile.TemporaryDirectory() as cache:
                report = self.run(Path(cache), "tune", *flags, *limits)["search"]
            if report["ending"] in ("failed", "interrupted"):
                sys.exit(f"error: {saved.stem}: the search ended as {report['ending']}")
            saved.parent.mkdir(parents=True, exist_ok=True)
            saved.with_suffix(".new").write_text(json.dumps(report))
            saved.with_suffix(".new").replace(saved)
            best, seconds = max(report["speeds"], default=1), report["seconds"]
            print(f"{saved.stem}: {best:.2f} in {seconds:.0f} s", file=sys.stderr)
        loaded: Report = json.loads(saved.read_text())
        return loaded

    def _flags(self, search: Search) -> list[str]:
        if search.method != "agent":
            return [f"--search={search.method}"]
        policy = self._policy(search.encoder) if search.is_pretrained else search.policy
        return ["--search=agent", f"--policy={policy}", *self._encoder_flags(search.encoder)]

    def _encoder_flags(self, encoder: str) -> list[str]:
        return [f"--endpoint={self.endpoint}"] if encoder == "language" else []

    def _policy(self, encoder: str) -> Path:
        """Both encoders' policies learn from the same measurements."""
        policy, cache = self.output / f"{encoder}.json", self.output / "training"
        if not (cache / "done").exists():
            self._gather(cache)
            (cache / "done").touch()
        if not policy.exists():
            self.run(cache, "learn", "-o", str(policy), *self._encoder_flags(encoder))
        return policy

    def _gather(self, cache: Path) -> None:
        for kernel in TRAINING:
            print(f"training on {kernel}", file=sys.stderr)
            flags = [*arguments_for(kernel), "--search=agent", "--budget=2h"]
            for start, count in [("plain", TRAINING_MEASUREMENTS), ("expert", 30)]:
                self.run(cache, "tune", *flags, f"--start={start}", f"--measurements={count}")
        self.run(cache, "learn")

    def run(self, cache: Path, *arguments: str) -> Report:
        environment = os.environ | {"DOJO_CACHE": str(cache)}
        command = [self.dojo, *arguments, "--json"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(done.stderr)
        document: Report = json.loads(done.stdout)
        return document
