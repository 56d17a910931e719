"""This feature sends mail, or keeps it in an outbox when no mail server is set."""
