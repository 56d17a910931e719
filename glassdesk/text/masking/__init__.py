"""Finds secrets in values and masks them. docs/gate.md says what counts as one.

`finder.py` parses a text into its values and looks at each alone, so a mask never reaches past one value.
`masker.py` is what the rest of Glassdesk uses, and `placeholders.py` puts masked values back.
"""
