"""What `dojo train` reads, and which tokens it learns."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from micro_run import BATCH, CONFIG, CONTEXT, SHAPE, TEXT, losses_of, write_inputs
from tiny_llama import END, write_folder

import tensordojo as td

LINES = TEXT.splitlines()


@pytest.fixture(autouse=True)
def inputs(dojo):
    write_inputs()


def losses_on(dojo, name, content, model="config.json", flags=""):
    Path(name).write_bytes(content.encode())
    line = f"train {model} --data {name} {SHAPE} --steps 3 {flags} -o {name}.out"
    return dojo.json(line)["losses"]


def records(make):
    return [json.dumps(make(line)) for line in LINES]


def test_files_as_people_save_them_give_the_same_losses(dojo):
    clean = losses_on(dojo, "clean.txt", TEXT)
    texts = records(lambda line: {"id": 1, "text": line})
    saved = {
        "windows.txt": "\ufeff" + TEXT.replace("\n", "\r\n"),
        "lines.jsonl": "\n".join(texts),
        "LOUD.JSONL": "\ufeff" + "\r\n\r\n".join(texts).replace('"text"', '"Text"'),
        "unnamed": "\n".join(texts),
        "list.json": "[" + ",\n".join(texts) + "]",
    }
    for name, content in saved.items():
        assert losses_on(dojo, name, content) == clean, name


def test_only_replies_are_learnt(dojo):
    write_folder("chat", **CONFIG).joinpath("model.safetensors").unlink()
    Path("chat/config.json").write_text(json.dumps(CONFIG))
    Path("chat/tokenizer_config.json").write_text('{"eos_token": "<|end|>"}')
    turns = [("system", "Add."), ("user", "1 <|end|>"), ("assistant", "one"), ("user", "2")]
    messages = [{"role": role, "content": text} for role, text in [*turns, ("assistant", "two")]]
    content = "\n".join([json.dumps({"messages": messages})] * 12)
    losses = losses_on(dojo, "chat.jsonl", content, "chat/config.json", "--lr 0 --in-order")

    assert json.loads(Path("chat.jsonl.out/config.json").read_text())["eos_token_id"] == END
    lm = td.LanguageModel("chat.jsonl.out")
    ids = [*lm.encode(messages[:4]), *lm.encode("two"), END]
    is_reply = np.zeros(len(ids), bool)
    for start in (len(lm.encode(messages[:2])), len(lm.encode(messages[:4]))):
        is_reply[start : start + 4] = True
    assert ids.count(END) == 5
    ids, is_reply = np.tile(ids, 12), np.tile(is_reply, 12)
    counted = [
        losses_of(lm, ids[start : start + CONTEXT + 1])[is_reply[start + 1 : start + CONTEXT + 1]]
        for start in range(0, BATCH * CONTEXT, CONTEXT)
    ]
    assert losses[0] == pytest.approx(np.concatenate(counted).mean(), abs=1e-4)


def test_a_prompt_is_not_learnt(dojo):
    pairs = records(
        lambda line: dict(zip(["prompt", "completion"], re.split("(?<=make)", line), strict=True))
    )
    losses = losses_on(dojo, "pairs.jsonl", "\n".join(pairs), flags="--lr 0 --in-order")
    lm, ids = td.LanguageModel("pairs.jsonl.out"), np.array(list(TEXT.encode()))
    is_learnt = np.array(
        [at > line.index("make") + 3 for line in LINES for at in range(len(line) + 1)]
    )
    counted = [
        losses_of(lm, ids[start : start + CONTEXT + 1])[is_learnt[start + 1 : start + CONTEXT + 1]]
        for start in range(0, BATCH * CONTEXT, CONTEXT)
    ]
    assert losses[0] == pytest.approx(np.concatenate(counted).mean(), abs=1e-4)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"", "a.txt is empty"),
        ("a.txt", b"Short.", "a.txt has 6 tokens, and this --context takes at least 142"),
        ("a.txt", TEXT.encode("utf-16"), "a.txt is in UTF-16"),
        ("a.parquet", b"PAR1\0", "a.parquet is not text"),
        ("a.jsonl", b'{"text": "a"}\n\n{"text": "b"', "a.jsonl:3: error:"),
        ("a.jsonl", b'{"body": "a"}', 'a.jsonl:1: error: expected an object with "text"'),
        ("a.jsonl", b'{"text": 3}', "a.jsonl:1: error:"),
        ("a.json", b'[{"text": "a"}, 3]', "a.json, element 2: error:"),
        ("a.jsonl", b'{"messages": []}', "chat template"),
    ],
)
def test_bad_data_is_named(dojo, name, content, message):
    Path(name).write_bytes(content)
    assert message in dojo.error(f"train config.json --data {name} {SHAPE} --steps 3 -o out")
