"""The mining engines and their data. Nothing here knows about the dashboard."""
