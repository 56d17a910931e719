"""Lists the routes of all faces and features, each with its module.

Run it as its own process, which importing Chainlit changes.
"""

import pkgutil
from importlib import import_module

from fastapi import APIRouter
from fastapi.routing import APIRoute

from glassdesk import faces, features
from glassdesk.faces.chat.compat.folder import chainlit_folder

if __name__ == "__main__":
    with chainlit_folder():
        modules = [
            *pkgutil.walk_packages(faces.__path__, "glassdesk.faces."),
            *pkgutil.walk_packages(features.__path__, "glassdesk.features."),
        ]
        for found in modules:
            routers = [each for each in vars(import_module(found.name)).values() if isinstance(each, APIRouter)]
            for route in (route for router in routers for route in router.routes):
                is_ours = isinstance(route, APIRoute) and route.endpoint.__module__ == found.name
                if is_ours and route.name != "_shut":
                    print(*(f"{method} {route.path} {found.name}" for method in route.methods), sep="\n")
