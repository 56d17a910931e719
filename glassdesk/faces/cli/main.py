"""Declares the commands. Each imports what it needs when it runs, so that `--help` is quick."""

import asyncio
import gc
import getpass
import os
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from glassdesk.core.actors import Actor, actor
from glassdesk.core.errors import GlassdeskError
from glassdesk.core.lean_imports import import_without
from glassdesk.core.settings import load_settings

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
users = typer.Typer(no_args_is_help=True, help="Manage users.")
app.add_typer(users, name="users")
servers = typer.Typer(no_args_is_help=True, help="Manage MCP servers.")
app.add_typer(servers, name="servers")
audit = typer.Typer(no_args_is_help=True, help="Check and trim the audit log.")
app.add_typer(audit, name="audit")


@app.callback()
def name_the_operator(context: typer.Context) -> None:
    """A chat app over MCP tools, in which each call is shown, checked and recorded."""
    if context.invoked_subcommand == "serve":
        return
    try:
        account = getpass.getuser()
    except (KeyError, OSError):  # a container may run under a number that has no name
        account = str(os.getuid())
    actor.set(Actor(f"({account})", "command"))


@app.command()
def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=64, help="Use this many processes. It needs PostgreSQL.")] = 1,
) -> None:
    """Serve the chat, the admin pages and the API on one port."""
    from glassdesk.faces.cli.serve import serve, serve_with_workers
    from glassdesk.telemetry.logs import log_to_terminal

    settings = load_settings()
    log_to_terminal(settings.log_format == "json")
    if workers > 1:
        serve_with_workers(settings, host, port, workers)
    else:
        serve(settings, host, port)


@app.command()
def ask(
    question: str,
    user: Annotated[str | None, typer.Option(help="Ask as this user, not as the first admin.")] = None,
    file: Annotated[
        list[Path] | None, typer.Option(help="Upload and attach this.", exists=True, dir_okay=False)
    ] = None,
) -> None:
    """Answer a question in the terminal, showing the steps."""
    from glassdesk.faces.cli.ask import ask

    _exit(succeeded=asyncio.run(ask(load_settings(), question, user, file or [])))


@app.command("eval")
def evaluate(
    file: typer.FileBinaryRead,
    threshold: Annotated[float, typer.Option(min=0, max=1, help="The share of the cases that must pass.")] = 0.9,
    model: Annotated[str | None, typer.Option(help="As in GLASSDESK_MODEL. By default, the one in use.")] = None,
    user: Annotated[str | None, typer.Option(help="Ask as this user, not as the first admin.")] = None,
    verbose: Annotated[bool, typer.Option(help="Show every answer.")] = False,
) -> None:
    """Run the cases of a YAML file, with every write simulated, and fail if too few pass."""
    from glassdesk.faces.cli.evaluate import evaluate

    settings = load_settings().model_copy(update={"model": model} if model else {})
    _exit(succeeded=asyncio.run(evaluate(settings, file.read(), user, threshold, verbose)))


@app.command()
def doctor() -> None:
    """Check the model, the database and the servers, and say how to mend what fails."""
    from glassdesk.faces.cli.doctor import doctor

    _exit(succeeded=asyncio.run(doctor(load_settings())))


@app.command()
def backup(file: Path) -> None:
    """Save all stored data in one new file. Glassdesk may be running."""
    from glassdesk.faces.cli.backup import backup

    asyncio.run(backup(load_settings(), file))


@app.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Load a backup into a new install, on SQLite or PostgreSQL."""
    from glassdesk.faces.cli.backup import restore

    asyncio.run(restore(load_settings(), file))


@users.command()
def reset_password(
    name: str, revoke_tokens: Annotated[bool, typer.Option(help="Revoke their API tokens too.")] = False
) -> None:
    """Set a user's password, and sign them out everywhere. It is asked for, or read from a pipe."""
    from glassdesk.faces.cli.users import reset_password

    asyncio.run(reset_password(load_settings(), name, revoke_tokens))


@servers.command("import")
def import_servers(file: typer.FileBinaryRead) -> None:
    """Add the servers of a Claude Desktop, VS Code or Cursor file. With -, it is read from a pipe."""
    from glassdesk.faces.cli.servers import import_servers

    _exit(succeeded=asyncio.run(import_servers(load_settings(), file.read())))


@audit.command()
def verify() -> None:
    """Check the audit log's chain and its mark, and name the first entry that was altered or is missing."""
    from glassdesk.faces.cli.audit import verify

    asyncio.run(verify(load_settings()))


@audit.command()
def acknowledge(reason: Annotated[str, typer.Option(help="What happened. It is kept in the log.")]) -> None:
    """Record why the log does not verify. It then verifies again, and names this acknowledgement."""
    from glassdesk.faces.cli.audit import acknowledge

    asyncio.run(acknowledge(load_settings(), reason))


@audit.command()
def prune(before: Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], help="A day, in UTC.")]) -> None:
    """Delete the entries from before a day. The rest still verifies."""
    from glassdesk.faces.cli.audit import prune

    asyncio.run(prune(load_settings(), before.replace(tzinfo=UTC)))


@audit.command()
def erase(
    user: Annotated[str | None, typer.Option(help="Of all this user's calls.")] = None,
    step: Annotated[str | None, typer.Option(help="Of the call with this step id.")] = None,
) -> None:
    """Erase the arguments and results of some entries. The entries stay, and still verify."""
    from glassdesk.faces.cli.audit import erase

    asyncio.run(erase(load_settings(), user, step))


def _exit(succeeded: bool) -> NoReturn:
    raise typer.Exit(0 if succeeded else 1)


def main() -> None:
    # At Python's own threshold, a quarter of the start goes to collections that find nothing.
    gc.set_threshold(50_000)
    import_without("structlog", "rich")
    from glassdesk.telemetry.logs import log_to_terminal

    log_to_terminal()
    try:
        app()
    except GlassdeskError as error:
        sys.exit(str(error))
    except asyncio.CancelledError:  # by a signal
        sys.exit(1)
