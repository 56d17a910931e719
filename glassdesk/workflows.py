"""This is the public Python interface: all that a file in `agents/` may rely on. See docs/workflows.md."""

from glassdesk.agent.workflows.actions import Stage
from glassdesk.agent.workflows.attachments import Attached
from glassdesk.agent.workflows.declared import Branch, Declared, Loop, Parallel, Sequence
from glassdesk.agent.workflows.definition import Inputs, Output, workflow
from glassdesk.agent.workflows.flow import Flow, NoAnswer, Returned, Stopped, staged
from glassdesk.agent.workflows.patterns import Check, Refined, Tally, chain, orchestrate, refine, route, sections, vote
from glassdesk.agent.workflows.planner import Planner

__all__ = [
    "Attached", "Branch", "Check", "Declared", "Flow", "Inputs", "Loop", "NoAnswer", "Output", "Parallel", "Planner",
    "Refined", "Returned", "Sequence", "Stage", "Stopped", "Tally", "chain", "orchestrate", "refine", "route",
    "sections", "staged", "vote", "workflow",
]  # fmt: skip
