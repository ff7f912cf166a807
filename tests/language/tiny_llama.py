"""A tiny random Llama as a Hugging Face folder, and its logits in NumPy."""

import json
from functools import partial, reduce
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

VOCABULARY = 258
END = 256
CONFIG = {
    "model_type": "llama",
    "vocab_size": VOCABULARY,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 700,
    "rms_norm_eps": 1e-5,
    "tie_word_embeddings": False,
    "eos_token_id": END,
}
TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)


def weights_for(config):
    width, inner = config["hidden_size"], config["intermediate_size"]
    shared = width * config["num_key_value_heads"] // config["num_attention_heads"]
    shapes = {"model.embed_tokens": (VOCABULARY, width), "lm_head": (VOCABULARY, width)}
    shapes["model.norm"] = (width,)
    of_layer = {
        "input_layernorm": (width,),
        "post_attention_layernorm": (width,),
        "self_attn.q_proj": (width, width),
        "self_attn.k_proj": (shared, width),
        "self_attn.v_proj": (shared, width),
        "self_attn.o_proj": (width, width),
        "mlp.gate_proj": (inner, width),
        "mlp.up_proj": (inner, width),
        "mlp.down_proj": (width, inner),
    }
    for layer in range(config["num_hidden_layers"]):
        shapes |= {f"model.layers.{layer}.{name}": shape for name, shape in of_layer.items()}
    random = np.random.default_rng(0)
    return {
        f"{name}.weight": (random.normal(0, 0.12, shape) + (len(shape) == 1)).astype(np.float32)
        for name, shape in shapes.items()
    }


def write_folder(folder, weights=None, **changes):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    config = CONFIG | changes
    (folder / "config.json").write_text(json.dumps(config))
    save_file(weights or weights_for(config), folder / "model.safetensors")
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|end|>", "<|start|>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "chat_template.jinja").write_text(TEMPLATE)
    return folder


def _norm(x, gain):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + CONFIG["rms_norm_eps"]) * gain


def _rotated(x):
    half = x.shape[-1] // 2
    turns = np.exp(1j * np.arange(len(x))[:, None, None] * 1e4 ** (-np.arange(half) / half))
    turned = (x[..., :half] + 1j * x[..., half:]) * turns
    return np.concatenate([turned.real, turned.imag], -1)


def _attention(h, of_layer):
    q, k, v = ((h @ of_layer(f"self_attn.{each}_proj").T).reshape(len(h), -1, 16) for each in "qkv")
    scores = np.einsum("nhd,thd->hnt", _rotated(q), _rotated(k).repeat(2, 1)) / 4
    shares = np.tril(np.exp(scores))
    shares /= shares.sum(-1, keepdims=True)
    return np.einsum("hnt,thd->nhd", shares, v.repeat(2, 1)).reshape(h.shape)


def _attention_stage(x, of_layer):
    h = _attention(_norm(x, of_layer("input_layernorm")), of_layer)
    return x + h @ of_layer("self_attn.o_proj").T


def _mlp_stage(x, of_layer):
    h = _norm(x, of_layer("post_attention_layernorm"))
    gate, up = h @ of_layer("mlp.gate_proj").T, h @ of_layer("mlp.up_proj").T
    return x + (gate / (1 + np.exp(-gate)) * up) @ of_layer("mlp.down_proj").T


def stages_of(weights):
    """The functions that lead from the tokens to the logits."""
    stages = [lambda ids: weights["model.embed_tokens.weight"][ids].astype(np.float64)]
    for layer in range(CONFIG["num_hidden_layers"]):

        def of_layer(name, layer=layer):
            return weights[f"model.layers.{layer}.{name}.weight"]

        stages += [partial(stage, of_layer=of_layer) for stage in (_attention_stage, _mlp_stage)]
    return [*stages, lambda x: _norm(x, weights["model.norm.weight"]) @ weights["lm_head.weight"].T]


def logits_of(weights, ids):
    return reduce(lambda x, stage: stage(x), stages_of(weights), ids)


def relative_error(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)
