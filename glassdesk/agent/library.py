"""Reads the folders of agents: an assistant from each Markdown file, and a workflow from each Python file."""

import hashlib
import importlib
import logging
import re
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import frontmatter
from pydantic import ValidationError

from glassdesk.agent.assistants import DEFAULT_ASSISTANT, NAME, Assistant, Starter
from glassdesk.agent.workflows.definition import Workflow
from glassdesk.core.assets import ASSETS
from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.samples import SAMPLE_SERVERS
from glassdesk.core.validation import faults_in

log = logging.getLogger(__name__)

SHIPPED = ASSETS / "agents"


@dataclass
class Library:
    assistants: dict[str, Assistant] = field(default_factory=dict)
    workflows: dict[str, Workflow] = field(default_factory=dict)
    problems: dict[Path, str] = field(default_factory=dict)
    sample_workflows: set[str] = field(default_factory=set)  # those that ship, unless a file has replaced them
    _sample_messages: set[str] = field(default_factory=set)  # of the starters that ship for the sample company
    _code: dict[str, bytes] = field(default_factory=dict)  # each workflow's source, followed by its helpers'

    @classmethod
    def of(cls, folders: Iterable[Path]) -> "Library":
        """Reads the folders. A file in a later folder replaces a file of the same name in an earlier one."""
        library = cls()
        for folder in folders:
            package = _register_package(folder)
            for path in sorted(each for each in folder.glob("[!_.]*") if each.suffix in (".md", ".py")):
                try:
                    library._read(path, package)
                except (Exception, SystemExit) as error:  # noqa: BLE001  (a user's code can raise anything)
                    library._omit(path)
                    library.problems[path] = describe_error(error, folder)
                    log.warning("%s is left out: %s", path, library.problems[path])
        return library

    def is_sample_starter(self, starter: Starter) -> bool:
        """Tells whether the starter asks about the sample company, also in an assistant that an admin has changed."""
        return starter.message in self._sample_messages

    def digest_of(self, name: str) -> str:
        """Returns a digest of a workflow's code, and of every workflow that it names, directly or through another."""
        names = [name]
        for current in names:  # the list grows as names are found
            code = self._code.get(current, b"")
            names += [other for other in self._code if other not in names and other.encode() in code]
        return hashlib.sha256(b"".join(self._code.get(each, b"") for each in names)).hexdigest()

    def _omit(self, path: Path) -> None:
        """Drops what a broken file was to replace, since the file may have been the stricter of the two.

        The default assistant stays, because chats need it.
        """
        if path.suffix == ".py":
            self.workflows.pop(path.stem, None)
            self.sample_workflows.discard(path.stem)
        elif path.stem != DEFAULT_ASSISTANT:
            self.assistants.pop(path.stem, None)

    def _read(self, path: Path, package: str) -> None:
        name = path.stem
        if not re.fullmatch(NAME, name):
            raise Invalid(_("Name it with up to 40 letters, digits, - and _, beginning with a letter."))
        if path.suffix == ".md":
            self.assistants[name] = _parse_assistant(path.read_text("utf-8-sig"), name)
            if path.parent == SHIPPED:
                starters = self.assistants[name].starters
                self._sample_messages |= {each.message for each in starters if each.server in SAMPLE_SERVERS}
            return

        module = importlib.import_module(f"{package}.{name}")
        workflows = [each for each in vars(module).values() if isinstance(each, Workflow)]
        defined_here = [each for each in workflows if each.body.__module__ == module.__name__]
        if len(defined_here) != 1:
            raise Invalid(_("It needs exactly one function marked @workflow(). A helper's file name begins with _."))
        helpers = sorted(path.parent.glob("_*.py"))
        self._code[name] = b"".join(file.read_bytes() for file in [path, *helpers])
        self.workflows[name] = defined_here[0]
        if path.parent == SHIPPED:
            self.sample_workflows.add(name)
        else:
            self.sample_workflows.discard(name)


def _parse_assistant(text: str, name: str) -> Assistant:
    """Refuses broken front matter. `frontmatter` would ignore it, and the assistant would get every tool."""
    post = frontmatter.loads(text)
    if not post.metadata and re.match(r"\s*---(?!\s*---)", text):
        raise Invalid(_("Its front matter must be lines such as tools: [orders], between two lines of ---."))
    return Assistant.model_validate({**post.metadata, "name": name, "instructions": post.content})


def describe_error(error: BaseException, folder: Path) -> str:
    """Describes an error, with the last line of that folder's code that led to it."""
    if isinstance(error, ValidationError):
        description = faults_in(error)
    elif isinstance(error, GlassdeskError):
        description = str(error)
    else:
        description = f"{type(error).__name__}: {error}"
    description = description[:1000]

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if Path(frame.filename).parent == folder]
    if not frames:
        return description
    return f"{description} ({Path(frames[-1].filename).name}:{frames[-1].lineno})"


def _register_package(folder: Path) -> str:
    """Makes the folder a package and returns its name, so that a file can import a helper and shadows no package."""
    name = f"glassdesk_agents_{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(folder)]
    return name
