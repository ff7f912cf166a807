"""Embeds sentences with MiniLM, and ranks them by their likeness to the first.

usage: python embed.py [SENTENCE...]
"""

import sys

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import tensordojo as td

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A cat is asleep on the sofa.",
    "Interest rates rose again in March.",
    "The kitten naps on the couch.",
    "A dog runs across the garden.",
]


def main(sentences: list[str]) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()
    encodings = tokenizer.encode_batch(sentences)
    tokens = np.array([encoding.ids for encoding in encodings], np.int64)
    mask = np.array([encoding.attention_mask for encoding in encodings], np.int64)

    # The batch and the length stay open, so this one library serves any sentences.
    model = td.compile(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    states = model(input_ids=tokens, attention_mask=mask, token_type_ids=np.zeros_like(tokens))

    embeddings = (states * mask[:, :, None]).sum(axis=1)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    likeness = embeddings @ embeddings[0]
    for place in np.argsort(-likeness):
        print(f"{likeness[place]:5.2f}  {sentences[place]}")


if __name__ == "__main__":
    main(sys.argv[1:] or SENTENCES)
