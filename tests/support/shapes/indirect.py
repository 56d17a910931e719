"""Servers whose records come by a list, a batch or a query, or need a version to be written."""

# ruff: noqa: RUF012  (the schemas are never changed)

import json
import re

from tests.support.raw_server import text
from tests.support.shapes.base import INTEGER, NUMBER, OPEN, TEXT, Shape, as_json, fields, list_of


class Xero(Shape):
    """It is flat, requires the name, lists in prose by page, and refuses in text."""

    has_hints = False
    ids = tuple(f"5d1c7a90-0000-4000-8000-00000000000{number}" for number in range(1, 6))
    write = "update-item"
    reads = {"list-items": fields("page", page=NUMBER), "list-contacts": fields(page=NUMBER, searchTerm=TEXT)}
    writes = {"update-item": fields("itemId", "name", itemId=TEXT, name=TEXT, cost=NUMBER)}

    def arguments(self, id, cost, name=None):
        return {"itemId": id, "name": name or self.products[id]["name"], "cost": cost}

    def list_items(self, page):
        shown = list(self.products.items())[2 * page - 2 : 2 * page]
        blocks = [f"Item: {each['name']}\nID: {id}\nNo description\nCost: {each['cost']:.2f}" for id, each in shown]
        return {"content": [{"type": "text", "text": block} for block in [f"Found {len(shown)} items:", *blocks]]}

    def update_item(self, itemId, name, cost):
        if not self.store(itemId, cost):
            return text("Error updating item: A validation exception occurred")
        self.products[itemId]["name"] = name.strip()
        return text(f"Item updated: {name} (ID: {itemId})")


class QuickBooks(Shape):
    """It takes the record in an open object with its SyncToken, puts a heading before JSON, and refuses in text."""

    has_hints = False
    write = "update_item"
    reads = {
        "get_item": fields("params", params=fields("id", id=TEXT)),
        "get_customer": fields("params", params=fields("id", id=TEXT)),
        "search_items": fields("params", params=fields(limit=NUMBER, offset=NUMBER)),
    }
    writes = {"update_item": fields("params", params=fields("item", item=OPEN))}

    def arguments(self, id, cost, name=None):
        return {"params": {"item": {"Id": id, "SyncToken": "0", "PurchaseCost": cost}}}

    def get_item(self, params):
        product = self.products.get(params["id"])
        if not product:
            return text(f"Error getting item: Object Not Found: {params['id']}")
        item = {"Id": params["id"], "Name": product["name"], "PurchaseCost": product["cost"]}
        item |= {"SyncToken": str(product["version"]), "MetaData": {"LastUpdatedTime": f"T{product['version']}"}}
        return text(f"Item found:\n{json.dumps(item)}")

    def update_item(self, params):
        item = params["item"]
        if item["SyncToken"] != str(self.products[item["Id"]]["version"]):
            return text("Error updating item: Stale Object Error")
        if not self.store(item["Id"], item["PurchaseCost"]):
            return text("Error updating item: Business Validation Error")
        return self.get_item({"id": item["Id"]})


class HubSpot(Shape):
    """It works in batches, has only strings, gives few properties by default, and drops the errors of single rows."""

    write = "hubspot-batch-update-objects"
    reads = {
        "hubspot-batch-read-objects": fields(
            "objectType", "inputs", objectType=TEXT, inputs=list_of(fields("id", id=TEXT)), properties=list_of(TEXT)
        ),
        "hubspot-list-objects": fields("objectType", objectType=TEXT, after=TEXT, properties=list_of(TEXT)),
    }
    writes = {
        write: fields(
            "objectType",
            "inputs",
            objectType=TEXT,
            inputs=list_of(fields("id", "properties", id=TEXT, properties=OPEN | {"additionalProperties": TEXT})),
        )
    }

    def arguments(self, id, cost, name=None):
        return {"objectType": "products", "inputs": [{"id": id, "properties": {"hs_cost": str(cost)}}]}

    def hubspot_batch_read_objects(self, objectType, inputs, properties=("name",)):
        results = []
        for id in self.products.keys() & {each["id"] for each in inputs}:
            product = self.products[id]
            known = {"name": product["name"], "hs_cost": f"{product['cost']:.2f}"}
            shown = {name: known[name] for name in properties if name in known}
            results.append({"id": id, "properties": shown, "updatedAt": f"T{product['version']}"})
        return as_json({"status": "COMPLETE", "results": results})

    def hubspot_batch_update_objects(self, objectType, inputs):
        stored = [each for each in inputs if self.store(each["id"], each["properties"]["hs_cost"])]
        return as_json({"status": "COMPLETE", "results": stored})


class Salesforce(Shape):
    """One tool makes all writes, a query answers in prose, and a refusal is a count."""

    has_hints = False
    ids = tuple(f"01t5g00000AbCd{number}AAF" for number in range(1, 6))
    write = "salesforce_dml_records"
    reads = {
        "salesforce_describe_object": fields("objectName", objectName=TEXT),
        "salesforce_query_records": fields(
            "objectName", "fields", objectName=TEXT, fields=list_of(TEXT), whereClause=TEXT, limit=INTEGER
        ),
    }
    writes = {
        write: fields(
            "operation",
            "objectName",
            "records",
            operation=TEXT | {"enum": ["insert", "update", "delete", "upsert"]},
            objectName=TEXT,
            records=list_of(OPEN),
        )
    }

    def arguments(self, id, cost, name=None):
        return {"operation": "update", "objectName": "Product2", "records": [{"Id": id, "Cost__c": cost}]}

    def salesforce_query_records(self, objectName, fields, whereClause):
        id = re.fullmatch(r"Id = '(\w+)'", whereClause)[1]
        if id not in self.products:
            return text("Query returned 0 records:\n\n")
        known = {"Id": id, "Name": self.products[id]["name"], "Cost__c": self.products[id]["cost"]}
        lines = "\n".join(f"    {name}: {known[name]}" for name in fields)
        return text(f"Query returned 1 records:\n\nRecord 1:\n{lines}")

    def salesforce_dml_records(self, operation, objectName, records):
        done = sum(self.store(record["Id"], record["Cost__c"]) for record in records)
        return text(f"UPDATE operation completed.\n- Successful: {done}\n- Failed: {len(records) - done}")
