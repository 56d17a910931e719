"""These pages show change sets, and the parts of them that cards and receipts load."""
