"""Imports once what each process of forking.py needs, but not Chainlit, which reads its folder as it is imported."""

import gc
from importlib import import_module

import argon2

from tests.support.passwords import CheapHasher

MODULES = [
    "glassdesk.faces.a2a",
    "glassdesk.faces.http",
    "glassdesk.faces.mcp",
    "glassdesk.faces.cli.main",
    "glassdesk.faces.cli.serve",
    "glassdesk.wiring",
    "glassdesk.inference.compatible",
    "glassdesk.runtime.cluster.dbos_engine",
    "langchain.agents",
    "openai.resources.chat",
    "dataclasses_json",
    "genai_prices",
    "literalai",
    "psycopg",
    "socketio",
]

gc.disable()
argon2.PasswordHasher = CheapHasher
for name in MODULES:
    import_module(name)
gc.freeze()
gc.enable()
