"""Adds the memory tools, and the recall before each turn."""

from glassdesk.features.memories.service import Memories
from glassdesk.features.memories.tools import MemoryTools
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    memories = Memories(runtime.db, runtime.embeddings)
    tools = MemoryTools(memories, runtime.gate)
    return Feature(
        services=[memories],
        tools=tools_of(tools),
        before_turn=[tools.recall_for_turn],
        server_tasks=[memories.load_embeddings],
    )
