"""Fetches an embedding model into a folder that fastembed can load. It runs as a child process.

A BERT or RoBERTa checkpoint is converted to ONNX, with its word table at 16 bits, which halves the memory of a
multilingual one. Any other model must come with an ONNX file.
"""

import json
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ml_dtypes  # noqa: F401  (it teaches numpy bfloat16)
import numpy as np
import onnx
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

_DESCRIPTIONS = ["*config*.json", "tokenizer.json", "special_tokens_map.json"]
_ONNX_FILES = ["model.onnx", "onnx/model.onnx"]

_GRAPH = """
<ir_version: 9, opset_import: ["" : 17, "com.microsoft" : 1]>
encoder (int64[texts, length] input_ids, int64[texts, length] attention_mask) => (float[texts, length, width] x{last})
<int64[1] zero = {{0}}> {{
    mask = Cast<to = 6>(attention_mask)
    narrow_words = Gather(word_table, input_ids)
    words = Cast<to = 1>(narrow_words)
    length = Shape<start = 1>(input_ids)
    places = Slice(place_table, zero, length)
    placed = Add(words, places)
    x0 = LayerNormalization<epsilon = {epsilon:e}>(placed, first_weight, first_bias)
    {layers}
}}
"""
_LAYER = """
    seen{n} = com.microsoft.Attention<num_heads = {heads}>(x{n}, look_weight{n}, look_bias{n}, mask)
    mixed{n} = MatMul(seen{n}, mix_weight{n})
    half{n} = com.microsoft.SkipLayerNormalization<epsilon = {epsilon:e}>(
        mixed{n}, x{n}, half_weight{n}, half_bias{n}, mix_bias{n})
    wide{n} = MatMul(half{n}, widen_weight{n})
    bent{n} = com.microsoft.BiasGelu(wide{n}, widen_bias{n})
    narrow{n} = MatMul(bent{n}, narrow_weight{n})
    x{next} = com.microsoft.SkipLayerNormalization<epsilon = {epsilon:e}>(
        narrow{n}, half{n}, whole_weight{n}, whole_bias{n}, narrow_bias{n})
"""
# This maps our name for each part of a layer to the checkpoint's names.
_PARTS = {
    "look": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "mix": ["attention.output.dense"],
    "half": ["attention.output.LayerNorm"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "whole": ["output.LayerNorm"],
}


def prepare(name: str, target: str, hub_url: str, token: str | None) -> None:
    """Builds the model's folder under another name and then renames it, so that `target` is whole if it exists."""

    def fetch(files: list[str]) -> Path:
        """Returns a folder with those of the files that the model has."""
        if Path(name).is_absolute():
            return Path(name)
        access: dict[str, Any] = {"endpoint": hub_url, "token": token or False}
        return Path(snapshot_download(name, allow_patterns=files, local_dir=Path(scratch, "download"), **access))

    with TemporaryDirectory(dir=Path(target).parent, prefix=Path(target).name + ".part-") as scratch:
        source = fetch(_DESCRIPTIONS)
        made = Path(scratch, "made")
        made.mkdir()
        for pattern in _DESCRIPTIONS:
            for path in source.glob(pattern):
                shutil.copyfile(path, made / path.name)
        for path in source.glob("1_Pooling/config.json"):
            shutil.copyfile(path, made / "pooling.json")
        _write_onnx(source, fetch, made / "model.onnx")
        made.rename(target)


def _write_onnx(source: Path, fetch: Callable[[list[str]], Path], target: Path) -> None:
    """Converts the checkpoint if that is possible, and otherwise copies the model's own ONNX file."""
    config = json.loads((source / "config.json").read_bytes())
    if _is_convertible(config):
        weights = fetch(["model.safetensors"]) / "model.safetensors"
        if weights.exists():
            onnx.save(_convert(config, load_file(weights)), target)
            return
    found = [source / file for file in _ONNX_FILES if (fetch([file]) / file).exists()]
    if not found:
        sys.exit("it has no ONNX file, and is not a BERT or RoBERTa checkpoint")
    shutil.copyfile(found[0], target)


def _is_convertible(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def _convert(config: dict[str, Any], checkpoint: dict[str, Any]) -> onnx.ModelProto:
    count = config["num_hidden_layers"]
    heads = config["num_attention_heads"]
    weights = _collect_weights(config, checkpoint)
    epsilon = config["layer_norm_eps"]
    layers = "".join(_LAYER.format(n=n, next=n + 1, epsilon=epsilon, heads=heads) for n in range(count))
    model = onnx.parser.parse_model(_GRAPH.format(last=count, layers=layers, epsilon=epsilon))
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def _collect_weights(config: dict[str, Any], checkpoint: dict[str, Any]) -> dict[str, Any]:
    """Returns the checkpoint's weights under the names that the graph uses."""

    def read(name: str, kind: type = np.float32) -> Any:
        return checkpoint[name].astype(kind)

    first_place = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    places = read("embeddings.position_embeddings.weight")[first_place:]
    weights = {
        "word_table": read("embeddings.word_embeddings.weight", np.float16),
        "place_table": places + read("embeddings.token_type_embeddings.weight")[0],
        "first_weight": read("embeddings.LayerNorm.weight"),
        "first_bias": read("embeddings.LayerNorm.bias"),
    }
    for n in range(config["num_hidden_layers"]):
        for ours, parts in _PARTS.items():
            for kind in ("weight", "bias"):
                arrays = [read(f"encoder.layer.{n}.{part}.{kind}") for part in parts]
                weights[f"{ours}_{kind}{n}"] = np.concatenate(arrays).T
    return weights


if __name__ == "__main__":
    prepare(**json.loads(sys.stdin.readline()))
