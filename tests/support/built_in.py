"""The built-in tools and their servers, as the wiring has them, so that a new one fails no test of something else."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from glassdesk import wiring
from glassdesk.runtime.runtime import Runtime
from tests.support.in_process import settings_in


@cache
def built_in_tools():
    """Lists each built-in tool with the name of the module that adds it. Nothing is started."""
    found = []
    with TemporaryDirectory() as folder:
        runtime = Runtime(settings_in(Path(folder)), wiring.GATE_SLOTS)
        for build in wiring.FEATURES:
            feature = build(runtime)
            runtime.add(feature)
            found += [(builtin, build.__module__) for builtin in feature.tools]
    return found


def built_in_servers():
    """Lists their names in the order of the alphabet, as the API does."""
    return sorted({builtin.tool.server for builtin, _module in built_in_tools()})


def usable_built_in_servers():
    """Lists those that can be on before an admin has set anything up."""
    return sorted({builtin.tool.server for builtin, _module in built_in_tools() if not builtin.needs})
