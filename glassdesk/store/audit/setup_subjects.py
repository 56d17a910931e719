"""Says what counts as the set-up, and how each part of it is read for the audit log."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from json import loads
from typing import Any, NamedTuple

from sqlalchemy import Executable, select
from sqlmodel import Session, col

from glassdesk.core.controls import Controls
from glassdesk.store import model_access, samples
from glassdesk.store.accounts import TOKEN_KINDS
from glassdesk.store.audit import setup_secrets
from glassdesk.store.audit.setup_log import State
from glassdesk.store.tables.automations import AssistantRow, ScheduleRow, WorkflowGrantRow
from glassdesk.store.tables.base import BaseTable
from glassdesk.store.tables.costs import GroupBudgetRow
from glassdesk.store.tables.files import DatabaseRow
from glassdesk.store.tables.gate import PinRow, RuleRow, ServerRow, ToolSettingsRow
from glassdesk.store.tables.knowledge import CollectionRow
from glassdesk.store.tables.notices import ChannelRow
from glassdesk.store.tables.offers import OfferRow
from glassdesk.store.tables.readers import ReaderRow
from glassdesk.store.tables.runs import CredentialRow, PreferenceRow, UserRow


def hide_all(config: State) -> State:
    """Masks a server's configuration where no toolbox is at hand to say which parts of it are secret."""
    return dict.fromkeys(config, setup_secrets.HIDDEN)


class Item(NamedTuple):
    target: str
    stored: State


class Actions(NamedTuple):
    """These name the audit entry's action for each kind of change. Where one is None, no entry is made."""

    added: str | None
    changed: str | None
    removed: str | None


Items = dict[Hashable, Item]


def _keep_unchanged(_session: Session, state: State) -> State:
    return state


@dataclass(frozen=True)
class Subject:
    """A subject is one part of the set-up, such as the rules or the users."""

    table: type[BaseTable]
    actions: Actions
    read: Callable[[Session], Items]
    # These two are used only on items that have changed.
    unseal: Callable[[Session, State], State] = _keep_unchanged
    mask: Callable[[Session, State], State] = _keep_unchanged


def _read_rows(session: Session, query: Executable) -> list[State]:
    """Reads rows by the connection and not by the session, which may be in the middle of writing its changes."""
    result = session.connection().execute(query)
    names = list(result.keys())
    return [dict(zip(names, row, strict=True)) for row in result.all()]


def _pick(row: State, *names: str) -> State:
    return {name: row[name] for name in names}


def _open(session: Session, sealed: str) -> Any:
    return session.info["vault"].open(sealed)


def _tool_name(row: State) -> str:
    return f"{row['server']}.{row['tool']}" if row["tool"] else str(row["server"])


def _read_servers(session: Session) -> Items:
    rows = _read_rows(session, select(ServerRow))
    return {row["name"]: Item(row["name"], _pick(row, "enabled", "audience", "sealed_config")) for row in rows}


def _unseal_server(session: Session, stored: State) -> State:
    config = _open(session, stored["sealed_config"]) if stored["sealed_config"] else None
    return _pick(stored, "enabled", "audience") | {"config": config}


def _read_tool_settings(session: Session) -> Items:
    rows = _read_rows(session, select(ToolSettingsRow))
    return {(row["server"], row["tool"]): Item(_tool_name(row), row["settings"]) for row in rows if row["settings"]}


def _read_readers(session: Session) -> Items:
    rows = _read_rows(session, select(ReaderRow))
    return {(row["server"], row["tool"]): Item(_tool_name(row), row["correction"]) for row in rows}


def _read_pins(session: Session) -> Items:
    definitions = defaultdict(list)
    for row in _read_rows(session, select(PinRow).order_by(col(PinRow.digest))):
        definitions[_tool_name(row)].append(row["definition"])
    return {name: Item(name, {"definitions": texts}) for name, texts in definitions.items()}


def _parse_pins(_session: Session, stored: State) -> State:
    return {"definitions": [loads(text or "{}") for text in stored["definitions"]]}


