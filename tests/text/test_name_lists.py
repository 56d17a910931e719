import pytest

from glassdesk.text.name_lists import split_names


@pytest.mark.parametrize(
    "text", ["財務、営業", "財務，営業", "財務, 営業,", " 財務；　営業 ", "財務;営業", "財務\r\n営業", "財務､営業"]
)
def test_every_separator_gives_the_same_names(text):
    assert split_names(text) == ["財務", "営業"]


def test_a_name_keeps_its_words_and_comes_once():
    assert split_names("Key  accounts, R&D / Lab, key accounts") == ["Key accounts", "R&D / Lab"]
