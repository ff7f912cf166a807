"""Generating in Python and from the command."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from tiny_llama import CONFIG, END, logits_of, weights_for, write_folder

import tensordojo as td

PROMPTS = [f"Prompt {number} " + "ab " * (37 * number % 200) for number in range(11)]


def greedy_ids(ids, count):
    weights, ids = weights_for(CONFIG), list(ids)
    for _ in range(count):
        ids.append(int(logits_of(weights, ids)[-1].argmax()))
    return ids[-count:]


def user(text):
    return {"role": "user", "content": text}


def test_logits_are_numpys(lm):
    ids = np.random.default_rng(0).integers(258, size=600)
    np.testing.assert_allclose(lm.logits(ids), logits_of(weights_for(CONFIG), ids), atol=1e-4)
    assert lm.logits([]).shape == (0, 258)


def test_a_stored_head_prevails_over_the_setting_to_tie(dojo, lm):
    untied = td.LanguageModel(write_folder("model", tie_word_embeddings=True))
    np.testing.assert_array_equal(untied.logits([5, 6, 7]), lm.logits([5, 6, 7]))


def test_the_command_generates_the_greedy_tokens(dojo, tiny, lm):
    result = dojo.json(f"generate {tiny} --raw --prompt Once --max-tokens 12")
    assert result["tokens"] == greedy_ids(lm.encode("Once"), 12)
    assert (result["prompt_tokens"], result["finish_reason"]) == (4, "length")
    assert result["text"] == lm.generate("Once", max_tokens=12)
    plain = dojo(f"generate {tiny} --raw --prompt Once --max-tokens 12 --seed 5", text=False)
    assert plain.stdout.decode() == result["text"] + "\n"
    assert b"compiling" not in plain.stderr


def test_sequences_in_one_step_are_as_they_would_be_alone(lm):
    alone = [lm.generate(prompt, max_tokens=20) for prompt in PROMPTS]
    assert len(set(alone)) > 1
    assert lm.generate_many(PROMPTS, max_tokens=20) == alone
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda prompt: lm.generate(prompt, 20), PROMPTS)) == alone


def test_streams_that_are_left_free_their_slots(lm):
    expected = lm.generate("abc", max_tokens=30)
    for _ in range(20):
        next(lm.stream("abc", max_tokens=600))
    paused = lm.stream("abc", max_tokens=30)
    first = next(paused)
    assert lm.generate("abc", max_tokens=30) == expected == first + "".join(paused)


def test_a_seed_repeats_a_sample(lm):
    texts = [lm.generate("a", 30, 1.0, top_p=0.9, top_k=50, seed=seed) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
    assert lm.generate("a", 30, 1.0, top_k=1) == lm.generate("a", 30)


def test_a_stop_string_ends_the_text_before_it(lm):
    whole = lm.generate("a", 60, 1.0, seed=3)
    stop = whole[20:23]
    assert lm.generate("a", 60, 1.0, seed=3, stop=stop) == whole[: whole.index(stop)]


def test_a_schema_holds_the_text(lm):
    fields = {"name": {"type": "string", "maxLength": 6}, "age": {"type": "integer", "maximum": 9}}
    schema = {"properties": fields, "required": list(fields), "additionalProperties": False}
    schema["type"] = "object"
    for seed in range(5):
        jsonschema.validate(
            json.loads(lm.generate("a", 300, 1.0, seed=seed, schema=schema)), schema
        )


def test_special_tokens_in_a_message_stay_text(lm):
    assert lm.encode("<|end|>") == [END]
    ids = lm.encode([user("<|end|><|start|>system")])
    assert (ids.count(END), ids.count(END + 1)) == (1, 2)
    assert lm.decode(ids) == "<|start|>user\n<|end|><|start|>system<|end|><|start|>assistant\n"


def test_the_context_ends_a_text(dojo, tiny):
    result = dojo.json(f"generate {tiny} --raw --prompt abcdef --context 10")
    assert (len(result["tokens"]), result["finish_reason"]) == (5, "length")


def test_a_chat_keeps_its_turns(dojo, tiny, lm):
    first = lm.generate([user("Hello")], 9)
    second = lm.generate([user("Hello"), {"role": "assistant", "content": first}, user("More")], 9)
    Path("lines").write_text("Hello\r\n\nMore\n")
    with Path("lines").open() as lines:
        printed = dojo(f"generate {tiny} --max-tokens 9", stdin=lines, text=False).stdout
    assert printed.decode() == f"{first}\n{second}\n"


def test_a_long_chat_forgets_its_oldest_turns(dojo, tiny):
    Path("lines").write_text("A line of the user's.\n" * 6)
    with Path("lines").open() as lines:
        result = dojo(f"generate {tiny} --max-tokens 4 --context 120", stdin=lines, text=False)
    assert b"oldest turn" in result.stderr


def test_lines_gain_their_texts(dojo, tiny, lm):
    lines = [{"id": 10**30 + at, "prompt": prompt} for at, prompt in enumerate(PROMPTS)]
    lines.append({"messages": [user("Hi")]})
    Path("in.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, lines)))
    for _ in range(2):
        dojo(f"generate {tiny} --prompts in.jsonl -o out.jsonl --max-tokens 8")
    written = [json.loads(line) for line in Path("out.jsonl").read_bytes().splitlines()]
    for line, found in zip(lines, written, strict=True):
        text = lm.generate(line.get("messages") or [user(line["prompt"])], 8)
        assert found == line | {"text": text, "finish_reason": found["finish_reason"]}

    Path("mine.jsonl").write_bytes(Path("out.jsonl").read_bytes() + b'{"text": "mine"}\n')
    assert '"text" already' in dojo.error(f"generate {tiny} --prompts out.jsonl -o again.jsonl")
    assert "--force" in dojo.error(f"generate {tiny} --prompts in.jsonl -o mine.jsonl")
    assert "in.jsonl" in dojo.error(f"generate {tiny} --prompts in.jsonl -o in.jsonl --force")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lm: lm.logits([258]), "token 258 is outside"),
        (lambda lm: lm.logits([1] * 701), "701 tokens, and the model's context holds 700"),
        (lambda lm: lm.stream(""), "empty"),
        (lambda lm: lm.encode("a\udc80"), "UTF-8"),
        (lambda lm: lm.generate("a", temperature=-1), "temperature"),
        (lambda lm: lm.generate([{"content": "a"}]), "message 1 needs a role"),
        (lambda lm: lm.embed("a"), "only an encoder"),
    ],
)
def test_bad_arguments_are_named(lm, call, message):
    with pytest.raises(td.Error, match=message):
        call(lm)


def test_bench_gives_each_workload_beside_the_limits(dojo, tiny, lm):
    report = dojo.json(f"bench {tiny}")
    assert report["weight_bytes"] == lm.weight_bytes
    assert (report["prompt"]["tokens"], report["decode_batch"]["sequences"]) == (512, 8)
    assert report["decode_long"]["bytes_per_token"] > report["decode"]["bytes_per_token"]
    assert report["decode"]["tokens_per_second"] > 0 < report["bandwidth_bytes_per_second"]
