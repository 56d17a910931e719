"""Adds the services for servers and their tools."""

from glassdesk.features.policy.service import PolicyAdmin
from glassdesk.features.servers.service import ServerAdmin
from glassdesk.features.servers.user_tools import UserTools
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    policy_admin = runtime.service(PolicyAdmin)
    server_admin = ServerAdmin(runtime.db, runtime.toolbox, runtime.gate.catalogue, policy_admin, runtime.embeddings)
    user_tools = UserTools(runtime.toolbox, runtime.gate, runtime.search, runtime.sessions)
    return Feature(services=[server_admin, user_tools])
