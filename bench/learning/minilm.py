"""Writes sentence-transformers/all-MiniLM-L6-v2 as a GGUF file, for llama.cpp."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"


def fetched(name: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, name))


def add_vocabulary(writer: Any) -> None:
    """WordPiece marks the pieces that continue a word, and llama.cpp those that start one."""
    words = fetched("vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]
    special = {word for word in words if len(word) > 2 and word[0] + word[-1] == "[]"}
    kinds = gguf.TokenType

    def spelled(word: str) -> str:
        return word.removeprefix("##") if word in special or word.startswith("##") else "▁" + word

    writer.add_tokenizer_model("bert")
    writer.add_token_list([spelled(word) for word in words])
    writer.add_token_types([kinds.CONTROL if word in special else kinds.NORMAL for word in words])
    writer.add_token_type_count(2)


def main(path: str) -> None:
    config = json.loads(fetched("config.json").read_text())
    writer = gguf.GGUFWriter(path, "bert")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    add_vocabulary(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, tensor in load_file(fetched("model.safetensors")).items():
        if not name.startswith(("pooler.", "embeddings.position_ids")):
            writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
