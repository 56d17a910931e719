from playwright.sync_api import expect

from tests.support.browser import answers, attach, say
from tests.support.scripted_model import Call


def test_a_chart_and_a_report_show_the_doubt_of_their_query(page, model):
    model.play(
        Call("data__query", sql="SELECT region, amount FROM sales"),
        Call("charts__draw_chart", kind="bar", title="Regions"),
        Call("reports__make_report", title="Sales", markdown="See below."),
        "Done.",
    )
    attach(page, "sales.csv", "region,amount\nNorth,800\nSouth,50\nTotal,900\n")
    say(page, "Chart it, in a report")

    expect(answers(page).last).to_contain_text("Done.", timeout=60_000)
    expect(page.locator(".gd-files > .gd-note", has_text='"Total" in row 4 is counted as data')).to_have_count(3)
    expect(page.locator(".gd-answer-table .gd-note")).to_contain_text('"Total" in row 4 is counted as data')
