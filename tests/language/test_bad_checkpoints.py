"""Each mistake is named before anything is compiled."""

from pathlib import Path

import numpy as np
import pytest
from tiny_llama import CONFIG, weights_for, write_folder

QUERIES = "model.layers.1.self_attn.q_proj.weight"


@pytest.fixture
def refusal(dojo):
    def refusal(flags="--prompt Hi"):
        message = dojo.error(f"generate model {flags}", errors="replace")
        assert "compiling" not in message
        return message

    return refusal


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rope_scaling": {"rope_type": "yarn", "factor": 2}}, 'rope_scaling.rope_type is "yarn"'),
        ({"rope_parameters": {"mrope_section": [4, 4]}}, "rope_parameters.mrope_section"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"hidden_act": "relu"}, 'hidden_act is "relu"'),
        ({"attention_bias": True}, "attention_bias"),
        ({"model_type": "mamba"}, "mamba"),
        ({"num_key_value_heads": 3}, "num_key_value_heads is 3"),
        ({"hidden_size": -64}, "hidden_size is -64"),
        ({"num_hidden_layers": 3}, "has no tensor model.layers.2."),
        ({"num_hidden_layers": 1}, "no place for the tensor 'model.layers.1."),
    ],
)
def test_a_setting_that_is_not_understood(refusal, change, message):
    write_folder("model", weights_for(CONFIG), **change)
    assert message in refusal()


def test_a_tensor_of_the_wrong_shape(refusal):
    write_folder("model", weights_for(CONFIG) | {QUERIES: np.ones((64, 32), np.float32)})
    assert f"{QUERIES} has the shape [64, 32], and should have [64, 64]" in refusal()


def test_a_truncated_file(refusal):
    file = write_folder("model") / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    assert "model.safetensors" in refusal()


def test_a_template_that_never_ends(refusal):
    template = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    (write_folder("model") / "chat_template.jinja").write_text(template)
    assert "chat template" in refusal()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--raw --prompt " + "a" * 701, "701 tokens, and the model's context holds 700"),
        ("--raw --prompt a\udcff", "UTF-8"),
        ("--prompt a\udcff", "message 1 is not valid UTF-8, at byte 1"),
        ("--prompt a --top-p 2", "top"),
        ("--prompt a --group 16", "int8 or int4"),
        ("--prompts in.jsonl -o out.jsonl", "in.jsonl:3"),
    ],
    ids=range(6),
)
def test_a_bad_prompt_or_flag(refusal, flags, message):
    write_folder("model")
    Path("in.jsonl").write_text('{"prompt": "a"}\n\n{"question": "b"}\n')
    assert message in refusal(flags)
    assert not Path("out.jsonl").exists()


def test_a_sliding_window_limits_the_context(refusal):
    write_folder("model", model_type="mistral", sliding_window=16)
    assert "context holds 16" in refusal("--raw --prompt " + "a" * 17)
