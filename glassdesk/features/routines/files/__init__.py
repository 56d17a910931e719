"""These modules let a routine read another file than the one that it was recorded on.

`recorded` makes each upload an input, `choosing` finds a run's files, `matching` checks their tables and columns, and
`following` rewrites the calls.
"""
