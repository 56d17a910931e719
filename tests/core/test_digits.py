from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from glassdesk.core.charts import Series
from glassdesk.core.digits import write_column, write_number


@given(st.integers() | st.floats(allow_nan=False) | st.decimals(allow_nan=False))
def test_any_number_reads_back_as_itself(number):
    assert type(number)(write_number(number).replace(",", "")) == number


@pytest.mark.parametrize(
    ("values", "written"),
    [
        ([Decimal("1.08345"), Decimal("1200.50"), 3000, None], ["1.08345", "1,200.50", "3,000", ""]),
        ([2024, 9400111899223197428490], ["2024", "9400111899223197428490"]),
        ([1.25e-9, Decimal("1E+3"), 5.0, 1e300], ["0.00000000125", "1,000", "5", "1e+300"]),
        (["007", True], ["007", "True"]),
    ],
)
def test_a_column_keeps_its_digits_and_whole_numbers_get_no_marks(values, written):
    assert write_column(values) == written


def test_a_chart_that_was_stored_without_its_digits_is_labelled_from_its_floats():
    series = Series.model_validate({"name": "Rate", "x": [2024.0, 2025.5], "y": [1.08345, None]})
    assert (series.x_labels, series.y_labels) == (["2024", "2025.5"], ["1.08345", ""])
