"""Puts a cost into words."""

from glassdesk.core.i18n import _


def describe_cost(dollars: float, unpriced_tokens: int) -> str:
    """Words a cost that may leave out tokens whose price is unknown."""
    is_under_ten_cents = 0 < dollars < 0.1
    decimals = 4 if is_under_ten_cents else 2
    amount = f"${dollars:,.{decimals}f}"
    if not unpriced_tokens:
        return amount
    if not dollars:
        return _("No price known")
    return _("At least %(amount)s", amount=amount)
