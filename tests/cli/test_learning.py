"""The searches that learn or ask a model, against a scripted server on loopback."""

import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

PLAIN = "softmax.dojo --size N=32 --size M=256 --threads 1 --start plain --budget 1h"
TUNE = f"tune {PLAIN} -o out"
KEY = {"DOJO_API_KEY": "sk-never-shown"}


@pytest.fixture
def serve(fresh_cache):
    """Starts a server whose `answer` takes a request, and gives a status and a reply."""
    servers = []

    def start(answer):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                requests.append(request | {"path": self.path, "key": self.headers["Authorization"]})
                status, reply = answer(request)
                self.send_response(status)
                self.end_headers()
                self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

            def log_message(self, *_):
                pass

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever).start()
        return f"--endpoint http://127.0.0.1:{servers[-1].server_port}", requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def saying(text):
    return 200, {"choices": [{"message": {"content": text}}]}


def in_turn(*answers):
    remaining = iter(answers)
    return lambda _: next(remaining, answers[-1])


def embedding(request):
    if any(len(text) > 40 for text in request["input"]):
        return 500, {"error": "input is too large to process"}
    vectors = [
        np.random.default_rng(zlib.crc32(text.encode())).random(8) for text in request["input"]
    ]
    return 200, {"data": [{"embedding": vector.tolist()} for vector in vectors]}


@pytest.mark.parametrize("search", ["agent", "anneal", "random"])
def test_a_search_from_the_plain_program_stops_at_its_count(dojo, fresh_cache, search):
    tuned = dojo.json(f"{TUNE} --search {search} --measurements 10")
    assert tuned["checked"]
    assert tuned["search"]["ending"] == "measurements"
    assert len(tuned["search"]["speeds"]) == 10
    assert tuned["search"]["best_seconds"] <= tuned["search"]["expert_seconds"]


def test_long_text_is_embedded_whole_and_once(dojo, serve):
    flag, requests = serve(embedding)
    tuned = dojo.json(f"{TUNE} --search agent {flag} --model small --measurements 8")
    assert len(tuned["search"]["speeds"]) == 8
    assert {(each["path"], each["model"], each["key"]) for each in requests} == {
        ("/v1/embeddings", "small", None)
    }
    taken = [text for each in requests if embedding(each)[0] == 200 for text in each["input"]]
    assert len(taken) == len(set(taken))
    refused = [text for each in requests for text in each["input"] if len(text) > 40]
    assert refused
    for text in refused:
        rest = text
        while start := max((part for part in taken if rest.startswith(part)), key=len, default=""):
            rest = rest.removeprefix(start)
        assert not rest, text


def test_a_policy_belongs_to_its_encoder(dojo, serve):
    flag, _ = serve(embedding)
    learnt = dojo.json(f"learn {PLAIN} {flag} --model ../small --measurements 8")
    assert learnt["encoder"] == "language:../small"
    assert Path(learnt["file"]).parent.name == "policies"
    with_it = f"{TUNE} --search agent --measurements 3 --policy {learnt['file']}"
    assert dojo.json(f"{with_it} {flag} --model ../small")["search"]["ending"] == "measurements"
    assert "is for the encoder 'language:../small', not 'structure'" in dojo.error(with_it)


def test_a_chat_model_is_told_what_came_of_its_moves(dojo, serve):
    flag, requests = serve(
        in_turn(
            (200, b"\xff{ garbled"),
            (429, {}),
            saying("Sure!\n1. `vectorise e.j 8`; vectorise y.j 8\n- parallel total.j\n$(touch x)"),
            (503, {}),
            saying("unroll top.j 2"),
        )
    )
    tuned = dojo.json(f"{TUNE} --search llm {flag} --measurements 3", env=KEY)
    assert len(tuned["search"]["speeds"]) == 3
    assert requests[-1]["key"] == "Bearer sk-never-shown"
    prompt = requests[-1]["messages"][-1]["content"]
    for part in ["Target: ", "kernel softmax(", "Some legal moves:", "parallel total.j: refused: "]:
        assert part in prompt
    assert "vectorise y.j 8: " in prompt.partition("times the speed")[0]


@pytest.mark.parametrize(
    ("search", "answer", "warning", "attempts"),
    [
        ("llm", (500, {}), "answered 500", 4),
        ("llm", (401, {"error": "bad key sk-never-shown"}), "bad key ***", 1),
        ("llm", saying("I know sk-never-shown"), "the last: I know ", 5),
        ("llm", (200, b"<html>"), "it was not a chat completion", 5),
        ("agent", (302, {}), "redirects are not followed", 1),
        ("agent", (200, {"data": "none"}), "not a list of embeddings", 1),
    ],
)
def test_a_useless_endpoint_ends_the_run_with_the_best_so_far(
    dojo, serve, fresh_cache, search, answer, warning, attempts
):
    flag, requests = serve(in_turn(answer))
    done = dojo(f"{TUNE} --search {search} {flag} --json", env=KEY)
    tuned = json.loads(done.stdout)
    assert tuned["checked"]
    assert tuned["search"]["ending"] == "failed"
    assert any(warning in each for each in tuned["warnings"])
    assert len(requests) == attempts
    stored = b"".join(path.read_bytes() for path in fresh_cache.rglob("*") if path.is_file())
    assert "never-shown" not in done.stdout + done.stderr + stored.decode("latin-1")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--search llm", "needs an endpoint"),
        ("--search agent --model small", "a model needs an endpoint"),
        ("--endpoint http://localhost:1", "only the searches agent and llm"),
        ("--search agent --endpoint http://localhost:1/v1/embeddings", "without its /embeddings"),
        ("--search llm --endpoint file:///notes", "is not an endpoint"),
        ("--search llm --endpoint http://me:secret@localhost:1", "put its key in $DOJO_API_KEY"),
    ],
)
def test_mistakes_are_found_before_anything_is_sent(dojo, flags, message):
    assert message in dojo.error(f"{TUNE} {flags}")


def test_a_budget_spent_waiting_for_the_endpoint_is_reported(dojo, serve):
    over = threading.Event()
    flag, requests = serve(lambda _: over.wait() and saying(""))
    budget = 2
    try:
        # Until one is long enough to reach the endpoint.
        while not requests:
            budget *= 2
            tuned = dojo.json(f"tune twice.dojo --size N=8 --search llm {flag} --budget {budget}")
    finally:
        over.set()
    assert tuned["checked"]
    assert any("for the endpoint, which is stuck" in each for each in tuned["warnings"])
