"""Servers that give a record by its id, each with its own way of holding the fields."""

# ruff: noqa: RUF012  (the schemas are never changed)

import json

from tests.support.shapes.base import INTEGER, OPEN, TEXT, Shape, as_json, error, fields, list_of


class Odoo(Shape):
    """One pair of tools serves all models, and a read gives only some fields by default."""

    ids = (101, 102, 103, 104, 105)
    write = "update_record"
    reads = {
        "get_record": fields("model", "record_id", model=TEXT, record_id=INTEGER, fields=list_of(TEXT)),
        "search_records": fields("model", model=TEXT, domain=list_of({}), offset=INTEGER),
    }
    writes = {write: fields("model", "record_id", "values", model=TEXT, record_id=INTEGER, values=OPEN)}

    def arguments(self, id, cost, name=None):
        return {"model": "product.product", "record_id": id, "values": {"standard_price": cost}}

    def get_record(self, model, record_id, fields=("name", "categ_id")):
        product = self.products.get(record_id)
        if not product:
            return error(f"Record not found: {model} with ID {record_id}")
        known = {"id": record_id, "name": product["name"], "categ_id": [1, "All"], "standard_price": product["cost"]}
        record = {name: known[name] for name in ("id", *fields)}
        return as_json({"record": record, "metadata": {"fields_returned": len(record)}})

    def update_record(self, model, record_id, values):
        if not self.store(record_id, values["standard_price"]):
            return error("Access denied")
        return as_json({"success": True, "record": {"id": record_id}})


class Notion(Shape):
    """Its properties are typed, and a refusal stands in the JSON."""

    ids = tuple(f"1a2b3c4d-0000-4000-8000-00000000000{number}" for number in range(1, 6))
    write = "API-patch-page"
    reads = {
        "API-retrieve-a-page": fields("page_id", page_id=TEXT, filter_properties=TEXT),
        "API-retrieve-a-page-property": fields("page_id", "property_id", page_id=TEXT, property_id=TEXT),
        "API-retrieve-a-block": fields("block_id", block_id=TEXT),
    }
    writes = {write: fields("page_id", page_id=TEXT, properties=OPEN, archived={"type": "boolean"})}

    def arguments(self, id, cost, name=None):
        return {"page_id": id, "properties": {"Cost": {"number": cost}}}

    def API_retrieve_a_page(self, page_id):
        product = self.products.get(page_id)
        if not product:
            return as_json({"object": "error", "status": 404, "message": f"Could not find page with ID: {page_id}."})
        title = [{"type": "text", "text": {"content": product["name"]}, "plain_text": product["name"]}]
        properties = {
            "Name": {"id": "title", "type": "title", "title": title},
            "Cost": {"id": "a%3Fb", "type": "number", "number": product["cost"]},
        }
        page = {"object": "page", "id": page_id, "last_edited_time": f"T{product['version']}"}
        return as_json(page | {"created_by": {"object": "user", "id": "u1"}, "properties": properties})

    def API_patch_page(self, page_id, properties):
        if not self.store(page_id, properties["Cost"]["number"]):
            return as_json({"object": "error", "status": 400, "code": "validation_error", "message": "It is locked."})
        return self.API_retrieve_a_page(page_id)


class Airtable(Shape):
    """It writes lists of records, and answers with structured content."""

    ids = tuple(f"recA1b2C3d4E5f6G{number}" for number in range(1, 6))
    write = "update_records"
    reads = {
        "get_record": fields("baseId", "tableId", "recordId", baseId=TEXT, tableId=TEXT, recordId=TEXT),
        "list_records": fields("baseId", "tableId", baseId=TEXT, tableId=TEXT),
        "describe_table": fields("baseId", "tableId", baseId=TEXT, tableId=TEXT),
    }
    writes = {
        write: fields(
            "baseId",
            "tableId",
            "records",
            baseId=TEXT,
            tableId=TEXT,
            records=list_of(fields("id", "fields", id=TEXT, fields=OPEN)),
        )
    }

    def arguments(self, id, cost, name=None):
        return {"baseId": "app1", "tableId": "tbl1", "records": [{"id": id, "fields": {"Unit cost": cost}}]}

    def get_record(self, baseId, tableId, recordId):
        product = self.products.get(recordId)
        if not product:
            return error("NOT_FOUND")
        record = {"id": recordId, "fields": {"Name": product["name"], "Unit cost": product["cost"]}}
        return {"content": [], "structuredContent": record}

    def update_records(self, baseId, tableId, records):
        if any(record["id"] in self.locked for record in records):
            return error("INVALID_PERMISSIONS")
        for record in records:
            self.store(record["id"], record["fields"]["Unit cost"])
        return {"content": [], "structuredContent": {"records": records}}


class Jira(Shape):
    """It takes the fields as JSON in a string, and counts its failures."""

    ids = tuple(f"BUY-{number}" for number in range(1, 6))
    write = "jira_update_issue"
    reads = {
        "jira_get_issue": fields("issue_key", issue_key=TEXT, fields=TEXT),
        "jira_get_transitions": fields("issue_key", issue_key=TEXT),
        "jira_search": fields("jql", jql=TEXT, start_at=INTEGER),
    }
    writes = {write: fields("issue_key", "fields", issue_key=TEXT, fields=TEXT)}

    def arguments(self, id, cost, name=None):
        return {"issue_key": id, "fields": f'{{"customfield_10010": {cost}}}'}

    def jira_get_issue(self, issue_key, fields="summary"):
        product = self.products.get(issue_key)
        if not product:
            return error(f"Issue {issue_key} does not exist")
        known = {"summary": product["name"], "customfield_10010": {"value": product["cost"]}}
        shown = {name: known[name] for name in fields.split(",") if name in known}
        return as_json({"id": f"1000{issue_key[-1]}", "key": issue_key, **shown})

    def jira_update_issue(self, issue_key, fields):
        is_stored = self.store(issue_key, json.loads(fields)["customfield_10010"])
        return as_json({"message": "Issue processed", "failed": int(not is_stored)})
