import re
from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

import veilflow

_CARS = """() => {
  const canvas = document.getElementById('routes-cars');
  if (!canvas?.width) return 0;
  const {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  return data.reduce((sum, value, place) => (place % 4 == 3 && value ? sum + place : sum), 0);
}"""
THOUSANDS = re.compile(r"\d,\d{3} trips so far")


def pause(dashboard):
    """The number of trips at which it stopped."""
    dashboard.press("Pause")
    expect(dashboard.shown(".transport")).to_contain_text("Resume")
    return int(re.search(r"in ([\d,]+) trips", dashboard.summary.inner_text())[1].replace(",", ""))


def test_traffic_grows_cars_move_and_other_tools_mine_the_trips_so_far(dashboard):
    dashboard.open("/routes?tool=simulate&model=local&speed=1000&drivers=junctions&seed=7").press(
        "Start"
    )
    places = dashboard.page.wait_for_function(_CARS).json_value()
    dashboard.page.wait_for_function(f"({_CARS})() !== {places}")
    expect(dashboard.summary).to_contain_text(THOUSANDS)
    trips = pause(dashboard)

    run = veilflow.simulate(
        veilflow.example("helsinki"), trips=100_000, seed=7, drivers="junctions"
    )
    routes = veilflow.mine_routes(
        replace(run, sequences=run.sequences.take(np.arange(trips))), model="local"
    )
    expect(dashboard.summary).to_have_text(f"{len(routes)} routes in {trips:,} trips so far")
    expect(dashboard.shown(".about")).to_contain_text(re.compile("Simulated data.*OpenStreetMap"))
    dashboard.press("Routes")
    expect(dashboard.summary).to_have_text(f"{len(routes)} routes in {trips:,} trips")
    assert dashboard.page.evaluate(_CARS) == 0

    dashboard.press("Simulate")
    dashboard.press("Resume")
    expect(dashboard.summary).not_to_contain_text(f"{trips:,} trips")
    assert pause(dashboard) > trips


def test_reset_brings_the_data_back_and_runs_do_not_pile_up(dashboard):
    dashboard.open("/routes?tool=simulate")
    for _ in range(2):
        dashboard.press("Start")
        expect(dashboard.summary).to_contain_text("so far")
        dashboard.press("Reset")
        expect(dashboard.summary).to_have_text("Simulate traffic")
    expect(dashboard.page.locator("#routes-choices option", has_text="Simulation")).to_have_count(1)
    dashboard.press("Routes")
    expect(dashboard.summary).to_contain_text("20,000 trips")


def test_a_bare_map_runs_with_no_cars_for_those_who_want_less_motion(dashboard, real_data):
    dashboard.page.emulate_media(reduced_motion="reduce")
    dashboard.open().upload(real_data / "sumo/bologna-acosta/acosta_buslanes.net.xml")
    expect(dashboard.summary).not_to_contain_text("20,000")
    for button in ("Simulate", "1,000", "Start"):
        dashboard.press(button)
    expect(dashboard.summary).to_contain_text(THOUSANDS)
    expect(dashboard.shown("#routes-key > div")).to_contain_text(["Vehicles counted"])
    assert dashboard.page.evaluate(_CARS) == 0
