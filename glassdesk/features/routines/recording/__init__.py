"""These modules make a routine's plan from a chat, with no model.

`steps` chooses the calls, `pages` joins the pages of a list, and `recorder` gives each value a reference or else an
input. `draft` runs them, and then plays the plan against the recorded results.
"""
