import pytest

from glassdesk.features.uploads.citations import correct_citations

PAGES = {
    3: "Section 3. The fee is 48,000 euros, due in 30 days.",
    4: "Section 4. 解約は９０日前に通知する。",
    5: "Section 5. Complain within 30 days. There are 2 copies.",
}


@pytest.mark.parametrize(
    ("note", "right"),
    [
        ("- Fee of 48000 euros in 30 days (p. 5)", "- Fee of 48000 euros in 30 days (p. 3)"),
        ("1. Fee of 48,000 (page 13)", "1. Fee of 48,000 (p. 3)"),
        ("- Notice on page 5: 90 days", "- Notice: 90 days (p. 4)"),
        ("- Notice of 90 days", "- Notice of 90 days (p. 4)"),
        ("Fee: 48,000 euros. Notice: 90 days.", "Fee: 48,000 euros. (p. 3) Notice: 90 days. (p. 4)"),
        ("费用48000。提前90天。", "费用48000。 (p. 3)提前90天。 (p. 4)"),
        ("- Records are kept (p. 12)", "- Records are kept (pp. 3-5)"),
    ],
)
def test_a_note_gets_the_page_that_has_its_figures(note, right):
    assert correct_citations(f"Notes\n{note}", PAGES) == f"Notes\n{right}"


@pytest.mark.parametrize(
    "note",
    ["Fee of 48,000 (p. 3).", "Due in 30 days (p. 5)", "2 parties (p. 3)", "90 days (p. 4), and records (p. 5)", "77"],
)
def test_a_page_stands_unless_the_figures_show_another(note):
    assert correct_citations(note, PAGES) == note
