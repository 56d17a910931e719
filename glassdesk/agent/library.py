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

from glassdesk.agent.assistants import DEFAULT_ASSISTANT, NAME, Assistant
from glassdesk.agent.workflows.definition import Workflow
from glassdesk.core.errors import GlassdeskError, Invalid
from glassdesk.core.i18n import _
from glassdesk.core.validation import faults_in

log = logging.getLogger(__name__)


@dataclass
class Library:
    assistants: dict[str, Assistant] = field(default_factory=dict)
    workflows: dict[str, Workflow] = field(default_factory=dict)
    problems: dict[Path, str] = field(default_factory=dict)
    _code: dict[str, bytes] = field(default_factory=dict)  # of each workflow, with its helpers

    @classmethod
    def of(cls, folders: Iterable[Path]) -> "Library":
        """A later folder's file takes the place of an earlier one's with its name."""
        library = cls()
        for folder in folders:
            package = _package_at(folder)
            for path in sorted(each for each in folder.glob("[!_.]*") if each.suffix in (".md", ".py")):
                try:
                    library._read(path, package)
                except (Exception, SystemExit) as error:  # noqa: BLE001  (a user's code can raise anything)
                    library._leave_out(path)
                    library.problems[path] = described(error, folder)
                    log.warning("%s is left out: %s", path, library.problems[path])
        return library

    def digest_of(self, name: str) -> str:
        """Of a workflow's code, and of the workflows that this names."""
        names = [name]
        for each in names:
            names += [
                other for other in self._code if other not in names and other.encode() in self._code.get(each, b"")
            ]
        return hashlib.sha256(b"".join(self._code.get(each, b"") for each in names)).hexdigest()

    def _leave_out(self, path: Path) -> None:
        """Also the one that it was to replace, perhaps as a stricter one. Chats need their default."""
        if path.suffix == ".py":
            self.workflows.pop(path.stem, None)
        elif path.stem != DEFAULT_ASSISTANT:
            self.assistants.pop(path.stem, None)

    def _read(self, path: Path, package: str) -> None:
        if not re.fullmatch(NAME, name := path.stem):
            raise Invalid(_("Name it with up to 40 letters, digits, - and _, beginning with a letter."))
        if path.suffix == ".md":
            self.assistants[name] = _assistant_in(path.read_text("utf-8-sig"), name)
            return
        module = importlib.import_module(f"{package}.{name}")
        own = [each for each in vars(module).values() if isinstance(each, Workflow)]
        if len(own := [each for each in own if each.body.__module__ == module.__name__]) != 1:
            raise Invalid(_("It needs exactly one function marked @workflow(). A helper's file name begins with _."))
        code = b"".join(each.read_bytes() for each in (path, *sorted(path.parent.glob("_*.py"))))
        self.workflows[name], self._code[name] = own[0], code


def _assistant_in(text: str, name: str) -> Assistant:
    """The library passes over front matter that is broken, and the assistant would get every tool."""
    post = frontmatter.loads(text)
    if not post.metadata and re.match(r"\s*---(?!\s*---)", text):
        raise Invalid(_("Its front matter must be lines such as tools: [orders], between two lines of ---."))
    return Assistant.model_validate({**post.metadata, "name": name, "instructions": post.content})


def described(error: BaseException, folder: Path) -> str:
    """With the last line in that folder's code that led to it."""
    words = str(error) if isinstance(error, GlassdeskError) else f"{type(error).__name__}: {error}"
    words = faults_in(error) if isinstance(error, ValidationError) else words
    frames = [each for each in traceback.extract_tb(error.__traceback__) if Path(each.filename).parent == folder]
    return words[:1000] + "".join(f" ({Path(each.filename).name}:{each.lineno})" for each in frames[-1:])


def _package_at(folder: Path) -> str:
    """So that a file can import a helper beside it, and shadows no other package."""
    name = f"glassdesk_agents_{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(folder)]
    return name
