"""Lists the checkpoints that we can convert. Any other model must come as a GGUF file."""

from typing import Any, NamedTuple

from glassdesk.core.errors import ModelError
from glassdesk.core.i18n import _


class Family(NamedTuple):
    architecture: str
    pre_tokenizer: str


# The key is the model type and the vocabulary's size, since "llama" alone does not tell which tokenizer it has.
_FAMILIES = {
    ("smollm3", 128256): Family("smollm3", "llama-bpe"),
    ("llama", 49152): Family("llama", "smollm"),
}


def family_of(config: dict[str, Any]) -> Family:
    family = _FAMILIES.get((config.get("model_type", ""), config.get("vocab_size", 0)))
    if family:
        return family
    raise ModelError(_("Only SmolLM2 and SmolLM3 can be converted: for this model, name a GGUF file."))
