"""Gathers what the features and the faces claim about their routes, each in its own `route_claims.py`.

Such a file may hold two dictionaries. In both, a key is a reason, and its value lists the routes that it is true of.
A route is written as its method and its path, such as "POST /memories/{memory_id}".

- `NO_CHANGE` has the routes that take more than GET and leave the set-up as it is.
  tests/features/audit/test_setup_log.py must see every other such route make an entry in the audit log.
- `OVERWRITE_NOTHING` has the routes whose form cannot undo a later change.
  tests/web/test_stale_forms.py demands that every other route that takes a form refuses a stale one.
"""

import runpy

from tests.support.desk import ROOT


def folder_of_tests(module):
    """Returns the folder that has the tests of a module of a feature, or of the faces."""
    _package, layer, *rest = module.split(".")
    if layer == "features":
        return f"tests/features/{rest[0]}"
    return f"tests/{layer}"


def gather_claims(kind):
    """Returns the file that makes the claim, for each route that is claimed."""
    files = {}
    for path in sorted((ROOT / "tests").rglob("route_claims.py")):
        for routes in runpy.run_path(path).get(kind, {}).values():
            files |= dict.fromkeys(routes, path.relative_to(ROOT))
    return files


def assert_claimed(kind, modules_by_route, advice):
    """Fails unless exactly these routes are claimed. The advice may hold `{route}` and `{declare}`."""
    claims = gather_claims(kind)
    faults = []
    for route in sorted(modules_by_route.keys() - claims.keys()):
        file = f"{folder_of_tests(modules_by_route[route])}/route_claims.py"
        declare = f'declare it in {file}, as {kind} = {{"The reason.": ["{route}"]}}'
        faults.append(advice.format(route=route, declare=declare))
    for route in sorted(claims.keys() - modules_by_route.keys()):
        faults.append(f"{route} is no route, or needs no claim. Remove it from {kind} in {claims[route]}.")
    assert not faults, "\n".join(faults)
