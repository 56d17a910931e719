"""Stale docs, unmarked strings and dense code fail the build."""

import ast
import re

import pytest
from babel.messages.pofile import read_po

from glassdesk.agent.library import Library
from glassdesk.core.i18n import FOLDER, TRANSLATED
from glassdesk.core.settings import Settings
from tests.support.desk import ROOT
from tests.support.strings import template

DOCS = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *(ROOT / "docs").glob("*.md")]
UPDATE = "Run scripts/update-catalogues, and translate what it adds."


def test_every_setting_is_documented():
    names = {field.validation_alias or f"GLASSDESK_{name.upper()}" for name, field in Settings.model_fields.items()}
    assert names == set(re.findall(r"`([A-Z]+_[A-Z_]+)`", (ROOT / "docs" / "settings.md").read_text()))


def test_every_route_is_documented(desk):
    manual = re.sub(r"{\w+}", "{}", (ROOT / "docs" / "api.md").read_text())
    for path, methods in desk.admin.ok("GET", "/openapi.json")["paths"].items():
        for method in methods:
            assert f"`{method.upper()} {re.sub(r'{[a-z_]+}', '{}', path)}" in manual


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.name)
def test_links_in_the_docs_lead_somewhere(doc):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", re.sub("`[^`\n]+`", "", doc.read_text()))
    assert [link for link in links if not (doc.parent / link).exists()] == []


@pytest.mark.parametrize("language", TRANSLATED)
def test_every_string_is_translated_and_keeps_its_places(language):
    with (FOLDER / f"{language}.po").open("rb") as file:
        catalogue = {(each.context, each.id): each for each in read_po(file) if each.id}
    wanted = {(each.context, each.id) for each in template() if each.id}
    places = re.compile(r"%(?:\(\w+\)[.\d]*[a-z])?").findall

    assert {(None, "Needs your approval"), (None, "Add a user"), ("name", "Deduct stock")} <= wanted
    assert wanted ^ {key for key, each in catalogue.items() if each.string and not each.fuzzy} == set(), UPDATE
    assert [each.id for each in catalogue.values() if set(places(each.id)) != set(places(each.string))] == []


@pytest.mark.parametrize("page", sorted((ROOT / "glassdesk").rglob("*.html")), ids=lambda path: path.name)
def test_no_words_in_a_template_are_unmarked(page):
    outside_tags = re.sub(r"<[^>]*>", "", re.sub(r"{{.*?}}|{%.*?%}|{#.*?#}", "", page.read_text(), flags=re.DOTALL))
    assert set(re.findall(r"\w+", outside_tags)) <= {"Glassdesk"}


def test_the_manuals_workflow_and_assistant_load(tmp_path):
    code, markdown = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / "workflows.md").read_text(), re.DOTALL)
    (tmp_path / "order_letter.py").write_text(code)
    (tmp_path / "clerk.md").write_text(markdown)
    library = Library.of([ROOT / "agents", tmp_path])

    assert (library.problems, library.workflows["order_letter"].schema["required"]) == ({}, ["order_id"])
    assert library.assistants["clerk"].tools == ["orders", "inventory.get_*"]


def test_no_two_templates_have_one_name():
    names = [path.name for path in (ROOT / "glassdesk").rglob("*.html")]
    assert len(names) == len(set(names))


def test_conditional_expressions_are_few_and_none_is_nested():
    sources = {path: path.read_text() for folder in ("glassdesk", "tools") for path in (ROOT / folder).rglob("*.py")}
    found = [(path, node) for path, source in sources.items() for node in conditionals_in(ast.parse(source))]
    lines = sum(source.count("\n") for source in sources.values())

    assert [f"{path}:{node.lineno}" for path, node in found if len(conditionals_in(node)) > 1] == []
    assert 1000 * len(found) / lines < 20


def conditionals_in(tree):
    return [node for node in ast.walk(tree) if isinstance(node, ast.IfExp)]


def test_the_paths_that_the_docs_name_exist():
    named = {
        path
        for doc in DOCS
        for path in re.findall(r"`((?:glassdesk|tests|scripts|benchmarks)/[a-z_/.-]+)[` ]", doc.read_text())
    }
    assert "glassdesk/gate/pipeline.py" in named
    assert [path for path in named if not (ROOT / path).exists()] == []
