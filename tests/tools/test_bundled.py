"""The bundled servers, each run alone."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
from langchain_mcp_adapters.sessions import create_session

from tests.support.desk import ROOT
from tests.support.loopback import eventually, free_port, listens

pytestmark = pytest.mark.slow


def command(name):
    return [sys.executable, str(ROOT / "tools" / f"{name}.py")]


@asynccontextmanager
async def connected(connection):
    async def call(tool, **arguments):
        reply = await session.call_tool(tool, arguments)
        data = reply.structuredContent or {"error": reply.content[0].text}
        assert reply.isError == ("error" in data)
        return data

    async with create_session(connection) as session:
        await session.initialize()
        for tool in (await session.list_tools()).tools:
            assert "Use " in tool.description
            assert "Not for" in " ".join(tool.description.split())
        yield call


def alone(name, folder, **env):
    program, *args = command(name)
    return connected(
        {"transport": "stdio", "command": program, "args": args, "env": {"GLASSDESK_DATA_DIR": str(folder), **env}}
    )


async def test_orders_hold_the_fixed_rows_and_two_years(tmp_path):
    async with alone("orders", tmp_path) as call:
        order = await call("get_order_details", order_id=" ord-123456")
        assert (order["status"], order["total_amount"], order["order_placed_at"]) == (
            "DELIVERED",
            299.99,
            "2024-05-15T10:30:00Z",
        )
        may = await call("get_monthly_order_summary", year_month="2024-05")
        assert (may["order_count"], may["total_amount"]) == (89, 12_450)
        for days in (32, 700):
            month = f"{datetime.now(UTC) - timedelta(days):%Y-%m}"
            assert (await call("get_monthly_order_summary", year_month=month))["order_count"] >= 70

        dates = [order["order_placed_at"] for order in (await call("list_recent_orders", user_id="U1001"))["orders"]]
        assert (len(dates), dates) == (5, sorted(dates, reverse=True))
        assert (await call("get_order_details", order_id="' OR 1=1 --"))["error"] == "ORDER_NOT_FOUND"
        assert (await call("list_recent_orders", user_id="U1"))["error"] == "USER_NOT_FOUND"
        assert (await call("get_monthly_order_summary", year_month="2024-13"))["error"] == "INVALID_MONTH"


async def test_inventory_holds_the_fixed_rows_and_refuses_what_it_cannot_do(tmp_path):
    async with alone("inventory", tmp_path) as call:
        for quantity in (0, -1, 1.5, True):
            assert "quantity" in (await call("deduct_stock", product_id="A001", quantity=quantity))["error"]
        assert (await call("deduct_stock", product_id="C003", quantity=1))["error"] == "INSUFFICIENT_STOCK"
        assert (await call("deduct_stock", product_id="Z999", quantity=1))["error"] == "PRODUCT_NOT_FOUND"

        products = [await call("get_product_stock", product_id=name) for name in ("A001", "B002", "C003")]
        assert [(product["stock"], product["unit_price"]) for product in products] == [
            (8, 128_000),
            (20, 1599),
            (0, 899),
        ]


async def test_two_processes_on_stdio_and_http_never_oversell(tmp_path):
    port, env = free_port(), os.environ | {"GLASSDESK_DATA_DIR": str(tmp_path)}
    with subprocess.Popen([*command("inventory"), "--http", str(port)], env=env) as process:
        try:
            eventually(lambda: listens(port))
            http = connected({"transport": "streamable_http", "url": f"http://127.0.0.1:{port}/mcp"})
            async with http as first, alone("inventory", tmp_path) as second:
                calls = [call("deduct_stock", product_id="A001", quantity=1) for call in [first, second] * 15]
                left = [reply.get("remaining_stock") for reply in await asyncio.gather(*calls)]
        finally:
            process.kill()

    assert sorted(count for count in left if count is not None) == list(range(8))


async def test_a_ticket_is_kept_across_restarts(tmp_path):
    async with alone("support", tmp_path) as call:
        assert (await call("create_ticket", subject=" ", body=""))["error"] == "SUBJECT_REQUIRED"
        made = await call("create_ticket", subject="鍵が壊れた", body="It jams.")
    async with alone("support", tmp_path) as call:
        (ticket,) = (await call("list_tickets"))["tickets"]

    assert (ticket["ticket_id"], ticket["subject"]) == (made["ticket_id"], "鍵が壊れた")


async def test_world_finds_places_in_three_languages_and_tells_the_time(tmp_path, weather):
    async with alone("world", tmp_path, GLASSDESK_WEATHER_URL=weather.url) as call:
        tokyo = await call("get_weather", place="Tokyo")
        assert (tokyo["place"], tokyo["conditions"], tokyo["temperature_c"]) == ("Tokyo, Japan", "rain", 17.5)
        assert tokyo["forecast"][1] == {"date": "2030-01-02", "conditions": "overcast", "low_c": 4, "high_c": 12}
        places = {
            "北京": "北京市, 中国",
            "東京": "東京都, 日本",
            "さいたま": "さいたま市, 日本",
            "Paris": "Paris, France",
            "Paris, Texas": "Paris, Texas, United States",
        }
        assert {name: (await call("get_weather", place=name))["place"] for name in places} == places
        assert (await call("get_weather", place="Atlantis"))["error"] == "PLACE_NOT_FOUND"
        assert "429" in json.dumps(await call("get_weather", place="Outage"))

        for zone in ("Asia/Tokyo", "tokyo"):
            assert (await call("get_time", timezone=zone))["time"].endswith("+09:00")
        assert (await call("get_time", timezone="../../etc/passwd"))["error"] == "UNKNOWN_TIMEZONE"
