"""Runs llama.cpp's server, as a child process.

It reads one line of JSON options, prints its address once it listens, and ends when its input does,
so it cannot outlive the app. The key comes that way too, since arguments are visible to other users.
"""

import json
import os
import re
import sys
from pathlib import Path

import xllamacpp

# The tokenizer and its template stand at the start of a file, before the weights.
HEAD_BYTES = 32 * 2**20
# In the file, the key is followed by the type of a text, and by its length in eight bytes.
_TEMPLATE = re.compile(rb"tokenizer\.chat_template\x08\0\0\0(.{8})", re.DOTALL)
_DATE_LINE = '{{- "Today Date: " ~ today ~ "\\n" -}}'


def read_template_without_date(path: str) -> str:
    """Returns SmolLM3's chat template without its line for the date, or an empty string for any other template.

    That line comes first, so each midnight would outdate all that the model has read. The prompt gives the date later.
    """
    with Path(path).open("rb") as file:
        head = file.read(HEAD_BYTES)
    key = _TEMPLATE.search(head)
    if not key:
        return ""
    template = head[key.end() : key.end() + int.from_bytes(key[1], "little")].decode(errors="replace")
    return template.replace(_DATE_LINE, "") if _DATE_LINE in template else ""


def serve(path: str, key: str, window: int, threads: int | None, prefix_folder: str) -> None:
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.slot_save_path = prefix_folder + os.sep
    params.n_ctx = window
    params.n_parallel = 1
    # A chat waits in this cache while the model answers another prompt. A full default window takes 600 MB.
    params.cache_ram_mib = 1024
    # The weights are repacked for this CPU as they load; a mapped file would hold them twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    # A request can be cancelled only between batches, so small ones keep Stop quick.
    params.n_batch = params.n_ubatch = 128
    # On a CPU, flash attention makes reading a short message after a long prompt a sixth slower.
    params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.chat_template = read_template_without_date(path)
    params.verbosity = 1
    if threads:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads

    server = xllamacpp.Server(params)
    print(server.listening_address, flush=True)
    sys.stdin.read()
    os._exit(0)  # the server's threads would hold up a normal exit


if __name__ == "__main__":
    serve(**json.loads(sys.stdin.readline()))
