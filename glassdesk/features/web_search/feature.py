"""Adds the tool that searches the web."""

from glassdesk.core.i18n import _
from glassdesk.features.web_search.tools import WebSearch
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime
from glassdesk.toolbox.builtin import tools_of


def build(runtime: Runtime) -> Feature:
    needs = "" if runtime.settings.searxng_url else _("Set GLASSDESK_SEARXNG_URL to use it.")
    return Feature(tools=tools_of(WebSearch(runtime.settings), needs))
