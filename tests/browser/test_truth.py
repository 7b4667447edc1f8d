import json

from playwright.sync_api import expect

import veilflow
from veilflow.core.results import percent


def expect_scores(dashboard, score):
    figures = [f"{value:.2f}" for value in (score.precision, score.recall, score.f1)]
    expect(dashboard.shown(".tile b")).to_have_text([*figures, f"{100 * score.support_error:.2f}"])


def test_switch_the_level_pick_a_missed_route_and_export(dashboard):
    town = veilflow.example("helsinki")
    dashboard.open("/?tool=truth&support=0.08&model=paper")
    expect_scores(dashboard, veilflow.score_routes(town, support=0.08, model="paper"))

    dashboard.press("Link")
    score = veilflow.score_routes(town, support=0.08, model="paper", counters="link")
    expect_scores(dashboard, score)
    expect(dashboard.shown(".chart")).to_contain_text(f"{score.overall.missed:,} missed")
    expect(dashboard.page.locator("#routes-key")).to_contain_text("In missed routes")

    dashboard.press("Missed")
    worst = next(row for row in score.records() if row["status"] == "missed")
    card = dashboard.shown(".route").first
    expect(card).to_contain_text(f"true {percent(worst['true_support'])}")
    card.click()
    assert dashboard.picked_pixels()
    assert json.loads(dashboard.download("JSON"))["f1"] == score.f1


def test_sessions_get_more_memory_unless_a_level_is_chosen(dashboard, tmp_path):
    paths = tmp_path / "paths.ngram"
    paths.write_text("/a,/x,/b\n" * 60 + "/c,/x,/d\n" * 60)
    dashboard.open("/?data=figure1").upload(paths)
    expect(dashboard.summary).to_contain_text("in 120 trips")
    dashboard.press("Truth")
    expect(dashboard.shown(".tile b")).to_have_text(["1.00", "1.00", "1.00", "0.00"])
    expect(dashboard.shown("aside")).to_contain_text("2 contexts of at least 10 sessions")
    dashboard.wait_for_graph("cy.nodes('[label=\"/x\"]').length == 1")
    dashboard.press("Turn")
    expect(dashboard.shown(".tile b")).to_have_text(["0.67", "1.00", "0.80", "16.67"])
    expect(dashboard.shown("aside")).not_to_contain_text("contexts")


def test_counters_alone_have_no_truth(dashboard):
    dashboard.open("/?data=figure1&tool=truth")
    expect(dashboard.summary).to_have_text("No truth to compare")
    expect(dashboard.shown(".notices")).to_contain_text("which steps belong to one trip")
    expect(dashboard.shown(".route-truth")).to_have_count(0)
