"""Words the first screen of a new chat, which public/welcome.js draws."""

from typing import Any

from glassdesk.core.i18n import _, as_name
from glassdesk.core.users import User
from glassdesk.features.tour.script import invitation
from glassdesk.features.uploads.sample_files import SampleFiles
from glassdesk.runtime.runtime import Runtime


async def welcome_for(user: User, runtime: Runtime) -> dict[str, Any]:
    root = runtime.settings.root_path
    samples = await runtime.service(SampleFiles).list_for(user)
    return {
        "heading": _("What would you like to get done?"),
        "lead": _(
            "Ask in your own words, or attach a file. Glassdesk works in your systems, and shows you every step."
        ),
        "starters": _describe_starters(),
        "samples": [{"href": f"{root}/files/sample/{file.name}", "text": file.title} for file in samples],
        "samples_heading": _("Sample files to attach:"),
    }


def _describe_starters() -> dict[str, dict[str, Any]]:
    """Gives each starter that comes with Glassdesk an icon and a line on what it shows, by its label."""
    shipped = {
        "Check an order": ("package-search", _("An answer with the source of each figure")),
        "Take stock out": ("package-minus", _("See what is sent, then approve")),
        "Sales in May 2024": ("chart-column", _("Totals, straight from the order system")),
        "Weather in Tokyo": ("cloud-sun", _("Live data from an outside service")),
        "Reconcile a bank statement": ("landmark", _("Match payments, and get a workbook of the rest")),
        "Apply a price list": ("tags", _("Many changes with one approval, and undo")),
    }
    starters: dict[str, dict[str, Any]] = {
        invitation(): {"icon": "play", "hint": _("Watch it work for a sample company, step by step"), "is_wide": True}
    }
    for label, (icon, hint) in shipped.items():
        starters[as_name(label)] = {"icon": icon, "hint": hint}
    return starters
