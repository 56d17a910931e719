"""Gives each step its basis, which ties what a plan cannot explain to the results that the model had before it.

A value is explained if a person typed it, or if a binding brings it anew. Any other figure or record is the model's
own, and is only known to be right while those results are what they were.
"""

from datetime import date

from glassdesk.core.doubts import digest_of_doubt, doubts_in
from glassdesk.features.routines.plan import Basis, Binding, RoutinePlan, Tie
from glassdesk.features.routines.recording import binding_ties, value_ties, wording_ties
from glassdesk.features.routines.recording.chat import RecordedChat, Tools
from glassdesk.features.routines.recording.evidence import Evidence
from glassdesk.features.routines.values import paging
from glassdesk.features.routines.values.ties import StepOutput, digest_for

# Ties are stored and checked in this order, and the first that is broken gives the user's message.
_TIE_FINDERS = (
    value_ties.tie_own_values,
    binding_ties.tie_chosen_items,
    binding_ties.tie_comparisons,
    wording_ties.tie_dates,
    binding_ties.tie_cells,
    binding_ties.tie_whole_lists,
    wording_ties.tie_own_words,
    wording_ties.tie_condition,
)


def add_bases(plan: RoutinePlan, tools: Tools, chat: RecordedChat | None, draft: RoutinePlan) -> RoutinePlan:
    """Returns the plan with a basis for each step.

    `draft` is the plan with all of its bindings. A value whose binding the owner has removed is their own constant.
    Without the chat no result can be shown to be what it was, so whatever is tied to one stops the routine.
    """
    evidence = Evidence(plan, tools, chat, draft)
    steps = [step.model_copy(update={"basis": _basis_of(evidence, index)}) for index, step in enumerate(plan.steps)]
    return RoutinePlan(steps=steps, inputs=plan.inputs)


def _basis_of(evidence: Evidence, index: int) -> Basis:
    distinct: dict[str, Tie] = {}
    for find_ties in _TIE_FINDERS:
        for tie in find_ties(evidence, index):
            distinct.setdefault(tie.model_dump_json(exclude={"what"}), tie)
    ties = [tie.model_copy(update={"digest": _recorded_digest_for(evidence, tie)}) for tie in distinct.values()]

    chat = evidence.chat
    if not chat:
        # These two signs are let pass, since neither proves that there is more.
        return Basis(ties=ties, more=[paging.FULL_PAGE, "total"])
    # The model saw these signs and doubts, and went on all the same.
    pages = [
        (chat.steps[each].arguments, chat.outputs[each].value) for each in paging.pages_up_to(evidence.plan, index)
    ]
    doubts = doubts_in(evidence.plan.steps[index].server, chat.outputs[index].value)
    return Basis(ties=ties, more=sorted(paging.signs_of_more(pages)), doubts=list(map(digest_of_doubt, doubts)))


def _recorded_digest_for(evidence: Evidence, tie: Tie) -> str:
    """Returns the digest of how the tie's subject was when it was recorded. It is empty if that is not known."""
    if tie.view == "lost":
        return ""
    inputs = evidence.draft.inputs
    if evidence.chat:
        return digest_for(tie, evidence.chat.outputs, inputs, evidence.chat.thread[-1].day)
    if tie.source.input:
        return digest_for(tie, [], inputs, date.min)
    # Without the chat, two views still have a safe digest: that of a list of one item.
    if tie.view == "sum":  # The cell may have been its column's sum, as an only item's always is.
        only_cell = tie.model_copy(update={"source": Binding(at=[], step=0, path=[0])})
        return digest_for(only_cell, [StepOutput([1])], inputs, date.min)
    if tie.view == "standings":  # An only item is the same choice, whatever was recorded.
        only_item = tie.model_copy(update={"source": Binding(at=[], step=0, path=[])})
        return digest_for(only_item, [StepOutput([None])], inputs, date.min)
    return ""
