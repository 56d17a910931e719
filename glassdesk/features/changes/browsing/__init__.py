"""Prepares change sets for the people who look at them: on a card, in a receipt, and on the Changes page."""
