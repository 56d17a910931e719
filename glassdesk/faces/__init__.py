"""Each face takes requests in one protocol, and shows events in it. No business rule lives here."""
