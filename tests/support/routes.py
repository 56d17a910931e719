"""Lists the routes of all faces. It runs as a process of its own, since importing Chainlit changes the process."""

import pkgutil
from importlib import import_module

from fastapi.routing import APIRoute

from glassdesk import faces
from glassdesk.faces.chat.folder import chainlit_folder

if __name__ == "__main__":
    with chainlit_folder():
        for found in pkgutil.walk_packages(faces.__path__, "glassdesk.faces."):
            router = getattr(import_module(found.name), "router", None)
            for route in router.routes if router else ():
                is_ours = isinstance(route, APIRoute) and route.endpoint.__module__ == found.name
                if is_ours and route.name != "_shut":
                    print(*(f"{method} {route.path}" for method in route.methods), sep="\n")
