"""This job writes a large message in a process of its own."""
