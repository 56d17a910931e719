"""Takes the secrets out of a state of the set-up. An entry is kept for good, so more is hidden than on a page."""

import re

from sqlalchemy import make_url
from sqlalchemy.exc import ArgumentError
from sqlmodel import Session

from glassdesk.store import masks
from glassdesk.store.audit.setup_log import State

HIDDEN = "<secret>"

_URL = re.compile(r"(https?://[^/\s]*)([^?#\s]*)")
# A part of a path shows if it is too short to be a key, or is plain words, or a variable.
_PLAIN_PART = re.compile(r".{0,7}|[a-z]{1,15}(?:[-_.][a-z]{1,15})*|\$\{[\w:]+\}")
_PORTS = re.compile(r"[\d.:]+")


def mask_texts(session: Session, state: State) -> State:
    """Masks what people have typed, as a tool's result would be masked."""
    return dict(masks.get_masker(session).mask_value(state))


def mask_server(session: Session, server: State) -> State:
    if server["config"] is None:
        return server
    config = session.info["mask_server_config"](server["config"])
    config = {name: value for name, value in config.items() if value not in (None, [], {})}
    if "url" in config:
        config["url"] = _hide_keys_in_paths(config["url"])
    if isinstance(config.get("args"), list):
        config["args"] = _mask_arguments(session, config["args"])
    return server | {"config": config}


def mask_rule(session: Session, rule: State) -> State:
    """Masks a condition's value as that of its argument would be."""
    masker = masks.get_masker(session)
    conditions = []
    for condition in rule["conditions"]:
        [value] = masker.mask_value({condition["argument"]: condition["value"]}).values()
        conditions.append(condition | {"value": value})
    return rule | {"conditions": conditions}


def mask_model(_session: Session, model: State) -> State:
    key = model.get("key")
    if key:
        key = HIDDEN
    address = model.get("base_url")
    if address:
        address = _hide_keys_in_paths(_mask_address(address))
    return model | {"key": key, "base_url": address}


def mask_password(_session: Session, _password: State) -> State:
    return {"password": HIDDEN}


def mask_database(_session: Session, database: State) -> State:
    return database | {"url": _mask_address(database["url"])}


def mask_standing_approval(session: Session, approval: State) -> State:
    return approval | {"pinned": mask_texts(session, approval["pinned"])}


def _mask_arguments(session: Session, arguments: list[str]) -> list[str]:
    """Masks a command's arguments.

    What follows `-p` is hidden unless it is a port, since many programs take a password there.
    """
    masker = masks.get_masker(session)
    shown = []
    for flag, argument in zip(["", *arguments], arguments, strict=False):
        if flag in ("-p", "-P") and not argument.startswith("-") and not _PORTS.fullmatch(argument):
            shown.append(HIDDEN)
        elif HIDDEN in argument:
            shown.append(_hide_keys_in_paths(argument))
        else:
            shown.append(_hide_keys_in_paths(masker.mask_text(argument)))
    return shown


def _hide_keys_in_paths(text: str) -> str:
    """Hides the parts of an address's path that could be a key, as they are for many hosted servers."""

    def hide(url: re.Match[str]) -> str:
        parts = [part if _PLAIN_PART.fullmatch(part) else HIDDEN for part in url[2].split("/")]
        return url[1] + "/".join(parts)

    return _URL.sub(hide, text)


def _mask_address(address: str) -> str:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        return HIDDEN
    shown = f"{url.drivername}://"
    if url.username or url.password:
        shown += f"{HIDDEN}@"
    shown += (url.host or "").rpartition("@")[2]
    if url.port:
        shown += f":{url.port}"
    if url.database:
        shown += f"/{url.database}"
    if url.query:
        shown += "?" + "&".join(f"{name}={HIDDEN}" for name in url.query)
    return shown
