"""Proxies, certificates and the ways of real servers, all played by servers on loopback."""

import json
import os
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

TUNE = "tune twice.dojo --size N=64 --threads 1 --start plain --budget 1h --measurements 2"
KEY = {"DOJO_API_KEY": "sk-never-shown"}
MOVE = 200, {"choices": [{"message": {"content": "unroll y.i 2"}}]}


@pytest.fixture
def serve(fresh_cache, monkeypatch):
    """Starts a server whose `answer` takes a request, and gives a status, a reply and headers."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    for name in ("CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    servers = []

    def start(answer, host="127.0.0.1", context=None):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                requests.append(request)
                status, reply, *headers = answer(request)
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                body = json.dumps(reply).encode()
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer((host, 0), Handler)
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        return f"http{'s' if context else ''}://{host}:{server.server_port}", requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def search(dojo, url, method="llm", **env):
    return dojo.json(f"{TUNE} --search {method} --endpoint {url}", env=KEY | env)


@pytest.mark.parametrize(
    ("host", "variables", "is_direct"),
    [
        ("127.0.0.2", {}, False),
        ("127.0.0.2", {"no_proxy": "*"}, True),
        ("127.0.0.2", {"NO_PROXY": "*"}, True),
        ("127.0.0.2", {"no_proxy": "example.org, 127.0.0.2"}, True),
        ("127.0.0.1", {}, True),
        ("127.0.0.1", {"no_proxy": "*"}, True),
    ],
)
def test_the_key_goes_to_a_proxy_only_when_it_is_told_to(dojo, serve, host, variables, is_direct):
    url, at_server = serve(lambda _: MOVE, host)
    proxy, at_proxy = serve(lambda _: MOVE)
    search(dojo, url, http_proxy=proxy, all_proxy=proxy, **variables)
    assert (bool(at_server), bool(at_proxy)) == (is_direct, not is_direct)


def test_a_private_certificate_is_trusted_once_it_is_named(dojo, serve):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out own.pem -subj /CN=test"
    names = "-addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{make} {names}".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("own.pem", "key.pem")
    url, requests = serve(lambda _: MOVE, context=context)
    done = dojo(f"{TUNE} --search llm --endpoint {url}", env=KEY)
    assert "gave up" in done.stderr and "certificate" in done.stderr and not requests
    assert search(dojo, url, SSL_CERT_FILE="own.pem")["search"]["ending"] == "measurements"


def test_a_reasoning_model_gets_the_limit_that_it_wants(dojo, serve):
    def answer(request):
        if "max_tokens" in request:
            return 400, {"error": "'max_tokens' is not supported. Use 'max_completion_tokens'."}
        if request["max_completion_tokens"] < 2000:
            return 200, {"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}
        return MOVE

    url, requests = serve(answer)
    assert search(dojo, url)["search"]["ending"] == "measurements"
    assert len(requests) == 3


@pytest.mark.parametrize("status", [413, 422])
def test_a_batch_that_is_too_large_is_split_and_its_texts_are_not(dojo, serve, status):
    def answer(request):
        if len(request["input"]) > 2:
            return status, {"error": "batch size > maximum allowed batch size 2"}
        return 200, {"data": [{"embedding": [len(text), 1]} for text in request["input"]]}

    url, requests = serve(answer)
    assert search(dojo, url, "agent")["search"]["ending"] == "measurements"
    taken = {text for each in requests if len(each["input"]) <= 2 for text in each["input"]}
    assert len(requests[0]["input"]) > 2 and set(requests[0]["input"]) <= taken


def test_retry_after_is_waited_out(dojo, serve):
    # Longer than the pause that Dojo would choose. A slow machine can only add to it.
    asked, times = 2, []

    def answer(_):
        times.append(time.monotonic())
        return (429, {}, ("Retry-After", str(asked))) if len(times) == 1 else MOVE

    assert search(dojo, serve(answer)[0])["search"]["ending"] == "measurements"
    assert times[1] - times[0] >= asked


def test_a_server_that_asks_for_a_days_wait_is_not_asked_again(dojo, serve):
    url, requests = serve(lambda _: (429, {}, ("Retry-After", "86400")))
    tuned = search(dojo, url)
    assert tuned["search"]["ending"] == "failed" and len(requests) == 1
    assert any("a wait of 86400 s" in warning for warning in tuned["warnings"])
