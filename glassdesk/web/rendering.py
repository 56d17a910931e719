"""Renders the Jinja templates of our pages, cards and exports."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from glassdesk.core.i18n import ENGLISH, _, as_name, language
from glassdesk.core.time_zones import format_end_of_day
from glassdesk.core.tools import label, proper_name, title
from glassdesk.text.name_lists import join_names
from glassdesk.web.forms import fields_of
from glassdesk.web.static import lasting_path_of
from glassdesk.web.views.card_values import describe_value, make_visible
from glassdesk.web.views.changes import describe_part
from glassdesk.web.views.wording import as_plain_text, describe_policies, format_time

_PACKAGE = Path(__file__).parent.parent
# A template is named by its file alone, so no two of these folders may hold the same name.
FOLDERS = [_PACKAGE / "web/templates", _PACKAGE / "faces/chat/templates", *_PACKAGE.glob("features/*/templates")]


@pass_context
def _draw_icon(context: Context, name: str) -> Markup:
    icon = Markup('<svg class="gd-icon" aria-hidden="true"><use href="{}{}/icons.svg#{}"/></svg>')
    return icon.format(context["root"], context["public"], name)


_templates = Environment(
    loader=FileSystemLoader(FOLDERS),
    autoescape=True,
    undefined=StrictUndefined,
    extensions=["jinja2.ext.i18n"],
)
_templates.install_gettext_callables(_, None, newstyle=True)  # type: ignore[attr-defined]
_templates.filters |= {
    "label": label,
    "proper_name": proper_name,
    "as_name": as_name,
    "fields": fields_of,
    "moment": format_time,
    "name_list": join_names,
    "plain": as_plain_text,
    "visible": make_visible,
}
_templates.globals |= {
    "icon": _draw_icon,
    "end_of_day": format_end_of_day,
    "policy_words": describe_policies,
    "call_title": title,
    "describe_value": describe_value,
    "describe_part": describe_part,
}


def render_template(template: str, **values: object) -> str:
    return _templates.get_template(template).render(
        language=language.get() or ENGLISH, public=lasting_path_of(), **values
    )
