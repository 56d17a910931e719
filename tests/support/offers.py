"""Offers models and keeps groups from providers, inside the test's own process."""

from glassdesk.features.models.access import AccessAdmin
from glassdesk.features.models.service import ModelAdmin
from glassdesk.features.users.service import UserAdmin
from glassdesk.inference.choice import ModelChoice
from glassdesk.inference.destinations import provider_at


async def offer(runtime, name, server, groups=None, **fields):
    choice = ModelChoice(provider="openai", name=name.lower(), base_url=server.url, **fields)
    await runtime.service(ModelAdmin).add_offer(name, choice, groups)


async def keep(runtime, group, server):
    await runtime.service(AccessAdmin).keep_groups_from({provider_at(server.url): [group]})


async def join(runtime, *groups):
    """Puts the first admin in these groups."""
    admin = await runtime.accounts.first_admin()
    await runtime.service(UserAdmin).change(admin.name, groups=list(groups))
