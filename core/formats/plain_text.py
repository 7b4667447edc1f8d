"""Text without the differences that nobody sees or means."""

import codecs
import re
import unicodedata

_UNSEEN = {
    "\r\n": "\n",
    "\r": "\n",
    "\u00a0": " ",
    "\u202f": " ",
    "\ufeff": "",
    "\u200b": "",
    # The mark that ends a file from DOS, and from `copy a+b` on Windows.
    "\x1a": "",
}
# Spreadsheets name their separator in a line such as `sep=;`, and pasted text keeps its fences.
_OPENING = re.compile(r'\A(\s*+)(?:"?sep=.*|```\w*)$', re.MULTILINE)
# Markdown and SQL clients draw a line under the header.
_RULE = re.compile(r"\n(?=[-+:|,;\t ]*?---)[-+:|,;\t ]++(?=\n)")
_START = 1 << 16


def plain_text(text: str) -> str:
    """Line endings become line feeds and accents join their letters. Line numbers hold."""
    for unseen, plain in _UNSEEN.items():
        if unseen[0] in text:
            text = text.replace(unseen, plain)
    text = without_fence(text)
    if "---" in text[:_START] and (rule := _RULE.search(text, 0, _START)):
        text = f"{text[: rule.start()]}\n{text[rule.end() :]}"
    return composed(_OPENING.sub(r"\1", text, count=1) if _OPENING.match(text) else text)


def without_fence(text: str) -> str:
    return text.rstrip().removesuffix("```") if "\n```" in text[-20:] else text


def composed(text: str) -> str:
    """macOS writes é as two characters."""
    return unicodedata.normalize("NFC", text)


def plain_lines(block: bytes) -> bytes:
    block = block.removeprefix(codecs.BOM_UTF8)
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block else block
