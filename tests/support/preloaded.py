"""What forking.py imports once. Not Chainlit itself, which reads its folder as it is imported."""

import gc
from functools import partial
from importlib import import_module

import argon2

gc.disable()
# A real hash takes a quarter of a second, and most tests make a user.
argon2.PasswordHasher = partial(argon2.PasswordHasher.from_parameters, argon2.profiles.CHEAPEST)
for name in (
    *(f"glassdesk.faces.{each}" for each in ("a2a", "http", "mcp", "cli.main", "cli.serve")),
    *(
        "glassdesk.wiring",
        "glassdesk.inference.compatible",
        "glassdesk.runtime.cluster.dbos_engine",
        "langchain.agents",
        "openai.resources.chat",
    ),
    *("dataclasses_json", "genai_prices", "literalai", "psycopg", "socketio"),
):
    import_module(name)
gc.freeze()
gc.enable()
