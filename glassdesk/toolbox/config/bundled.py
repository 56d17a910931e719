"""Says how the servers in `tools/` are started from this install, resets their data, and writes their files."""

import os
import sys
from subprocess import CompletedProcess

import anyio

from glassdesk.core.assets import ASSETS
from glassdesk.core.errors import Conflict, StorageError
from glassdesk.core.i18n import _
from glassdesk.core.samples import SAMPLE_SERVERS
from glassdesk.core.settings import Settings
from glassdesk.toolbox.config.server_config import ServerConfig
from glassdesk.toolbox.mcp.shared_process import SharedConfig, SharedProcess

NAMES: tuple[str, ...] = SAMPLE_SERVERS


def bundled_servers(settings: Settings) -> dict[str, ServerConfig]:
    if not settings.demo:
        return {}
    env = {
        "GLASSDESK_DATA_DIR": str(settings.data_dir),
        "GLASSDESK_WEATHER_URL": settings.weather_url or "",
        "GLASSDESK_GEOCODING_URL": settings.geocoding_url or "",
    }
    process = SharedProcess(ServerConfig(command=sys.executable, args=[_path_of("together.py")], env=env))
    return {
        name: SharedConfig(command=sys.executable, args=[_path_of(f"{name}.py")], env=env, process=process, module=name)
        for name in NAMES
    }


async def reset_sample_data(settings: Settings) -> None:
    if not settings.demo:
        raise Conflict(_("The sample company is not set up here."))
    done = await _run_program(settings, "company.py")
    if done.returncode:
        raise StorageError(_("The sample data could not be reset (%(cause)s).", cause=_read_cause(done)))


async def write_sample_file(settings: Settings, name: str) -> bytes:
    done = await _run_program(settings, "documents.py", name)
    if done.returncode:
        raise StorageError(_("The sample file could not be made (%(cause)s).", cause=_read_cause(done)))
    return done.stdout


async def _run_program(settings: Settings, program: str, *arguments: str) -> CompletedProcess[bytes]:
    env = os.environ | {"GLASSDESK_DATA_DIR": str(settings.data_dir)}
    return await anyio.run_process([sys.executable, _path_of(program), *arguments], check=False, env=env)


def _path_of(program: str) -> str:
    return str(ASSETS / "tools" / program)


def _read_cause(done: CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
