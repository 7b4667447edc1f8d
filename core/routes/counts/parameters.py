"""The settings that say which counts to take, and what to do where they disagree."""

from veilflow.core.parameters import Choice

BALANCE = Choice(
    name="balance",
    label="Counts that do not add up",
    help="Least squares evens out random miscounts, but spreads a broken counter's error.",
    options={"none": "Keep as counted", "least-squares": "Balance by least squares"},
)
