"""Reads and writes the file in which Claude Desktop, VS Code and Cursor list their servers."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import json5
from pydantic import ValidationError

from glassdesk.core.cleaning import as_storable
from glassdesk.core.errors import Invalid, TooLarge
from glassdesk.core.i18n import _
from glassdesk.core.plain_problems import advice_for_fault
from glassdesk.toolbox.config.launch import find_command
from glassdesk.toolbox.config.secrets import mask_secrets, restore_secrets
from glassdesk.toolbox.config.server_config import ServerConfig

MAX_FILE_BYTES = 200_000


@dataclass
class ParsedServers:
    """Each entry of a file gives either a configuration or an error, under its server's name."""

    configs: dict[str, ServerConfig] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)


def parse(content: bytes, known: Mapping[str, ServerConfig]) -> ParsedServers:
    """Reads a file's servers. A secret that an export has masked is taken from the `known` server of that name."""
    root = _parse_json(content)
    if isinstance(root.get("url"), str) or isinstance(root.get("command"), str):  # one entry, without its name
        root = {_name_for(root, known): root}
    if isinstance(root.get("mcp"), dict) and "servers" in root["mcp"]:  # VS Code's settings.json
        root = root["mcp"]
    labels = _input_labels_in(root)
    parsed = ParsedServers()
    entries = _entries_in(root)
    for given_name, entry in entries.items():
        name = _shorten(given_name, taken={*entries, *parsed.configs})
        before = known.get(name)
        try:
            config = parse_entry(name, entry, before, labels)
            if before:
                config = _keep_restrictions(before, config)
            parsed.configs[name] = config
        except Invalid as error:
            printable_name = name if name.isprintable() else ascii(name)
            parsed.errors[printable_name] = str(error)
    return parsed


def parse_entry(name: str, entry: Any, before: ServerConfig | None, labels: Mapping[str, str]) -> ServerConfig:
    """Returns the configuration of one entry, or raises `Invalid`. `before` is the one that it replaces, if any."""
    if not re.fullmatch(r"[^/\x00-\x1f\ud800-\udfff]{1,100}", name) or not name.strip(". "):
        raise Invalid(_("a name has 1 to 100 characters, and no slash"))
    if not isinstance(entry, dict):
        raise Invalid(_('give either "command" or "url"'))
    if "envFile" in entry:
        raise Invalid(_('"envFile" is not read: copy its values to "env"'))
    if re.search(r"\$\{workspace\w+\}", json.dumps(entry)):
        raise Invalid(_("there is no ${workspaceFolder} here: write the folder's path in its place"))
    try:
        config = restore_secrets(ServerConfig.model_validate(entry), before)
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(": ".join([*map(str, first["loc"]), advice_for_fault(first)])) from None
    # The command is looked up at once, since whoever imports from a terminal may have a longer PATH than the service.
    found_at = find_command(config)
    if not found_at and before and before.command == config.command:
        found_at = before.found_at
    used_labels = {id: labels[id] for id in config.inputs if id in labels}
    return config.model_copy(update={"input_labels": used_labels, "found_at": found_at})


def as_entry(config: ServerConfig) -> dict[str, Any]:
    """Returns the configuration as an entry of a file, with every secret masked."""
    return mask_secrets(config).model_dump(by_alias=True, exclude_defaults=True, exclude={"input_labels", "found_at"})


def as_file(configs: Mapping[str, ServerConfig]) -> str:
    entries = {}
    labels: dict[str, str] = {}
    for name, config in configs.items():
        entries[name] = as_entry(config)
        if config.disabled:
            entries[name]["disabled"] = True
        labels |= config.inputs
    root: dict[str, Any] = {"mcpServers": entries}
    if labels:
        root["inputs"] = [
            {"type": "promptString", "id": id, "description": label, "password": True} for id, label in labels.items()
        ]
    return json.dumps(root, ensure_ascii=False, indent=2)


def _input_labels_in(root: dict[str, Any]) -> dict[str, str]:
    """Returns the description of each input that the file declares, by its id."""
    inputs = root.get("inputs")
    if not isinstance(inputs, list):
        return {}
    declared = [item for item in inputs if isinstance(item, dict)]
    return {str(item.get("id")): as_storable(str(item.get("description") or "")) for item in declared}


def _shorten(name: str, taken: set[str]) -> str:
    """Returns the last part of a name from VS Code's gallery, such as io.github.github/github-mcp-server, if free."""
    short = name.rpartition("/")[2]
    if not short or short in taken:
        return name
    return short


def _keep_restrictions(before: ServerConfig, config: ServerConfig) -> ServerConfig:
    """Keeps a server's connection for each user and its OAuth issuer, unless the entry that replaces it sets them."""
    kept: dict[str, Any] = {}
    if before.per_user and config.per_user is None:
        kept["per_user"] = True
    old = before.oauth
    new = config.oauth
    if old and new and new.issuer is None and new.client_id == old.client_id:
        kept["oauth"] = new.model_copy(update={"issuer": old.issuer})
    return config.model_copy(update=kept)


def _parse_json(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_FILE_BYTES:
        raise TooLarge(_("The file is larger than %(n)d KB: give only its servers.", n=MAX_FILE_BYTES // 1000))
    try:
        text = content.decode(json.detect_encoding(content)).strip()
        text = re.sub(r"\A```\w*|```\Z", "", text).strip()  # a Markdown code fence
        if re.fullmatch(r"(http|ws)s?://\S+", text):
            return {"url": text}
        # A README often shows only the lines that go between the outer braces.
        lacks_braces = re.match(r'(?:\s++|//[^\n]*+|/\*.*?\*/)*+"', text, re.DOTALL)
        if lacks_braces:
            text = "{" + text + "\n}"
        root = json5.loads(text, allow_duplicate_keys=False)
        root = json.loads(json.dumps(root))  # json5 leaves the two halves of an escaped character apart
    except UnicodeDecodeError:
        raise Invalid(_("This file is not Unicode text: save it as UTF-8 and try again.")) from None
    except (ValueError, RecursionError) as error:
        cause = re.sub(r"^<string>:", _("line") + " ", str(error))
        raise Invalid(_("This is not JSON (%(cause)s): correct it and try again.", cause=cause)) from None
    return root if isinstance(root, dict) else {}


def _name_for(entry: dict[str, Any], known: Mapping[str, ServerConfig]) -> str:
    """Names an entry after its host or its command. It never takes the name of a different server."""
    host = re.match(r"\w+://(?:[^/]*@)?([^/:?#]+)", str(entry.get("url")))
    if entry.get("name"):
        stem = str(entry["name"])
    elif host:
        stem = host[1]
    else:
        stem = Path(str(entry.get("command"))).stem
    name = stem
    number = 1
    while name in known:
        if host and known[name].url == entry["url"]:
            break
        number += 1
        name = f"{stem}-{number}"
    return name


def _entries_in(root: dict[str, Any]) -> dict[str, Any]:
    """Returns the entries under "mcpServers" or "servers", or else those at the top of the file."""
    connection_keys = {"command", "url", "serverUrl", "httpUrl"}
    bare = {name: entry for name, entry in root.items() if isinstance(entry, dict) and connection_keys & set(entry)}
    entries = root.get("mcpServers") or root.get("servers") or bare
    if not isinstance(entries, dict) or not entries:
        raise Invalid(_('No server was found: list them by name under "mcpServers".'))
    return entries
