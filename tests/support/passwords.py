from functools import partial

import argon2

# A real hash takes a quarter of a second, and most tests make a user.
CheapHasher = partial(argon2.PasswordHasher.from_parameters, argon2.profiles.CHEAPEST)
