"""Routes each ticket to a team, which looks its facts up, while three viewpoints vote on its urgency."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from glassdesk.workflows import Flow, Inputs, Output, route, sections, vote, workflow

from ._markdown import table


class Which(Inputs):
    text: str | None = Field(None, max_length=10_000, description="A ticket's text. By default, the newest open ones")
    limit: int = Field(5, ge=1, le=20, description="Of those")


class Team(BaseModel):
    team: Literal["billing", "technical", "general"]


class Urgency(BaseModel):
    urgency: Literal["low", "normal", "high"]


class Triaged(BaseModel):
    ticket: str
    team: str
    urgency: str
    votes: list[str]
    facts: str


class Triage(Output):
    tickets: list[Triaged]


async def choose_team(flow: Flow, ticket: str) -> str:
    instructions = "Choose the ticket's team: billing for orders and money, technical for faults, or else general."
    return (await flow.ask(Team, instructions, ticket)).team


async def billing(flow: Flow, ticket: str) -> tuple[str, str]:
    if not (id := re.search(r"ORD-\d+", ticket)):
        return "billing", "Ask for the order's number."
    order = await flow.attempt("orders", "get_order_details", order_id=id[0])
    return "billing", f"{id[0]} is {order.value['status']}." if order.succeeded else order.text


async def technical(flow: Flow, ticket: str) -> tuple[str, str]:
    if not (id := re.search(r"(?a)\b[A-Z]\d{3}\b", ticket)):
        return "technical", "Ask which product it is."
    product = await flow.attempt("inventory", "get_product_stock", product_id=id[0])
    return "technical", f"{id[0]} in stock: {product.value['stock']}." if product.succeeded else product.text


async def general(flow: Flow, ticket: str) -> tuple[str, str]:
    return "general", ""


async def by_harm(flow: Flow, ticket: str) -> str:
    return (await flow.ask(Urgency, "Rate the ticket's urgency by the harm to the customer.", ticket)).urgency


async def by_time(flow: Flow, ticket: str) -> str:
    return (await flow.ask(Urgency, "Rate the ticket's urgency by how soon it needs an answer.", ticket)).urgency


async def by_risk(flow: Flow, ticket: str) -> str:
    return (await flow.ask(Urgency, "Rate the ticket's urgency by the risk to the company.", ticket)).urgency


async def triage(flow: Flow, ticket: str) -> Triaged:
    (team, facts), tally = await flow.parallel(
        lambda flow: route(flow, choose_team, {"billing": billing, "technical": technical, "general": general}, ticket),
        lambda flow: vote(flow, [by_harm, by_time, by_risk], ticket),
    )
    heading = ticket.partition("\n")[0][:80]
    return Triaged(ticket=heading, team=team, urgency=tally.winner, votes=tally.votes, facts=facts)


@workflow(cues=r"\btriage\b|分诊|工单分类|トリアージ|振り分け")
async def ticket_triage(flow: Flow, which: Which) -> Triage:
    """Sort support tickets by team and urgency. It changes nothing."""
    tickets = [which.text] if which.text else []
    if not tickets:
        listed = (await flow.call("support", "list_tickets")).value["tickets"]
        tickets = [f"{t['ticket_id']} {t['subject']}\n{t['body']}" for t in listed if t["status"] == "OPEN"][
            : which.limit
        ]
    found = sorted(
        await sections(flow, triage, tickets), key=lambda each: ["high", "normal", "low"].index(each.urgency)
    )
    rows = [[each.ticket, each.team, each.urgency, ", ".join(each.votes), each.facts] for each in found]
    answer = table(["Ticket", "Team", "Urgency", "Votes", "Facts"], rows) if rows else "No ticket is open."
    return Triage(answer=answer, tickets=found)
