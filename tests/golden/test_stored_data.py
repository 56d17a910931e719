"""What an install has stored or hashed must mean the same after an upgrade."""

import hashlib

from tests.golden import product
from tests.golden.expected import assert_kept, assert_unchanged
from tests.golden.fields import describe_fields
from tests.support.desk import ROOT

LAPSES = "A standing approval holds such a digest, and lapses when it differs."

# Each level is given in another order than its model's, since a digest must follow the model's.
BINDING = {
    "behind": "order ",
    "picks": {1: [{"value": "A001", "input": "product", "field": ["product_id"]}]},
    "path": ["items", 0, "order_id"],
    "step": 0,
    "input": "product",
    "span": [6, 10],
    "at": ["note"],
}
FIRST_STEP = {"arguments": {"product_id": "A001"}, "tool": "get_product_stock", "server": "inventory"}
SECOND_STEP = {
    "wires": [BINDING],
    "arguments": {"note": "order 1001, 至急"},
    "version": "abc",
    "tool": "add_note",
    "server": "orders",
}
BASIS = {"doubts": ["def"], "more": ["next"], "ties": [{"digest": "123", "source": BINDING, "view": "whole"}]}
INPUTS = [{"default": "A001", "name": "product"}, {"kind": "period", "default": "last month", "name": "period"}]
PLANS = {
    "one step": {"steps": [FIRST_STEP]},
    "inputs and bindings": {"inputs": INPUTS, "steps": [FIRST_STEP, SECOND_STEP]},
    "the same with a basis": {"inputs": INPUTS, "steps": [FIRST_STEP, SECOND_STEP | {"basis": BASIS}]},
}
CLERK = {
    "starters": [{"message": "What is in stock?", "label": "Stock"}],
    "tools": ["inventory.get_*"],
    "instructions": "Answer briefly.",
    "name": "clerk",
}
WORK = {
    "a prompt": {"assistant": "clerk", "target": "Count the stock, 至急", "kind": "prompt"},
    "a workflow": {"target": "ticket_triage", "kind": "workflow"},
    "a workflow with inputs": {
        "inputs": {"to": ["team@example.com"]},
        "target": "weekly_meeting_pack",
        "kind": "workflow",
    },
}


def test_stored_models_keep_their_fields_order_and_defaults():
    why = "Databases, backups, jobs and other replicas hold these fields by name, and digests follow their order."
    assert_unchanged("stored_fields.json", describe_fields(product.STORED_MODELS), why)


async def test_filled_examples_keep_their_digests(tmp_path):
    digests = {f"routine plan, {name}": product.plan_digest(plan) for name, plan in PLANS.items()}
    async with product.started(tmp_path) as runtime:
        await product.save_assistant(runtime, CLERK)
        for name, work in WORK.items():
            digests[f"scheduled work, {name}"] = await product.work_digest(runtime, work)

    assert_unchanged("digests.json", digests, LAPSES)


def test_derived_ids_stay_the_same():
    choice = {"provider": "openai", "name": "small", "base_url": "http://127.0.0.1:9/v1"}
    ids = {"replayed step": product.replayed_step_id("parent", 3), "model": product.model_identity(choice)}

    why = "Stored rows are found again by these ids. A resumed run that missed its steps would repeat their calls."
    assert_unchanged("derived_ids.json", ids, why)


async def test_the_bundled_workflows_keep_their_bytes_and_digests(tmp_path):
    files = sorted((ROOT / "agents").glob("*.py"))
    digests = {f"agents/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    async with product.started(tmp_path) as runtime:
        digests |= product.workflow_digests(runtime)

    assert_kept("workflow_digests.json", digests, f"{LAPSES} Even a comment or a reformatted line counts.")
