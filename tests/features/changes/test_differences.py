import pytest

from glassdesk.features.changes.browsing.row_lines import describe_difference
from glassdesk.features.changes.shapes import FieldView


@pytest.mark.parametrize(("tool", "difference"), [("set_stock", "−75%"), ("deduct_stock", ""), ("add_stock", "")])
def test_only_a_new_value_is_compared_with_the_old_one(tool, difference):
    field = FieldView(
        argument="quantity", label="Stock", record="", requested=2, now=8, is_read=True, is_same=False, is_proved=False
    )
    assert describe_difference(field, tool) == difference
