"""Defines the tables of each month's use of models, and of the groups' budgets."""

from datetime import date
from typing import Literal

from sqlalchemy import BigInteger, String
from sqlmodel import Field

from glassdesk.store.tables.base import BaseTable

# "all" counts each request once. "unrecorded" is use from before groups and models were recorded.
Scope = Literal["all", "group", "no_group", "unrecorded"]


class MonthlyUsageRow(BaseTable, table=True):
    """A row sums up one group's use of one model in one month, in UTC.

    It is tied to no other table, so that no later change to a user, a chat or a price moves it.
    """

    __tablename__ = "monthly_usage"

    month: date = Field(primary_key=True)  # its first day
    scope: Scope = Field(primary_key=True, sa_type=String)
    # These two are empty unless the scope is "group". Each spelling of a group's name has its own row.
    folded_group: str = Field(primary_key=True)
    group: str = Field(primary_key=True)
    model: str = Field(primary_key=True)
    tokens: int = Field(default=0, sa_type=BigInteger)
    cost: float = 0
    unpriced_tokens: int = Field(default=0, sa_type=BigInteger)  # those of its tokens that `cost` leaves out


class GroupBudgetRow(BaseTable, table=True):
    """A row says how much a group's members may use together in a month. None means no limit."""

    __tablename__ = "group_budgets"

    folded_group: str = Field(primary_key=True)
    group: str
    tokens: int | None = Field(default=None, sa_type=BigInteger)
    cost: float | None = None
