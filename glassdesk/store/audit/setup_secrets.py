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
    return dict(masks.masker(session).mask_value(state))


def mask_server(session: Session, server: State) -> State:
    if server["config"] is None:
        return server
    config = session.info["mask_server_config"](server["config"])
    config = {name: value for name, value in config.items() if value not in (None, [], {})}
    if "url" in config:
        config["url"] = _without_keys_in_paths(config["url"])
    if isinstance(config.get("args"), list):
        config["args"] = _masked_arguments(session, config["args"])
    return server | {"config": config}


def mask_rule(session: Session, rule: State) -> State:
    """Masks a condition's value as that of its argument would be."""
    masker, conditions = masks.masker(session), []
    for condition in rule["conditions"]:
        [value] = masker.mask_value({condition["argument"]: condition["value"]}).values()
        conditions.append(condition | {"value": value})
    return rule | {"conditions": conditions}


def mask_model(_session: Session, model: State) -> State:
    key, address = model.get("key"), model.get("base_url")
    return model | {"key": key and HIDDEN, "base_url": address and _without_keys_in_paths(_masked_address(address))}


def mask_password(_session: Session, _password: State) -> State:
    return {"password": HIDDEN}


def mask_database(_session: Session, database: State) -> State:
    return database | {"url": _masked_address(database["url"])}


def mask_standing_approval(session: Session, leave: State) -> State:
    return leave | {"pinned": mask_texts(session, leave["pinned"])}


def _masked_arguments(session: Session, arguments: list[str]) -> list[str]:
    """What follows `-p` is hidden unless it is a port, since many programs take a password there."""
    masker, shown = masks.masker(session), []
    for flag, argument in zip(["", *arguments], arguments, strict=False):
        if flag in ("-p", "-P") and not argument.startswith("-") and not _PORTS.fullmatch(argument):
            shown.append(HIDDEN)
        elif HIDDEN in argument:
            shown.append(_without_keys_in_paths(argument))
        else:
            shown.append(_without_keys_in_paths(masker.mask_text(argument)))
    return shown


def _without_keys_in_paths(text: str) -> str:
    """Many hosted servers hand out an address whose path is the key."""

    def hide(url: re.Match[str]) -> str:
        parts = [part if _PLAIN_PART.fullmatch(part) else HIDDEN for part in url[2].split("/")]
        return url[1] + "/".join(parts)

    return _URL.sub(hide, text)


def _masked_address(address: str) -> str:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        return HIDDEN
    credentials = f"{HIDDEN}@" if url.username or url.password else ""
    host = (url.host or "").rpartition("@")[2]
    port = f":{url.port}" if url.port else ""
    path = f"/{url.database}" if url.database else ""
    query = "?" + "&".join(f"{name}={HIDDEN}" for name in url.query) if url.query else ""
    return f"{url.drivername}://{credentials}{host}{port}{path}{query}"
