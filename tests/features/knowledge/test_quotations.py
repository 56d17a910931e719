import pytest

from glassdesk.features.knowledge.quotations import Shown, check_answer

TRAVEL = "/knowledge/passages/a-0"
LEAVE = "/knowledge/passages/b-4"
SHOWN = [
    Shown(
        document="travel.pdf",
        page=2,
        text="Lodging isn’t repaid above\n150 euros a night, or 1.5 times that.",
        link=TRAVEL,
    ),
    Shown(document="休暇.docx", page=7, text="年次有給休暇は二十日です。", link=LEAVE),
]


@pytest.mark.parametrize(
    ("answer", "finding"),
    [
        ('It says "lodging isn\'t repaid above **150** euros".', "stands in travel.pdf, page 2"),
        (f"“Lodging isn’t … a night” [travel.pdf, p. 2]({TRAVEL})", "joins parts of travel.pdf, page 2"),
        ('"Lodging … repaid above 150 euros"', "read there what it leaves out"),
        ('"… above 150 euros …"', "stands in travel.pdf, page 2"),
        ("It says 'lodging isn't repaid'.", "stands in travel.pdf, page 2"),
        ("It says ‘lodging is free’.", "is not in the passages"),
        (f"Yes [leave.docx, p. 2]({TRAVEL}).", "opens travel.pdf, page 2"),
        ("> Lodging isn't repaid\n> above 150 euros\n\nSo no.", "stands in travel.pdf, page 2"),
        ("「有給休暇は二十日」とあります。", "stands in 休暇.docx, page 7"),
        ("「有給休暇は三十日」とあります。", "is not in the passages"),
        ('"Lodging is repaid"', "is not in the passages"),
        ('"50 euros a night"', "is not in the passages"),
        ('"or 15 times that"', "is not in the passages"),
        ('"a night … Lodging"', "is not in the passages"),
        (f'"150 euros a night" [休暇.docx, p. 7]({LEAVE})', "not where the answer cites it, but in travel.pdf, page 2"),
        (f"Yes [travel.pdf, p. 9]({TRAVEL}).", "opens travel.pdf, page 2"),
        ("Yes [rules.pdf, p. 1](/knowledge/passages/c-1).", "is of no passage that was found"),
    ],
)
def test_a_quotation_or_citation_is_checked(answer, finding):
    [found] = check_answer(answer, SHOWN)
    assert finding in found


@pytest.mark.parametrize(
    "answer",
    [
        "It's the staff's and the guests' rule.",
        'A "hotel" is lodging.',
        'You asked about "my trip".',
        'Run `print("a b")`.',
        f"[travel.pdf, p. 2]({TRAVEL})",
    ],
)
def test_what_is_no_quotation_from_a_document_is_passed_over(answer):
    assert check_answer(answer, SHOWN, ["Is my trip repaid?"]) == []
