"""Makes a configuration ready to use: fills in its variables, finds its command, and chooses its environment."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

import regex
from mcp.client.stdio import get_default_environment

from glassdesk.core.i18n import _
from glassdesk.core.tools import NotSent
from glassdesk.toolbox.config.server_config import OAuthClient, ServerConfig

# A child gets PATH, HOME and the like, and these. It never sees our keys.
_PASSED_ON = {
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "LANG", "TZ", "TMPDIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
}
# Where npx and uvx usually are, when a service's PATH lacks them.
_USUAL_FOLDERS = (str(Path(sys.executable).parent), "~/.local/bin", "/usr/local/bin", "/opt/homebrew/bin")
_VARIABLE = regex.compile(
    r"\$\{(?:input:(?P<input>[^}]+)|(?P<env>env:)?(?P<name>[^}:]+)(?::-(?P<default>(?:(?R)|[^}])*+))?)\}"
)


def filled(config: ServerConfig, inputs: Mapping[str, str]) -> ServerConfig:
    """In one pass, so that a user's value cannot name a variable of ours."""

    def value_of(found: regex.Match[str], in_url: bool = False) -> str:
        if found["input"]:
            if found["input"] not in inputs:  # it stands where no user is asked for it
                return found[0]
            return quote(inputs[found["input"]], safe="") if in_url else inputs[found["input"]]
        value = str(Path.home()) if found["name"] == "userHome" else os.environ.get(found["name"])
        if not value and found["default"] is not None:  # also for an empty one, as in a shell
            return _VARIABLE.sub(lambda inner: value_of(inner, in_url), _from_home(found["default"]))
        if value is None:
            raise NotSent(_("it needs the variable %(name)s, which is not set for Glassdesk", name=found["name"]))
        return value

    def in_argument(found: regex.Match[str]) -> str:
        """A ${NAME} is left for the command itself if its own `env` sets it, or if we have no value for it."""
        has_value = found["name"] in {"userHome", *os.environ} or found["default"] is not None
        is_ours = found["env"] or (has_value and found["name"] not in config.env)
        return value_of(found) if is_ours else found[0]

    def in_client(oauth: OAuthClient) -> OAuthClient:
        given = oauth.model_dump(include={"client_id", "client_secret", "private_key"}, exclude_none=True)
        return oauth.model_copy(update={name: _VARIABLE.sub(value_of, value) for name, value in given.items()})

    changes = {
        "command": config.command and _VARIABLE.sub(value_of, config.command),
        "args": [_VARIABLE.sub(in_argument, _from_home(arg)) for arg in config.args],
        "cwd": config.cwd and _VARIABLE.sub(value_of, _from_home(config.cwd)),
        "env": {name: _VARIABLE.sub(value_of, value) for name, value in config.env.items()},
        "url": config.url and _VARIABLE.sub(lambda found: value_of(found, in_url=True), config.url),
        "headers": {name: _VARIABLE.sub(value_of, value).strip() for name, value in config.headers.items()},
        "oauth": config.oauth and in_client(config.oauth),
    }
    return config.model_copy(update=changes)


def find_command(config: ServerConfig) -> str | None:
    return _which(_words(config)[0], config) if config.command else None


def command_line(config: ServerConfig) -> list[str]:
    name, *args = _words(config)
    if config.cwd and not Path(config.cwd).is_dir():
        raise NotSent(_("the folder %(name)s does not exist", name=config.cwd))
    if path := _which(name, config) or (config.found_at and shutil.which(config.found_at)):
        return [path, *args]
    raise NotSent(_("the command %(name)s was not found: install it, or give its full path", name=name))


def environment(config: ServerConfig, program: str) -> dict[str, str]:
    env = get_default_environment() | {name: value for name, value in os.environ.items() if name.upper() in _PASSED_ON}
    # npx looks for node, which stands beside it.
    env["PATH"] = os.pathsep.join(filter(None, [env.get("PATH"), str(Path(program).parent)]))
    return env | config.env


def _from_home(path: str) -> str:
    """READMEs write ~/Desktop, as if there were a shell."""
    return re.sub(r"^~(?=/|$)", "${userHome}", path)


def _words(config: ServerConfig) -> list[str]:
    """Cursor allows a whole command line in "command". A path with spaces in it stays whole."""
    command = config.command or ""
    if config.args or _which(command, config):
        return [command, *config.args]
    try:
        return shlex.split(command, posix=os.name == "posix") or [command]
    except ValueError:
        return [command]


def _which(name: str, config: ServerConfig) -> str | None:
    folders = [config.env.get("PATH") or os.environ.get("PATH", ""), *map(os.path.expanduser, _USUAL_FOLDERS)]
    if Path(name).name != name:
        name = str(Path(config.cwd or "", os.path.expanduser(name)))  # noqa: PTH111  (which never raises)
    found = shutil.which(name, path=os.pathsep.join(folders))
    return str(Path(found).absolute()) if found else None
