"""An evaluator and an optimizer. It needs the MCP servers server-filesystem and mcp-server-git, on one repository."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel, Field, field_validator

from glassdesk.workflows import Flow, Inputs, Output, Stopped, refine, workflow

from ._markdown import text

MASK = "••••••"


class Change(Inputs):
    repository: str = Field(description="Its folder's whole path")
    file: str = Field(pattern=r"\.py$", description="One Python file, by its path in the repository")
    request: str = Field(max_length=5000)
    tests: str = Field("", max_length=20_000, description="Lines of assert. By default, the model writes them")
    files_server: str = "filesystem"
    git_server: str = "git"

    @field_validator("file")
    @classmethod
    def _stays_inside(cls, file: str) -> str:
        if file.startswith("/") or ".." in PurePosixPath(file).parts:
            raise ValueError("give a path inside the repository")
        return file

    @field_validator("tests")
    @classmethod
    def _can_fail(cls, tests: str) -> str:
        if tests and (not re.search(r"\bassert\b", tests) or re.search(r"(?m)^(?:class|async def) [Tt]est", tests)):
            raise ValueError("give lines of assert, or plain functions named test_… that hold them")
        return tests


class Code(BaseModel):
    code: str = Field(description="The whole file")


class Tests(BaseModel):
    asserts: list[str] = Field(min_length=1, max_length=10)


class Outcome(Output):
    committed: bool
    revisions: int


async def read_file(flow: Flow, change: Change) -> str:
    """What is staged already would go into the commit."""
    staged = await flow.call(change.git_server, "git_diff_staged", repo_path=change.repository)
    if "diff --git" in staged.text:
        raise Stopped("The repository has staged changes: commit or unstage them first.")
    found = await flow.attempt(change.files_server, "read_text_file", path=f"{change.repository}/{change.file}")
    if not found.succeeded and "ENOENT" not in found.text:
        raise Stopped(found.text)
    if MASK in found.text:
        raise Stopped("Part of this file is masked, so it cannot be written back whole.")
    return found.text if found.succeeded else ""


async def write_code(flow: Flow, change: Change, before: str) -> str:
    instructions = "Change this Python file as requested, and keep the rest. Use no package, file or network."
    return (await flow.ask(Code, instructions, f"The file:\n{before or '(new)'}", change.request, change.tests)).code


async def write_tests(flow: Flow, change: Change, code: str) -> str:
    def no_asserts(tests: Tests) -> str | None:
        return None if all(line.startswith("assert ") for line in tests.asserts) else "begin each with assert"

    instructions = "Write a few Python assert statements that hold if the request is met."
    return "\n".join((await flow.ask(Tests, instructions, change.request, code, check=no_asserts)).asserts)


async def commit(flow: Flow, change: Change, code: str) -> bool:
    path, repo = f"{change.repository}/{change.file}", change.repository
    message = " ".join(change.request.split())[:72]
    calls = [
        await flow.call(change.files_server, "write_file", path=path, content=code.rstrip("\n") + "\n"),
        await flow.call(change.git_server, "git_add", repo_path=repo, files=[change.file]),
        await flow.call(change.git_server, "git_commit", repo_path=repo, message=message),
    ]
    return all(each.status == "ok" for each in calls)


@workflow(cues=r"\b(?:repository|commit)\b|\.py\b")
async def code_change(flow: Flow, change: Change) -> Outcome:
    """Change one Python file in a git repository: write it, test it in the sandbox, and commit it after approval."""
    code = await flow.stage(write_code, change, before := await flow.stage(read_file, change))
    tests = change.tests or await flow.stage(write_tests, change, code)
    tests += "".join(f"\n{name}()" for name in re.findall(r"(?m)^def (test\w*)", tests))

    async def run_tests(flow: Flow, code: str) -> list[str]:
        ran = await flow.attempt("sandbox", "run_python", code=f"{code}\n\n{tests}\n'passed'")
        if ran.status not in ("ok", "error"):
            raise Stopped(f"The tests could not be run: {ran.text}")
        return [] if ran.succeeded else [ran.text]

    async def revise(flow: Flow, code: str, faults: Sequence[str]) -> str:
        return (
            await flow.ask(Code, "Mend this Python file so that it passes.", change.request, code, tests, *faults)
        ).code

    result = await refine(flow, run_tests, revise, code)
    if result.faults:
        raise Stopped(f"The tests still fail, so nothing was written: {result.faults[0].splitlines()[-1]}")
    if result.value.strip() == before.strip():
        return Outcome(answer="The file passes as it is, so nothing was written.", committed=False, revisions=0)
    committed = await flow.stage(commit, change, result.value)
    answer = (
        f"{text(change.file)} passes its tests, and {'was committed' if committed else 'its commit was simulated'}."
    )
    return Outcome(answer=answer, committed=committed, revisions=result.revisions)
