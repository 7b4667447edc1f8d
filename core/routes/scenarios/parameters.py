"""The settings of a simulation."""

from veilflow.core.parameters import Choice, Count

TRIPS = Count(
    name="trips", label="Trips", help="How many trips to draw.", default=20_000, high=2_000_000
)
SEED = Count(
    name="seed",
    label="Seed",
    help="The same seed gives the same trips.",
    default=1,
    low=0,
    high=2**32,
)
DRIVERS = Choice(
    name="drivers",
    label="Drivers",
    help="destinations: each takes a near-fastest route to an exit. "
    "junctions: each draws a turn at every junction, as in the paper.",
    options={"destinations": "With destinations", "junctions": "Junction by junction"},
)
# Links driven by all trips together.
MOST_STEPS = 50_000_000