def _read_rules(session: Session) -> Items:
    return {row["id"]: Item(_tool_name(row), row) for row in _read_rows(session, select(RuleRow))}


def _read_json_preference(session: Session, name: str) -> str:
    rows = _read_rows(session, select(PreferenceRow).filter_by(name=name))
    return str(rows[0]["value"]) if rows else "{}"


def _read_controls(session: Session) -> Items:
    controls = Controls.model_validate_json(_read_json_preference(session, "controls"))
    return {"controls": Item("controls", controls.model_dump(mode="json"))}


def _read_models(session: Session) -> Items:
    rows = _read_rows(session, select(PreferenceRow).where(col(PreferenceRow.name).in_(("model", "fallback_model"))))
    return {row["name"]: Item(row["name"], row) for row in rows if row["value"]}


def _unseal_model(session: Session, stored: State) -> State:
    return dict(_open(session, stored["value"]))


def _read_offers(session: Session) -> Items:
    return {row["name"]: Item(row["name"], row) for row in _read_rows(session, select(OfferRow))}


def _unseal_offer(session: Session, stored: State) -> State:
    return {**_open(session, stored["sealed_choice"]), "groups": stored["groups"]}


def _read_model_access(session: Session) -> Items:
    access = model_access.ModelAccess.model_validate_json(_read_json_preference(session, model_access.PREFERENCE))
    return {"models": Item("models", access.model_dump())}


def _read_letterhead(session: Session) -> Items:
    rows = _read_rows(session, select(PreferenceRow).filter_by(name="letterhead"))
    return {row["name"]: Item(row["name"], loads(row["value"])) for row in rows}


def _read_sample_company(session: Session) -> Items:
    is_removed = _read_rows(session, select(PreferenceRow).filter_by(name=samples.PREFERENCE, value=samples.REMOVED))
    return {} if is_removed else {"company": Item("company", {"enabled": True})}


def _read_workflow_grants(session: Session) -> Items:
    rows = _read_rows(session, select(WorkflowGrantRow))
    return {row["name"]: Item(row["name"], _pick(row, "groups")) for row in rows}


def _read_users(session: Session) -> Items:
    names = ("role", "groups", "disabled", "email", "subject")
    users = select(*(getattr(UserRow, name) for name in ("id", "name", *names)))
    return {row["id"]: Item(row["name"], _pick(row, *names)) for row in _read_rows(session, users)}


def _read_passwords(session: Session) -> Items:
    users = select(col(UserRow.id), col(UserRow.name), col(UserRow.password_hash))
    rows = _read_rows(session, users.where(col(UserRow.password_hash).is_not(None)))
    return {row["id"]: Item(row["name"], {"password": row["password_hash"]}) for row in rows}


def _read_tokens(session: Session) -> Items:
    tokens = select(col(CredentialRow.digest), col(CredentialRow.kind), col(UserRow.name)).join(UserRow)
    rows = _read_rows(session, tokens.where(col(CredentialRow.kind).in_((*TOKEN_KINDS, "setting"))))
    return {row["digest"]: Item(row["name"], {"id": row["digest"][:8], "kind": row["kind"]}) for row in rows}


def _read_invitations(session: Session) -> Items:
    links = select(col(CredentialRow.digest), col(CredentialRow.expires_at), col(UserRow.name)).join(UserRow)
    rows = _read_rows(session, links.where(col(CredentialRow.kind) == "invitation"))
    return {row["digest"]: Item(row["name"], {"expires": row["expires_at"].isoformat()}) for row in rows}


def _read_group_budgets(session: Session) -> Items:
    rows = _read_rows(session, select(GroupBudgetRow))
    return {row["folded_group"]: Item(row["group"], _pick(row, "tokens", "cost")) for row in rows}


def _read_databases(session: Session) -> Items:
    return {row["name"]: Item(row["name"], row) for row in _read_rows(session, select(DatabaseRow))}


