"""Downloads from a mock hub, into a cache that is shared with `huggingface_hub`."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from gguf_files import write_gguf
from huggingface_hub import constants, errors
from mock_hub import Hub, Server
from safetensors.numpy import save

NAME = "owner/model"
WEIGHTS = "model.safetensors"
CACHE = Path("cache")
BLOBS = CACHE / "models--owner--model/blobs"
SECRET = "hf_secret"
VALUES = np.arange(300_000, dtype="f4")


@pytest.fixture
def hub(driver, monkeypatch):
    hub = Hub(
        {
            "config.json": b'{"model_type": "llama"}',
            "tokenizer.json": b"{}",
            "tokenizer_config.json": b'{"chat_template": "T"}',
            WEIGHTS: save({"w": VALUES}),
            "pytorch_model.bin": b"not wanted",
            "modeling.py": b"not wanted",
        }
    )
    del driver.environment["HF_HUB_OFFLINE"]
    driver.environment |= {"HF_ENDPOINT": hub.front.url + "/", "HF_HUB_CACHE": str(CACHE)}
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setenv("no_proxy", "*")
    yield hub
    hub.close()


def their_download(hub, file, cache=CACHE, **options):
    assert huggingface_hub.hf_hub_url(NAME, file, endpoint=hub.front.url).startswith(hub.front.url)
    return huggingface_hub.hf_hub_download(
        NAME, file, cache_dir=cache, endpoint=hub.front.url, token=False, **options
    )


def wrap(server, change):
    """`change` gets the request, and the status, headers and body that would answer it."""
    answer = server.answer
    server.answer = lambda seen: change(seen, *answer(seen))


def listing(cache):
    return {
        str(path.relative_to(cache)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in (cache / "models--owner--model").rglob("*")
        if path.is_file()
    }


def partial_blob(hub):
    BLOBS.mkdir(parents=True, exist_ok=True)
    return BLOBS / (hashlib.sha256(hub.files[WEIGHTS]).hexdigest() + ".incomplete")


def test_the_cache_is_laid_out_as_huggingface_hub_lays_it_out(driver, hub):
    hub.files |= {"modules.json": b"[]", "1_Pooling/config.json": b'{"mean": true}'}
    answer = driver.open(NAME)
    assert (answer["name"], answer["chat_template"]) == ("model", "T")
    assert answer["pooling"] == {"mean": True}
    for file in hub.files.keys() - {"pytorch_model.bin", "modeling.py"}:
        their_download(hub, file, "theirs")
    absent = "special_tokens_map.json chat_template.jinja generation_config.json"
    for file in [*absent.split(), "sentence_bert_config.json"]:
        with pytest.raises(errors.EntryNotFoundError):
            their_download(hub, file, "theirs")
    assert listing(CACHE) == listing(Path("theirs"))
    assert Path(their_download(hub, WEIGHTS, local_files_only=True)).samefile(
        answer["tensors"]["w"]["file"]
    )
    assert not huggingface_hub.scan_cache_dir(CACHE).warnings


def test_what_is_cached_needs_no_network(driver, hub):
    for file in "config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS:
        their_download(hub, file)
    hub.front.requests.clear()
    for name in NAME, f"{NAME}@main", f"{NAME}@{hub.commit}":
        np.testing.assert_array_equal(driver.arrays(name)["w"], VALUES)
    assert not hub.front.requests


def test_a_partial_cache_is_topped_up_once(driver, hub):
    for file in "config.json", WEIGHTS:
        their_download(hub, file)
    hub.store.requests.clear()
    assert driver.open(NAME)["chat_template"] == "T"
    hub.front.requests.clear()
    driver.open(NAME)
    assert not hub.front.requests + hub.store.requests


@pytest.mark.parametrize("model_type", ["llama", "bert"])
def test_a_partial_cache_serves_without_the_hub_unless_pooling_is_unknown(driver, hub, model_type):
    hub.files["config.json"] = json.dumps({"model_type": model_type}).encode()
    for file in "config.json", WEIGHTS:
        their_download(hub, file)
    hub.front.answer = lambda _: (503, {"Retry-After": 0}, b"")
    if model_type == "bert":
        assert "does not say how the model pools" in driver.error(NAME)
        driver.environment["HF_HUB_OFFLINE"] = "1"
    assert "w" in driver.open(NAME)["tensors"]


def test_shards_revisions_and_gguf_files(driver, hub):
    del hub.files[WEIGHTS]
    assert "never reads a pickle" in driver.error(NAME)
    hub.commit = "b" * 40
    hub.revisions.add("refs/pr/1")
    index = {"weight_map": {"a": "a.safetensors", "b": "b.safetensors"}}
    hub.files |= {WEIGHTS + ".index.json": json.dumps(index).encode()}
    hub.files |= {f"{name}.safetensors": save({name: VALUES[:3]}) for name in "ab"}
    assert driver.open(f"{NAME}@refs/pr/1")["tensors"].keys() == {"a", "b"}
    assert their_download(hub, "b.safetensors", revision="refs/pr/1", local_files_only=True)

    hub.files["q 4/tiny.gguf"] = write_gguf().read_bytes()
    hub.front.requests.clear()
    assert driver.open(f"{NAME}/q 4/tiny.gguf")["name"] == "tiny"
    driver.open(f"{NAME}/q 4/tiny.gguf")
    assert [seen.method for seen in hub.front.requests] == ["HEAD", "GET"]


def test_an_unsupported_model_is_refused_before_its_weights_come(driver, hub):
    hub.files["config.json"] = b'{"model_type": "mamba"}'
    assert "'mamba' is not supported" in driver.error(NAME)
    assert not hub.store.requests


def test_a_broken_download_resumes(driver, hub):
    def cut(_, status, headers, body):
        return status, headers | {"Content-Length": len(body)}, body[:500_000]

    partial_blob(hub).write_bytes(hub.files[WEIGHTS][:100])
    wrap(hub.store, cut)
    np.testing.assert_array_equal(driver.arrays(NAME)["w"], VALUES)
    ranges = [seen.range for seen in hub.store.requests]
    assert ranges == ["bytes=100-", "bytes=500100-", "bytes=1000100-"]
    assert not list(BLOBS.glob("*.incomplete"))


@pytest.mark.parametrize("ignores_ranges", [False, True])
def test_a_bad_start_is_thrown_away(driver, hub, ignores_ranges):
    partial_blob(hub).write_bytes(b"wrong")
    if ignores_ranges:
        hub.store.answer = lambda _: (200, {}, hub.files[WEIGHTS])
    np.testing.assert_array_equal(driver.arrays(NAME)["w"], VALUES)
    assert len(hub.store.requests) == (1 if ignores_ranges else 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda body: body[:-1] + b"?", "its SHA-256 is not"),
        (lambda body: body + b"?", "more than its"),
        (lambda body: b"", "ended early"),
    ],
)
def test_a_wrong_download_is_not_kept(driver, hub, change, message):
    hub.store.answer = lambda _: (200, {"Retry-After": 0}, change(hub.files[WEIGHTS]))
    assert message in driver.error(NAME)
    assert not partial_blob(hub).with_suffix("").exists()


def test_a_silent_server_times_out(driver, hub):
    released = threading.Event()
    hub.front.answer = lambda _: released.wait()
    driver.environment["HF_HUB_ETAG_TIMEOUT"] = "0.1"
    try:
        assert "nothing came for 0.1 s" in driver.error(NAME)
    finally:
        released.set()


def test_two_at_once_download_once(driver, hub):
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(driver.open, [NAME, NAME])
    assert first == second
    assert len(hub.store.requests) == 1


@pytest.mark.parametrize("source", ["variable", "file"])
def test_the_token_goes_only_to_the_hub(driver, hub, source):
    if source == "variable":
        driver.environment["HF_TOKEN"] = SECRET
    else:
        Path("home/.cache/huggingface").mkdir(parents=True)
        Path("home/.cache/huggingface/token").write_text(SECRET + "\r\n")
    driver.open(NAME)
    assert {seen.token for seen in hub.front.requests} == {f"Bearer {SECRET}"}
    assert {seen.token for seen in hub.store.requests} == {None}


def test_a_mirror_may_redirect_everything_but_the_token_stays(driver, hub):
    with Server(lambda seen: (308, {"Location": hub.front.url + seen.path}, b"")) as mirror:
        driver.environment |= {"HF_ENDPOINT": mirror.url, "HF_TOKEN": SECRET}
        try:
            driver.open(NAME)
        finally:
            mirror.shutdown()
    assert {seen.token for seen in hub.front.requests} == {None}


def test_no_message_holds_the_token(driver, hub):
    driver.environment["HF_TOKEN"] = SECRET
    hub.front.answer = lambda seen: (
        403,
        {"X-Error-Code": "GatedRepo", "X-Error-Message": seen.token},
        b"",
    )
    gated = driver.error(NAME)
    driver.environment["HF_TOKEN"] = SECRET + "\nX: y"
    malformed = driver.error(NAME)
    assert "owner/model is gated" in gated
    assert "HF_TOKEN does not hold a token" in malformed
    assert SECRET not in gated + malformed


@pytest.mark.parametrize(
    ("headers", "message"),
    [
        ({"X-Repo-Commit": "../x"}, "does not answer as a hub does"),
        ({"X-Linked-Etag": "../x", "ETag": "../x"}, "does not answer as a hub does"),
        ({"X-Linked-Size": 2**40}, "over the limit"),
        ({"Location": "/owner/model/resolve/main/config.json"}, "redirects over 10 times"),
    ],
)
def test_bad_answers(driver, hub, headers, message):
    wrap(hub.front, lambda _, status, usual, body: (status, usual | headers, body))
    assert message in driver.error(NAME)


def test_a_redirect_to_a_file_is_refused(driver, hub, tmp_path):
    (tmp_path / "config.json").write_text("{}")
    hub.front.answer = lambda _: (302, {"Location": (tmp_path / "config.json").as_uri()}, b"")
    assert "not HTTPS" in driver.error(NAME)


def test_wrong_names(driver, hub):
    driver.open(NAME)
    assert "did you mean 'owner/model'?" in driver.error("owner/modle")
    assert "has no revision 'v9'" in driver.error(f"{NAME}@v9")
    assert "no file x.gguf" in driver.error(f"{NAME}/x.gguf")
    hub.front.requests.clear()
    Path("runs").mkdir()
    assert "runs/latest does not exist, though runs does" in driver.error("runs/latest")
    assert "is not a name on the hub" in driver.error("gpt2")
    driver.environment["HF_HUB_OFFLINE"] = "True"
    assert "HF_HUB_OFFLINE forbids" in driver.error("owner/other")
    assert not hub.front.requests


@pytest.mark.parametrize(
    ("variables", "folder"),
    [
        ({}, "home/.cache/huggingface/hub"),
        ({"XDG_CACHE_HOME": "x"}, "x/huggingface/hub"),
        ({"XDG_CACHE_HOME": "x", "HF_HOME": "~/h"}, "home/h/hub"),
        ({"HF_HOME": "h", "HF_HUB_CACHE": "c"}, "c"),
    ],
)
def test_where_the_cache_is(driver, hub, variables, folder):
    del driver.environment["HF_HUB_CACHE"]
    driver.environment |= variables
    driver.open(NAME)
    assert Path(folder, "models--owner--model/refs/main").read_text() == hub.commit


@pytest.mark.parametrize("is_disabled", [False, True])
def test_progress(driver, hub, is_disabled):
    driver.environment["HF_HUB_DISABLE_PROGRESS_BARS"] = str(int(is_disabled))
    lines = driver.run(NAME, 0).stderr.splitlines()
    assert lines[-1:] == ([] if is_disabled else [f"downloading {WEIGHTS}: 1.2 of 1.2 MB"])
