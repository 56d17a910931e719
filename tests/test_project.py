"""Stale docs and unmarked strings fail the build."""

import re

import pytest
from babel.messages.extract import extract_from_dir

from glassdesk.agent.library import Library
from glassdesk.core.settings import Settings
from tests.support.desk import ROOT

DOCS = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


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
    links = re.findall(r"\]\((?!https?:)([^)#]+)", doc.read_text())
    assert [link for link in links if not (doc.parent / link).exists()] == []


def test_gettext_finds_the_strings_of_code_and_templates():
    found = extract_from_dir(
        ROOT / "glassdesk", [("**.py", "python"), ("**.html", "jinja2")], {"**.html": {"silent": "0"}}
    )
    assert {"Needs your approval", "Add a user"} <= {entry[2] for entry in found}


@pytest.mark.parametrize("template", sorted((ROOT / "glassdesk").rglob("*.html")), ids=lambda path: path.name)
def test_no_words_in_a_template_are_unmarked(template):
    outside_tags = re.sub(r"<[^>]*>", "", re.sub(r"{{.*?}}|{%.*?%}|{#.*?#}", "", template.read_text(), flags=re.DOTALL))
    assert set(re.findall(r"\w+", outside_tags)) <= {"Glassdesk"}


def test_the_manuals_workflow_and_assistant_load(tmp_path):
    code, markdown = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / "workflows.md").read_text(), re.DOTALL)
    (tmp_path / "order_letter.py").write_text(code)
    (tmp_path / "clerk.md").write_text(markdown)
    library = Library.of([ROOT / "agents", tmp_path])

    assert (library.problems, library.workflows["order_letter"].schema["required"]) == ({}, ["order_id"])
    assert library.assistants["clerk"].tools == ["orders", "inventory.get_*"]
