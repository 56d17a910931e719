"""Readers are found in many makers' styles of naming, and not for the wrong record."""

import pytest

from glassdesk.features.changes.readers.finder import find_reader
from tests.support.readers import make_tool, pair_with

TEXTS = {"type": "array", "items": {"type": "string"}}
LINES = {"type": "array", "items": {"properties": {"product_id": {"type": "string"}}, "required": ["product_id"]}}


def find(write, *reads):
    schemas = {"ids": TEXTS, "item_ids": TEXTS, "lines": LINES}
    return find_reader(make_tool(write, "write", **schemas), [make_tool(read, **schemas) for read in reads])


@pytest.mark.parametrize(
    ("write", "right", "others"),
    [
        ("update_product sku cost", "get_product sku", ["list_products", "get_product_history sku"]),
        ("updateCustomer customerID email?", "getCustomerById id", ["getCustomerOrders customerID", "getOrder id"]),
        ("customers.update id name?", "customers.retrieve id", ["invoices.retrieve id", "customers.list"]),
        ("crm-edit-deal id stage", "crm-fetch-deal deal_id", ["crm-fetch-company id"]),
        ("set_price sku price", "get_product sku", ["get_order order_id"]),
        ("add_credit customer_id credit", "get_customer customer_id", []),
        ("update_issue owner repo issue_number", "get_issue owner repo issue_number", ["get_repo owner repo"]),
        ("assign_ticket ticket_id user_id", "get_ticket ticket_id", ["get_user user_id"]),
        ("update_order order_id lines", "get_order order_id", ["get_product product_id"]),
        ("return_order_items order_id item_ids", "get_order_details order_id", ["get_item_details item_id"]),
        ("create_or_update_contact email phone", "get_contact email", []),
        ("update_contact contact_id phone", "batch_get_contacts ids", []),
        ("archive_list list_id", "get_lists", ["get_cards_by_list_id list_id"]),
        ("update_setting name value", "get_setting name", []),
        ("write_file path content", "read_text_file path", ["get_file_info path", "read_media_file path"]),
    ],
)
def test_the_read_of_the_same_record_is_found(write, right, others):
    for reads in ([right, *others], [*others, right]):
        assert find(write, *reads).tool == right.split()[0]


@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("create_order customer_id status", "get_customer customer_id"),
        ("send_invoice invoice_id", "get_invoice invoice_id"),
        ("update_product id cost", "get_order id"),
        ("update_ticket ticket_id user_id", "get_user user_id"),
        ("update_comment issue_id comment_id body", "get_issue issue_id"),
        ("update_issue issue_id title", "get_issue_comments issue_id"),
        ("update_product sku cost", "get_product sku warehouse"),
        ("add_card_to_list list_id name", "get_cards_by_list_id list_id"),
    ],
)
def test_a_read_of_something_else_is_no_reader(write, read):
    assert find(write, read) is None


def test_a_key_is_found_through_references_and_alternatives():
    product = {"properties": {"sku": {"anyOf": [{"type": "null"}, {"type": "string"}]}}, "required": ["sku"]}
    write = make_tool("update_product change", "write", change={"$ref": "#/$defs/Product"})
    write.schema["$defs"] = {"Product": product | {"properties": product["properties"] | {"part": {"$ref": "#"}}}}
    assert find_reader(write, [make_tool("get_product sku")]).keys == ["change.sku"]


def test_the_read_is_told_where_the_write_goes():
    reader = find("update_page page_id branch? title?", "get_page page_id ref? title?")
    assert [(link.argument, link.source) for link in reader.links] == [("page_id", "page_id"), ("ref", "branch")]


def test_a_comments_body_is_not_its_issues_body():
    pairing = pair_with(make_tool("add_comment issue_id body", "write"), [make_tool("get_issue issue_id")])
    (change,) = pairing.aim({"issue_id": "7", "body": "Done."}).compare({"id": "7", "body": "It is broken."})
    assert not change.is_read


def test_without_a_reader_rows_still_know_their_record():
    pairing = pair_with(make_tool("update_product sku cost", "write"), [])
    first, again, other = (pairing.aim({"sku": sku, "cost": cost}) for sku, cost in [("A", 1), ("A", 2), ("B", 1)])
    assert first.keys == again.keys != other.keys
    assert (first.can_read, first.name(), [each.label for each in first.compare(None)]) == (False, "A", ["Cost"])
