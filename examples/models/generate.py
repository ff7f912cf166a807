"""Continues a text with GPT-2, whose keys and values stay in place from token to token."""

import argparse

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import tensordojo as td

LAYERS, HEADS, HEAD_SIZE, LONGEST_TEXT = 12, 12, 64, 1024
PARTS = [f"{part}_{layer}" for layer in range(LAYERS) for part in "kv"]


def generate(model: td.Kernel, prompt: list[int], count: int) -> list[int]:
    shape = (1, HEADS, len(prompt) + count, HEAD_SIZE)
    cache = {f"past_{part}": np.empty(shape, np.float32) for part in PARTS}
    text, past = list(prompt), 0
    for _ in range(count):
        unseen = np.array([text[past:]], np.int64)
        mask = np.ones((1, len(text)), np.int64)
        logits = model(input_ids=unseen, attention_mask=mask, past=past, **cache)
        past = len(text)
        text.append(int(logits[0, -1].argmax()))
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="gpt2.onnx, from `make models`")
    parser.add_argument("prompt", nargs="?", default="The hardest part of writing a compiler is")
    parser.add_argument("--tokens", type=int, default=40, help="how many to add; default: 40")
    options = parser.parse_args()

    tokenizer = Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json"))
    prompt = tokenizer.encode(options.prompt).ids
    if not 0 < len(prompt) <= LONGEST_TEXT - options.tokens:
        parser.error(f"the prompt may not be empty, nor the text over {LONGEST_TEXT} tokens")
    inout = {f"past_{part}": f"present_{part}" for part in PARTS}
    model = td.compile(options.model, sizes={"batch": 1}, inout=inout)
    print(tokenizer.decode(generate(model, prompt, options.tokens)))


if __name__ == "__main__":
    main()
