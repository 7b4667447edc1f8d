import re

from playwright.sync_api import expect

import veilflow


def card(dashboard):
    return dashboard.page.get_by_role("dialog", name="Tour")


def test_each_step_drives_its_page_and_the_end_gives_the_work_back(dashboard):
    town, keyboard = veilflow.example("helsinki"), dashboard.page.keyboard
    busiest = veilflow.billboards(town, count=1).records()[0]
    routes = [len(veilflow.mine_routes(town, support=share)) for share in (0.05, 0.02)]
    shows = [
        (".summary", f"{routes[0]} routes"),
        (".summary", f"{routes[1]} routes"),
        (".stop", busiest["label"]),
        (".summary", f"{busiest['trips']:,.0f} of 20,000 trips are affected"),
        (".summary", f"{veilflow.score_routes(town).overall.found:,} found"),
        (".figures", "2.00ε for one cell"),
        (".figures", "0.50ε for one cell"),
        (".summary", "Which settings should I use?"),
    ]
    own = dashboard.open("/routes?data=figure1&support=0.2").summary.inner_text()
    expect(card(dashboard)).to_be_hidden()
    dashboard.page.get_by_role("button", name="Tour").press("Enter")
    for step, (part, words) in enumerate(shows, start=1):
        expect(card(dashboard)).to_contain_text(f"Step {step} of {len(shows)}")
        expect(dashboard.shown(part)).to_contain_text(words)
        expect(dashboard.shown(".toured")).to_be_in_viewport()
        keyboard.press("Enter")

    expect(card(dashboard)).to_be_hidden()
    expect(dashboard.summary).to_have_text(own)
    expect(dashboard.page).to_have_url(re.compile("data=figure1.*support=0.2&"))
    dashboard.page.get_by_role("link", name="Rules").click()
    expect(dashboard.slider("p₁")).to_be_visible()


def test_escape_and_a_reload_give_the_work_back_however_hurried(dashboard):
    keyboard = dashboard.page.keyboard
    own = dashboard.open("/routes?data=figure1&support=0.2").summary.inner_text()
    dashboard.press("Tour")
    for key in [*["ArrowRight"] * 6, "ArrowLeft", "Escape"]:
        keyboard.press(key)
    expect(dashboard.page.get_by_role("button", name="Tour", exact=True)).to_be_focused()
    expect(dashboard.page).to_have_url(re.compile("routes.data=figure1.*support=0.2&"))
    expect(dashboard.summary).to_have_text(own)

    keyboard.press("Enter")
    expect(dashboard.summary).to_contain_text("in 20,000 trips")
    dashboard.page.reload()
    expect(dashboard.summary).to_have_text(own)
    expect(card(dashboard)).to_be_hidden()

    # Data that is opened during the tour is the user's newer work.
    dashboard.press("Tour")
    expect(dashboard.summary).to_contain_text("in 20,000 trips")
    dashboard.choose("Data", "table1")
    expect(dashboard.summary).to_contain_text("in 5 trips")
    dashboard.press("End tour")
    expect(card(dashboard)).to_be_hidden()
    expect(dashboard.shown("select[name=data]")).to_have_value("table1")
