"""Chats through llama.cpp's own server and through Ollama, with their own tool calling.

    python -m benchmarks.real_servers MODEL.gguf [--llama-server PATH] [--ollama PATH]

MODEL.gguf is the built-in model's file. Each server listens on loopback, uses one thread, and has its use of the
network switched off. The model's own template cannot show a past tool call, so each server is given one that can.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from glassdesk.agent import model_check
from glassdesk.core.errors import ModelError
from glassdesk.inference import providers
from glassdesk.wiring import build_runtime
from tests.support.desk import NOWHERE
from tests.support.in_process import add_server, ask, settings_in
from tests.support.loopback import eventually, free_port
from tests.support.raw_server import RawServer, text, tool

WINDOW = 4096
# A build without vector instructions, such as conda-forge's llama.cpp, takes seconds for each token.
PATIENCE_SECONDS = 600
HOW_TO_CALL = """
Write each function call as a json object, with double quotes, within <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>"""
JINJA_TEMPLATE = """<|im_start|>system
/no_think
{% if messages[0].role == "system" %}{{ messages[0].content }}{% endif %}
{% if tools %}
### Tools

<tools>
{% for tool in tools %}{{ tool.function | tojson }}
{% endfor %}</tools>
HOW_TO_CALL{% endif %}<|im_end|>
{% for message in messages %}{% if message.role == "assistant" %}<|im_start|>assistant
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% elif message.role == "tool" %}<|im_start|>user
The tool's result: {{ message.content }}<|im_end|>
{% elif message.role == "user" %}<|im_start|>user
{{ message.content }}<|im_end|>
{% endif %}{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
<think>

</think>
{% endif %}""".replace("HOW_TO_CALL", HOW_TO_CALL)
GO_TEMPLATE = """<|im_start|>system
/no_think
{{ .System }}
{{ if .Tools }}
### Tools

<tools>
{{ range .Tools }}{{ json .Function }}
{{ end }}</tools>
HOW_TO_CALL{{ end }}<|im_end|>
{{ range .Messages }}{{ if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ json .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
The tool's result: {{ .Content }}<|im_end|>
{{ else if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
<think>

</think>
""".replace("HOW_TO_CALL", HOW_TO_CALL)
# The model can know the nested field's name only if the server was sent it.
PARCEL = {"type": "object", "properties": {"tracking_no": {"type": "string"}}, "required": ["tracking_no"]}
SCHEMA = {"type": "object", "properties": {"parcel": PARCEL}, "required": ["parcel"]}


@contextmanager
def serve(command, folder, port, path, **variables):
    """Runs a server with an empty home, and with a proxy that leads nowhere."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "HTTPS_PROXY": NOWHERE, "OMP_NUM_THREADS": "1", **variables}

    def is_ready():
        assert process.poll() is None, (folder / "log").read_text()
        try:
            return httpx.get(f"http://127.0.0.1:{port}{path}", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with (folder / "log").open("w") as log, subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
        try:
            eventually(is_ready, seconds=180)
            yield env
        finally:
            process.terminate()


async def try_model(label, folder, **settings):
    """Runs the model check and one turn with a tool, and says whether both have worked."""
    began = time.monotonic()
    with RawServer() as server:
        server.replies["tools/list"] = {"tools": [tool("track", description="Find a parcel.", inputSchema=SCHEMA)]}
        server.replies["tools/call"] = text("It is in Lisbon.")
        async with build_runtime(settings_in(folder, context_tokens=WINDOW, **settings)).running() as runtime:
            # A short prompt keeps this quick on one thread.
            for name in [name for name, each in runtime.toolbox.servers.items() if each.builtin]:
                await runtime.toolbox.switch(name, enabled=False)
            await add_server(runtime, "post", server)
            try:
                await model_check.check_model(runtime.models, runtime.models.choice)
                verdict = "passed"
            except ModelError as error:
                verdict = str(error)
            run = await ask(runtime, "Where is the parcel with the tracking number ZX81?")
    calls = [step.arguments for step in run.steps if step.kind == "tool"]
    has_worked = verdict == "passed" and calls == [{"parcel": {"tracking_no": "ZX81"}}] and "Lisbon" in run.answer
    print(
        f"{'ok' if has_worked else 'FAIL':5}{label}: check {verdict}; calls {json.dumps(calls)}; "
        f"answer {run.error or run.answer!r}; {run.usage.input_tokens} tokens in, {run.usage.output_tokens} out; "
        f"{time.monotonic() - began:.0f} s",
        flush=True,
    )
    return has_worked


async def try_llama(program, model, folder):
    port = free_port()
    (folder / "template").write_text(JINJA_TEMPLATE)
    command = [program, "--model", model, "--chat-template-file", folder / "template", "--offline", "--no-ui"]
    command += f"--host 127.0.0.1 --port {port} --threads 1 --parallel 1 --ctx-size {WINDOW} --temp 0 -n 120".split()
    access = {"model": "openai:built-in", "openai_base_url": f"http://127.0.0.1:{port}/v1"}
    with serve(command, folder, port, "/health"):
        return [
            await try_model(f"llama.cpp, {api}", folder / api, model_api=api, **access) for api in ("auto", "responses")
        ]


async def try_ollama(program, model, folder):
    port = free_port()
    parameters = ["num_thread 1", "temperature 0", "num_predict 120", "stop <|im_end|>"]
    lines = [f"FROM {model}", f'TEMPLATE """{GO_TEMPLATE}"""', *(f"PARAMETER {each}" for each in parameters)]
    (folder / "Modelfile").write_text("\n".join(lines))
    host = f"http://127.0.0.1:{port}"
    with serve([program, "serve"], folder, port, "/api/version", OLLAMA_HOST=host, OLLAMA_NO_CLOUD="1") as env:
        create = [program, "create", "built-in", "--file", folder / "Modelfile"]
        await asyncio.to_thread(subprocess.run, create, env=env, check=True, capture_output=True)
        return [await try_model("Ollama", folder / "chat", model="ollama:built-in", ollama_host=host)]


async def main(arguments):
    model_check.CHECK_SECONDS = providers.SILENCE_SECONDS = PATIENCE_SECONDS
    results = []
    for program, attempt in ((arguments.llama_server, try_llama), (arguments.ollama, try_ollama)):
        if program:
            with TemporaryDirectory() as folder:
                results += await attempt(program, arguments.model.resolve(), Path(folder))
    return bool(results) and all(results)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--llama-server")
    parser.add_argument("--ollama")
    sys.exit(not asyncio.run(main(parser.parse_args())))
