"""A write's reader says which read gives its record, and which field answers to which argument."""
