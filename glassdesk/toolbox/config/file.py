"""Reads and writes the file in which Claude Desktop, VS Code and Cursor list their servers."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import json5
from pydantic import ValidationError

from glassdesk.core.cleaning import storable
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.toolbox.config.launch import find_command
from glassdesk.toolbox.config.secrets import masked, unmasked
from glassdesk.toolbox.config.server_config import ServerConfig

MAX_FILE_BYTES = 200_000


@dataclass
class Entries:
    configs: dict[str, ServerConfig] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def parse(content: bytes, known: Mapping[str, ServerConfig]) -> Entries:
    """A secret that an export has masked is taken from the `known` server of that name."""
    root = _root(content)
    if isinstance(root.get("url"), str) or isinstance(root.get("command"), str):  # one entry, without its name
        root = {_name_for(root, known): root}
    if isinstance(root.get("mcp"), dict) and "servers" in root["mcp"]:  # VS Code's settings.json
        root = root["mcp"]
    listed = root.get("inputs")
    labels = {
        str(item.get("id")): storable(str(item.get("description") or ""))
        for item in (listed if isinstance(listed, list) else ())
        if isinstance(item, dict)
    }
    entries = Entries()
    servers = _servers(root)
    for given, entry in servers.items():
        # VS Code's gallery names a server such as io.github.github/github-mcp-server.
        name = short if (short := given.rpartition("/")[2]) not in {*servers, *entries.configs, ""} else given
        try:
            config = checked(name, entry, known.get(name), labels)
            entries.configs[name] = _as_narrow_as(known[name], config) if name in known else config
        except Invalid as error:
            entries.errors[name if name.isprintable() else ascii(name)] = str(error)
    return entries


def checked(name: str, entry: Any, before: ServerConfig | None, labels: Mapping[str, str]) -> ServerConfig:
    if not re.fullmatch(r"[^/\x00-\x1f\ud800-\udfff]{1,100}", name) or not name.strip(". "):
        raise Invalid(_("a name has 1 to 100 characters, and no slash"))
    if not isinstance(entry, dict):
        raise Invalid(_('give either "command" or "url"'))
    if "envFile" in entry:
        raise Invalid(_('"envFile" is not read: copy its values to "env"'))
    if re.search(r"\$\{workspace\w+\}", json.dumps(entry)):
        raise Invalid(_("there is no ${workspaceFolder} here: write the folder's path in its place"))
    try:
        config = unmasked(ServerConfig.model_validate(entry), before)
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])) from None
    # Found now, since whoever imports from a terminal may have a longer PATH than the service.
    same_command = before and before.command == config.command
    found_at = find_command(config) or (before.found_at if before and same_command else None)
    used = {id: labels[id] for id in config.inputs if id in labels}
    return config.model_copy(update={"input_labels": used, "found_at": found_at})


def as_entry(config: ServerConfig) -> dict[str, Any]:
    """With no secret in it."""
    return masked(config).model_dump(by_alias=True, exclude_defaults=True, exclude={"input_labels", "found_at"})


def as_file(configs: Mapping[str, ServerConfig]) -> str:
    servers = {name: as_entry(c) | ({"disabled": True} if c.disabled else {}) for name, c in configs.items()}
    labels = {id: words for config in configs.values() for id, words in config.inputs.items()}
    inputs = [{"type": "promptString", "id": id, "description": text, "password": True} for id, text in labels.items()]
    return json.dumps({"mcpServers": servers} | ({"inputs": inputs} if inputs else {}), ensure_ascii=False, indent=2)


def _as_narrow_as(before: ServerConfig, config: ServerConfig) -> ServerConfig:
    """Keeps what held a server back, where the entry that replaces it is silent."""
    kept: dict[str, Any] = {}
    if before.per_user and config.per_user is None:
        kept["per_user"] = True
    old, new = before.oauth, config.oauth
    if old and new and new.issuer is None and new.client_id == old.client_id:
        kept["oauth"] = new.model_copy(update={"issuer": old.issuer})
    return config.model_copy(update=kept)


def _root(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge(_("The file is larger than %(n)d KB: give only its servers.", n=MAX_FILE_BYTES // 1000))
    try:
        text = content.decode(json.detect_encoding(content)).strip()
        text = re.sub(r"\A```\w*|```\Z", "", text).strip()
        if re.fullmatch(r"(http|ws)s?://\S+", text):
            return {"url": text}
        # A README often shows only the lines that go between the outer braces.
        is_inner = re.match(r'(?:\s++|//[^\n]*+|/\*.*?\*/)*+"', text, re.DOTALL)
        root = json5.loads(f"{{{text}\n}}" if is_inner else text, allow_duplicate_keys=False)
        root = json.loads(json.dumps(root))  # json5 leaves the two halves of an escaped character apart
    except UnicodeDecodeError:
        raise Invalid(_("This file is not Unicode text: save it as UTF-8 and try again.")) from None
    except (ValueError, RecursionError) as error:
        cause = re.sub(r"^<string>:", _("line") + " ", str(error))
        raise Invalid(_("This is not JSON (%(cause)s): correct it and try again.", cause=cause)) from None
    return root if isinstance(root, dict) else {}


def _name_for(entry: dict[str, Any], known: Mapping[str, ServerConfig]) -> str:
    """After its host or its command, and never that of a different server."""
    host = re.match(r"\w+://(?:[^/]*@)?([^/:?#]+)", str(entry.get("url")))
    stem = str(entry.get("name") or (host[1] if host else Path(str(entry.get("command"))).stem))
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if name not in known or (host and known[name].url == entry["url"]))


def _servers(root: dict[str, Any]) -> dict[str, Any]:
    ways = {"command", "url", "serverUrl", "httpUrl"}
    bare = {name: entry for name, entry in root.items() if isinstance(entry, dict) and ways & set(entry)}
    entries = root.get("mcpServers") or root.get("servers") or bare
    if not isinstance(entries, dict) or not entries:
        raise Invalid(_('No server was found: list them by name under "mcpServers".'))
    return entries
