"""MCP servers in the shapes of eight real business servers. Each keeps products, and a ledger of its writes."""

from tests.support.shapes.by_id import Airtable, Jira, Notion, Odoo
from tests.support.shapes.indirect import HubSpot, QuickBooks, Salesforce, Xero

SHAPES = [Xero, QuickBooks, HubSpot, Salesforce, Odoo, Notion, Airtable, Jira]