def _unseal_database(session: Session, stored: State) -> State:
    return {"url": _open(session, stored["sealed_url"]), "groups": stored["groups"]}


def _read_shared_collections(session: Session) -> Items:
    """Leaves out a collection that is for its owner alone, unless it follows a folder on the server."""
    rows = _read_rows(session, select(CollectionRow, col(UserRow.name).label("owner")).join(UserRow))
    shared = [row for row in rows if row["groups"] != [] or row["folder"]]
    return {row["id"]: Item(row["name"], _pick(row, "name", "owner", "groups", "folder")) for row in shared}


def _read_channels(session: Session) -> Items:
    rows = _read_rows(session, select(ChannelRow))
    return {row["id"]: Item(row["group"], _pick(row, "label", "shows_values")) for row in rows}


def _read_assistants(session: Session) -> Items:
    return {row["name"]: Item(row["name"], row["fields"]) for row in _read_rows(session, select(AssistantRow))}


def _read_standing_approvals(session: Session) -> Items:
    schedules = select(col(ScheduleRow.id), col(ScheduleRow.sealed_leave), col(UserRow.name)).join(UserRow)
    rows = _read_rows(session, schedules.where(col(ScheduleRow.sealed_leave).is_not(None)))
    return {row["id"]: Item(row["name"], row) for row in rows}


def _unseal_standing_approval(session: Session, stored: State) -> State:
    return {"schedule": stored["id"], **_open(session, stored["sealed_leave"])}


def _actions_for(kind: str) -> Actions:
    return Actions(f"{kind}.add", f"{kind}.change", f"{kind}.remove")


SUBJECTS = (
    Subject(ServerRow, _actions_for("server"), _read_servers, _unseal_server, setup_secrets.mask_server),
    Subject(
        ToolSettingsRow,
        Actions("tool.change", "tool.change", "tool.reset"),
        _read_tool_settings,
        mask=setup_secrets.mask_texts,
    ),
    Subject(ReaderRow, Actions("reader.change", "reader.change", "reader.reset"), _read_readers),
    # A tool's first pin is nobody's decision.
    Subject(PinRow, Actions(None, "tool.accept", None), _read_pins, _parse_pins),
    Subject(RuleRow, _actions_for("rule"), _read_rules, mask=setup_secrets.mask_rule),
    Subject(PreferenceRow, _actions_for("controls"), _read_controls),
    Subject(
        PreferenceRow,
        Actions("model.change", "model.change", "model.remove"),
        _read_models,
        _unseal_model,
        setup_secrets.mask_model,
    ),
    Subject(OfferRow, _actions_for("offer"), _read_offers, _unseal_offer, setup_secrets.mask_model),
    Subject(PreferenceRow, _actions_for("model_access"), _read_model_access),
    Subject(PreferenceRow, _actions_for("letterhead"), _read_letterhead),
    Subject(PreferenceRow, _actions_for("sample_company"), _read_sample_company),
    Subject(WorkflowGrantRow, Actions("workflow.change", "workflow.change", None), _read_workflow_grants),
    Subject(UserRow, _actions_for("user"), _read_users),
    Subject(UserRow, Actions("password.set", "password.set", None), _read_passwords, mask=setup_secrets.mask_password),
    Subject(CredentialRow, _actions_for("token"), _read_tokens),
    Subject(CredentialRow, _actions_for("invitation"), _read_invitations),
    Subject(GroupBudgetRow, _actions_for("budget"), _read_group_budgets),
    Subject(DatabaseRow, _actions_for("database"), _read_databases, _unseal_database, setup_secrets.mask_database),
    Subject(CollectionRow, _actions_for("collection"), _read_shared_collections),
    Subject(ChannelRow, _actions_for("channel"), _read_channels),
    Subject(AssistantRow, _actions_for("assistant"), _read_assistants, mask=setup_secrets.mask_texts),
    Subject(
        ScheduleRow,
        _actions_for("standing_approval"),
        _read_standing_approvals,
        _unseal_standing_approval,
        setup_secrets.mask_standing_approval,
    ),
)
