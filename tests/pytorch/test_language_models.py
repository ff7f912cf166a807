"""Each architecture against `transformers`, on tiny random checkpoints."""

import json

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

import tensordojo as td

VOCABULARY = 259
DECODER = {
    "vocab_size": VOCABULARY,
    "hidden_size": 48,
    "intermediate_size": 80,
    "num_hidden_layers": 2,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "max_position_embeddings": 600,
}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 5000.0,
    "factor": 4.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
# Those of one shape share their library.
CONFIGS = {
    "llama": lambda: transformers.LlamaConfig(**DECODER),
    "llama3": lambda: transformers.LlamaConfig(**DECODER, rope_parameters=LLAMA3_ROPE),
    "mistral": lambda: transformers.MistralConfig(**DECODER, sliding_window=None),
    "qwen2": lambda: transformers.Qwen2Config(**DECODER, tie_word_embeddings=True),
    "qwen3": lambda: transformers.Qwen3Config(**DECODER, head_dim=40),
    "gpt2": lambda: transformers.GPT2Config(
        vocab_size=VOCABULARY, n_embd=40, n_head=2, n_layer=2, n_positions=600
    ),
}
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}<|turn|>{{ m.role }}\n{{ m.content | trim }}</s>"
    "{% endfor %}{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)


def byte_tokenizer():
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: at for at, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<s>", "</s>", "<|turn|>"])
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A", special_tokens=[("<s>", 256)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", chat_template=TEMPLATE
    )


def saved(kind, config, folder, dtype=torch.float32):
    """Every weight is drawn, since a norm of ones or a bias of zeros would hide a mistake."""
    torch.manual_seed(0)
    config.bos_token_id = config.eos_token_id = None
    model = kind.from_config(config).eval()
    for name, weight in model.named_parameters():
        is_gain = weight.ndim == 1 and name.endswith("weight")
        weight.data = (torch.randn_like(weight) * 0.2 + is_gain).to(dtype)
    model.save_pretrained(folder, max_shard_size="60KB")
    tokenizer = byte_tokenizer()
    tokenizer.save_pretrained(folder)
    return model.float(), tokenizer


def logits_of(model, ids):
    with torch.no_grad():
        return model(torch.tensor([ids]))[0][0].numpy()


def drawn_ids(count):
    return np.random.default_rng(count).integers(VOCABULARY, size=count).tolist()


@pytest.mark.parametrize("name", CONFIGS)
def test_logits_and_greedy_tokens_are_those_of_transformers(name, tmp_path):
    dtype = {"qwen2": torch.bfloat16, "qwen3": torch.float16}.get(name, torch.float32)
    model, tokenizer = saved(transformers.AutoModelForCausalLM, CONFIGS[name](), tmp_path, dtype)
    lm = td.LanguageModel(tmp_path)
    for count in (1, 7, 530):
        ids = drawn_ids(count)
        np.testing.assert_allclose(lm.logits(ids), logits_of(model, ids), rtol=0, atol=1e-4)

    prompt = tokenizer("Once upon", return_tensors="pt").input_ids
    greedy = model.generate(prompt, max_new_tokens=200, do_sample=False, pad_token_id=257)
    expected = tokenizer.decode(greedy[0, prompt.shape[1] :], skip_special_tokens=True)
    assert lm.generate("Once upon", max_tokens=200) == expected

    messages = [{"role": "system", "content": " Be brief. "}, {"role": "user", "content": "Größe?"}]
    chat = tokenizer.apply_chat_template(messages, add_generation_prompt=True)
    assert lm.encode(messages) == chat["input_ids"]


def test_bert_gives_the_hidden_states_and_their_pooling(tmp_path):
    sizes = {key: value for key, value in DECODER.items() if key != "num_key_value_heads"}
    model, tokenizer = saved(transformers.AutoModel, transformers.BertConfig(**sizes), tmp_path)
    texts = ["A cat sleeps.", "Rates rose again in the third quarter, the bank said."]
    states = [logits_of(model, tokenizer(text).input_ids) for text in texts]

    lm = td.LanguageModel(tmp_path)
    np.testing.assert_allclose(lm.logits(tokenizer(texts[1]).input_ids), states[1], atol=1e-4)
    np.testing.assert_allclose(lm.embed(texts), [each.mean(0) for each in states], atol=1e-4)
    with pytest.raises(td.Error, match="encoder"):
        lm.generate("A cat")

    kinds = ["Transformer", "Pooling", "Normalize"]
    modules = [{"type": f"sentence_transformers.models.{kind}"} for kind in kinds]
    (tmp_path / "modules.json").write_text(json.dumps(modules))
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    first = states[0][0] / np.linalg.norm(states[0][0])
    (tmp_path / "sentence_bert_config.json").write_text('{"max_seq_length": 14}')
    lm = td.LanguageModel(tmp_path)
    np.testing.assert_allclose(lm.embed(texts[0] + " Or not.", truncate=True), first, atol=1e-4)
    with pytest.raises(td.Error, match="takes 14"):
        lm.embed(texts[1])
