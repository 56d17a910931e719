"""Converts a SmolLM checkpoint from safetensors to a quantised GGUF file.

Runs as a child process, `python -m ... FOLDER TARGET`, which prints the fraction done after each tensor.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Quantisation
from numpy.typing import NDArray
from safetensors import safe_open

from glassdesk.inference.embedded.families import family_of

Weights = NDArray[np.float32]


def convert(folder: Path, target: Path) -> Iterator[float]:
    config = json.loads((folder / "config.json").read_bytes())
    family = family_of(config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(target, family.architecture)
    _describe_network(writer, config)
    _describe_tokenizer(writer, folder, config, family.pre_tokenizer)

    tensors = [(file, name) for file in sorted(folder.glob("*.safetensors")) for name in _names_in(file)]
    for done, (file, name) in enumerate(tensors, start=1):
        weights = _read(file, name, config)
        kind = _quantisation_for(name, weights)
        ggml_name = names.get_name(name, try_suffixes=(".weight",)) or name
        writer.add_tensor(ggml_name, gguf.quantize(weights, kind), raw_dtype=kind)
        yield done / len(tensors)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], pre_tokenizer: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for token, number in tokenizer["model"]["vocab"].items():
        tokens[number] = token
        kinds[number] = gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)
    writer.add_add_bos_token(False)


def _names_in(file: Path) -> list[str]:
    with safe_open(file, "numpy") as tensors:
        return list(tensors.keys())


def _read(file: Path, name: str, config: dict[str, Any]) -> Weights:
    with safe_open(file, "numpy") as tensors:
        weights: Weights = tensors.get_tensor(name).astype(np.float32)
    if name.endswith("q_proj.weight"):
        return _interleave(weights, config["num_attention_heads"])
    if name.endswith("k_proj.weight"):
        return _interleave(weights, config["num_key_value_heads"])
    return weights


def _interleave(weights: Weights, heads: int) -> Weights:
    """Reorders each head's rows for ggml, which rotates neighbouring rows.

    Transformers rotates a head's first half against its second.
    """
    halves = weights.reshape(heads, 2, -1, weights.shape[-1])
    return np.stack([halves[:, 0], halves[:, 1]], axis=2).reshape(weights.shape)


def _quantisation_for(name: str, weights: Weights) -> Quantisation:
    if weights.ndim == 1:
        return Quantisation.F32
    if ".layers." in name:
        return Quantisation.Q4_0
    return Quantisation.Q8_0


if __name__ == "__main__":
    for fraction in convert(Path(sys.argv[1]), Path(sys.argv[2])):
        print(fraction, flush=True)
