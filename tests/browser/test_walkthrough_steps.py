import re
from pathlib import Path

from playwright.sync_api import expect

DOCS = Path(__file__).parents[2] / "docs"


def test_each_step_shows_the_words_that_it_quotes(dashboard):
    text = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("walkthrough-*.md"))
    steps = re.findall(r"\(http://127\.0\.0\.1:8050(\S+)\) \| (.*)", text)
    assert len(steps) == text.count("8050") > 10
    for path, seen in steps:
        dashboard.open(path)
        quotes = re.findall("“(.*?)”", seen)
        assert quotes
        for quote in quotes:
            page = dashboard.page.locator(".page:visible")
            expect(page).to_contain_text(quote, use_inner_text=True, timeout=60_000)
