"""These modules make a routine's plan from a chat."""
