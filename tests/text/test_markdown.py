"""An answer shows as it was written, and real Markdown still works."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from glassdesk.core.events import Sourced
from glassdesk.faces.chat.markdown import mark_figures
from glassdesk.features.history.transcript import TranscriptItem
from glassdesk.text.figures import trace_figures
from glassdesk.text.markdown import escape_literal_signs
from tests.support.samples import AS_WRITTEN

READER = MarkdownIt("js-default")


def shown(markdown):
    return html.unescape(TranscriptItem("assistant", markdown).html).strip().removeprefix("<p>").removesuffix("</p>")


@pytest.mark.parametrize("text", AS_WRITTEN)
def test_text_shows_as_written_at_every_point_of_a_stream(text):
    for end in range(2, len(text) + 1):
        assert shown(text[:end]) == text[:end].strip()


@pytest.mark.parametrize(
    "markdown",
    [
        "*one* **two** ***three*** _four_ __five__ ~~six~~ (*seven*), *eight*.",
        '**Note:** a *b* **299**USD **/help** (**"a"**) **$5**, **a *b***',
        "* one\n* *two*\n  * three\n\n***\n\n* * *\n\n> quoted\n>also",
        "| a | b |\n|---|---|\n|*c*|**d**|",
        "`10*20*30` ``a~b`` \\*a\\*\n\n```\na*b*c ~\n```\n\n~~~\na*b*c\n~~~\n\n    a*b*c",
        "[*a*](https://example.com/~a/b*c) **https://example.com/~a** *`code`*",
        "这是**重点**内容，**8**台，~~删除~~文字，*重点*。",
        "**over\ntwo lines**kg **••••••(k3f9x2ab)** *••••••(k3f9x2ab)*",
    ],
)
def test_real_markdown_is_read_as_it_would_be_anyway(markdown):
    assert READER.render(escape_literal_signs(markdown)) == READER.render(markdown)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("**10*20*30** and *2*3 boxes*", "<strong>10*20*30</strong> and <em>2*3 boxes</em>"),
        ("**状态：**已送达，是**「A」**です", "<strong>状态：</strong>已送达，是<strong>「A」</strong>です"),
        (r"C:\temp\*.csv and D:\*\_old\.git", r"C:\temp\*.csv and D:\*\_old\.git"),
        (r"**C:\temp\*.csv** \*a\* `C:\*`", r"<strong>C:\temp\*.csv</strong> *a* <code>C:\*</code>"),
        (r"C:\\temp\\\*.csv", r"C:\temp\*.csv"),
        ("[a](/b)2*3*4", '<a href="/b">a</a>2*3*4'),
    ],
)
def test_text_and_markup_stand_side_by_side(markdown, expected):
    assert shown(markdown) == expected


@given(st.lists(st.tuples(st.sampled_from(["7", "x", "(a+b)", "20%"]), st.sampled_from(["*", "**", "~", "~~", " * "]))))
def test_no_operator_of_a_formula_is_lost(parts):
    formula = "".join(operand + operator for operand, operator in parts) + "1"
    assert shown(formula) == formula


@pytest.mark.parametrize("text", [*AS_WRITTEN, "20**3, 40**5, 60**7, 80**9, 12**3"])
def test_the_marks_on_figures_change_nothing_else(text):
    figures = [Sourced.model_validate(figure) for figure in trace_figures(text, [])]
    page = READER.renderInline(mark_figures(text, figures, {}))
    unmarked, marks = re.subn('<a href="#gd-missing[^>]*></a>', "", page)
    assert (html.unescape(unmarked), marks) == (text, len(figures))
