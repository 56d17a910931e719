"""Presents the assistants as Chainlit's chat profiles, each with the starters that the user can use."""

import chainlit

from glassdesk.agent.assistants import DEFAULT_ASSISTANT, Assistant
from glassdesk.agent.library import Library
from glassdesk.core.i18n import as_name
from glassdesk.faces.chat.markdown import as_text
from glassdesk.features.tour import script
from glassdesk.runtime.runtime import Runtime
from glassdesk.runtime.starters import is_offered
from glassdesk.store.access import AccessSnapshot


async def profiles_for(chainlit_user: chainlit.User | None, runtime: Runtime) -> list[chainlit.ChatProfile]:
    user = await runtime.accounts.named(chainlit_user.identifier) if chainlit_user else None
    access = await runtime.gate.catalogue.access_of(user)
    servers = {name for name, is_on in access.switches.items() if is_on and not access.leaves_out(name)}
    has_tour = runtime.settings.demo and access.has_samples and set(script.NEEDS) <= servers
    return [
        chainlit.ChatProfile(
            name=name,
            display_name=assistant.title,
            markdown_description=as_text(as_name(assistant.description)),
            default=name == DEFAULT_ASSISTANT,
            starters=_starters_of(assistant, runtime.library, access, has_tour),
        )
        for name, assistant in runtime.assistants.all.items()
    ]


def _starters_of(
    assistant: Assistant, library: Library, access: AccessSnapshot, has_tour: bool
) -> list[chainlit.Starter]:
    """Lists the starters for which the user has all that they need. The default assistant's begin with the tour."""
    starters = []
    if has_tour and assistant.name == DEFAULT_ASSISTANT:
        starters.append(chainlit.Starter(script.invitation(), script.invitation()))
    for starter in assistant.starters:
        if is_offered(starter, library, access):
            starters.append(chainlit.Starter(as_name(starter.label), as_name(starter.message)))
    return starters
