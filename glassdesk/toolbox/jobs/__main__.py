"""Runs one job in its folder: `python -m glassdesk.toolbox.jobs MODULE FOLDER LANGUAGE`, its arguments on stdin."""

import gc
import importlib
import json
import os
import sys

from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import language

MEMORY_BYTES = 3_000_000_000

if sys.platform == "linux":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    os.nice(5)

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or numpy reserves memory for each core
os.chdir(sys.argv[2])
language.set(sys.argv[3])

# What is imported stays to the end, so no collection of garbage needs to walk it.
gc.disable()
job = importlib.import_module(sys.argv[1])
gc.freeze()
gc.enable()

try:
    reply = {"value": job.run(**json.loads(sys.stdin.buffer.readline()))}
except (Invalid, TooLarge) as error:
    reply = {"error": str(error), "is_too_large": isinstance(error, TooLarge)}
print(json.dumps(reply))
