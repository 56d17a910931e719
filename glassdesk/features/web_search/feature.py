"""Says what this feature adds to the kernel."""

from glassdesk.features.web_search.tools import WebSearch
from glassdesk.runtime.feature import Feature
from glassdesk.runtime.runtime import Runtime


def build(runtime: Runtime) -> Feature:
    return Feature(tools=WebSearch(runtime.settings).builtins())
