"""A language model's library, from plain C, as `dojo build` or `dojo deploy` wrote it."""

import shutil
import subprocess
from pathlib import Path

import pytest
from tiny_llama import write_folder

ROOT = Path(__file__).parents[2]
LINES = ["Hello <|end|> there", "Größe?"]


def chat(folder, lines=LINES):
    flags = "-std=c11 -Wall -Wextra -Werror -DMOST_TOKENS=21 -o chat"
    sources = f"{ROOT}/examples/language/chat.c -I{folder} -L{folder} -Wl,-rpath,{folder}"
    subprocess.run(f"cc {flags} {sources} -lassistant", shell=True, check=True)
    typed = b"\n".join(line.encode(errors="surrogateescape") for line in lines)
    return subprocess.run(
        ["./chat", f"{folder}/assistant.weights"], input=typed, capture_output=True
    )


@pytest.fixture
def replies(lm):
    """In C, a zero byte becomes U+FFFD."""
    messages, text = [], ""
    for line in LINES:
        messages.append({"role": "user", "content": line})
        reply = lm.generate(messages, max_tokens=21).replace("\0", "\ufffd")
        messages.append({"role": "assistant", "content": reply})
        text += reply + "\n"
    return text


def test_plain_c_chats_as_python_does(dojo, tiny, replies):
    dojo(f"build {tiny} --name assistant -o out")
    assert chat("out").stdout.decode() == replies
    assert b"not valid UTF-8" in chat("out", ["a\udcff"]).stderr
    assert b"context is full" in chat("out", ["a" * 700]).stderr
    strict = "cc -std=c11 -Wall -Wextra -Werror -fopenmp -fsyntax-only out/assistant.c"
    subprocess.run(strict, shell=True, check=True)


def test_a_bundle_carries_the_checkpoint(dojo, replies):
    write_folder("model")
    dojo("pack model --name assistant --target avx2 -o bundle")
    shutil.rmtree("model")
    dojo("deploy bundle -o deployed")
    assert chat("deployed").stdout.decode() == replies


def test_a_stored_bundle_of_a_checkpoint_is_read(dojo):
    report = dojo.json(f"deploy {ROOT}/tests/stored/bundle-2.tar --dry-run")
    assert [library["name"] for library in report["libraries"]] == ["assistant"]
