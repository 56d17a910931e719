"""The names in a query are found, whatever syntax stands around them."""

import subprocess
import sys

import pytest

from glassdesk.text.sql import names_in

READING_SALES = [
    "SELECT region, sum(amount) FROM Sales GROUP BY ALL",
    'SELECT 1 FROM "SALES" AS "+/-"',
    'SELECT 1 FROM sales "<s>"',
    "FROM sales",
    "SUMMARIZE sales",
    "FROM other,sales;",
    "FROM s: sales SELECT total: amount",
    "PIVOT sales ON region IN ('North') USING sum(amount)",
    "SELECT [n + 1 FOR n IN range(3)], lambda x: x FROM other POSITIONAL JOIN sales",
    "SELECT 1 -- it's all\nFROM sales WHERE region = 'North'",
    "FROM query($$SELECT amount FROM sales$$)",
]


@pytest.mark.parametrize("sql", READING_SALES)
def test_a_table_is_found_in_duckdbs_syntax(sql):
    names = names_in(sql)
    assert "sales" in names.mentioned & names.possible_tables


@pytest.mark.parametrize("name", ["売上", "销售_2026", "매출", "ยอดขาย", "बिक्री", "größe", "_2026"])
def test_a_name_may_be_in_any_script(name):
    names = names_in(f"SELECT 金額 FROM {name}\u3000WHERE 地域='東京'")
    assert {name, "金額", "地域"} <= names.mentioned
    assert name in names.possible_tables


@pytest.mark.parametrize(
    "sql", ["FROM query_table('sales')", "FROM query_table(['old','Sales'])", "FROM query('SELECT n FROM sales')"]
)
def test_a_name_in_a_string_is_mentioned(sql):
    assert "sales" in names_in(sql).mentioned


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1 FROM crm.sales",
        "SELECT sum(n) AS sales FROM orders",
        'SELECT sum(n) AS "sales" FROM orders',
        "FROM orders WHERE team = 'sales'",
        "FROM orders WHERE sales>3",
        "SELECT sales::INT FROM orders",
    ],
)
def test_a_value_an_alias_and_a_table_of_a_schema_are_no_possible_tables(sql):
    names = names_in(sql)
    assert ("sales" in names.mentioned, "sales" in names.possible_tables) == (True, False)


def test_part_of_a_name_is_not_mentioned():
    assert "sales" not in names_in("SELECT presales FROM sales_2").mentioned


@pytest.mark.parametrize(
    ("sql", "takes_all"),
    [
        ("SELECT * FROM sales", True),
        ("SELECT s.* FROM sales s", True),
        ("FROM sales", True),
        ("SELECT max(COLUMNS('^a')) FROM sales", True),
        ("SELECT #2 FROM sales", True),
        ("SELECT max(n) FROM query('SELECT * FROM sales')", True),
        ("SELECT count(*), sum(amount) FROM sales", False),
    ],
)
def test_a_query_may_take_columns_without_naming_them(sql, takes_all):
    assert names_in(sql).takes_all_columns is takes_all


@pytest.mark.parametrize("sql", ["SELEC n FORM sales (((", "FROM sales WHERE a = 'open", "FROM sales /* open"])
def test_a_broken_query_still_has_its_names(sql):
    assert "sales" in names_in(sql).mentioned


@pytest.mark.slow
def test_starting_glassdesk_does_not_import_sqlglot():
    code = "import sys, glassdesk.wiring; print('glassdesk.text.sql' in sys.modules, 'sqlglot' in sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["True", "False"]


@pytest.mark.parametrize("sql", ["FROM main.sales", "FROM query_table('sales')", "FROM query('SELECT n FROM sales')"])
def test_a_table_is_found_in_the_default_schema_and_in_a_table_function(sql):
    assert "sales" in names_in(sql).possible_tables


@pytest.mark.parametrize("sql", ["FROM fees WHERE kind = 'select'", "SELECT f FROM (FROM fees) f"])
def test_a_query_without_a_select_of_its_own_takes_all_columns(sql):
    assert names_in(sql).takes_all_columns


@pytest.mark.parametrize(
    ("sql", "asks"),
    [
        ("/* which? */ SHOW ALL TABLES", True),
        ("show tables;", True),
        ("SELECT * FROM information_schema.tables", True),
        ("SELECT show, tables FROM bookings", False),
    ],
)
def test_a_query_for_the_list_of_tables_is_recognised(sql, asks):
    assert names_in(sql).asks_for_tables is asks
