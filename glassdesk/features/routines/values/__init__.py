"""These modules work out where a routine's values came from, and whether they still hold."""
