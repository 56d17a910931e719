import pytest

from glassdesk.core.errors import Invalid
from glassdesk.text.name_lists import join_names, read_one_group, split_names


@pytest.mark.parametrize(
    "text", ["財務、営業", "財務，営業", "財務, 営業,", " 財務；　営業 ", "財務;営業", "財務\r\n営業", "財務､営業"]
)
def test_every_separator_gives_the_same_names(text):
    assert split_names(text) == ["財務", "営業"]


def test_a_name_keeps_its_words_and_comes_once():
    assert split_names("Key  accounts, R&D / Lab, key accounts") == ["Key accounts", "R&D / Lab"]


def test_a_name_with_a_separator_or_a_quotation_mark_comes_back_whole():
    names = ["Sales, EMEA", "HR", "財務、営業", '"A" team', 'The "B"; or C', '12" pipes', '"']
    assert join_names(names[:2]) == '"Sales, EMEA", HR'
    assert split_names(join_names(names)) == names
    assert split_names('"Sales, HR') == ['"Sales', "HR"]


def test_a_field_for_one_group_refuses_a_list():
    assert [read_one_group(text) for text in ("", " Key  accounts,", '"Sales, EMEA"')] == [
        "",
        "Key accounts",
        "Sales, EMEA",
    ]
    with pytest.raises(Invalid, match="Name one group here"):
        read_one_group("財務、営業")
