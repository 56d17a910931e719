"""These modules make a routine's plan from a chat, with no model.

`steps` chooses the calls, `recorder` binds their values to inputs and results, and `basis` ties what is left unbound
to what the model had seen.
"""
