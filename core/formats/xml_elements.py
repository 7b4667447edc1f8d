"""The one way of reading XML: a stream of elements, with entity declarations refused."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from veilflow.core.errors import LimitError, VeilflowError
from veilflow.core.formats.numbers import AMOUNT, amount_in
from veilflow.core.formats.parameters import MAX_DEPTH, MAX_LINE_BYTES
from veilflow.core.formats.plain_text import composed
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted
from veilflow.core.formats.unpacking import in_units

_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
_ROOT = re.compile(r"<([A-Za-z_][\w.:-]*)[\s/>]")


class Element(NamedTuple):
    """An opening tag. The root has depth 0."""

    tag: str
    attributes: dict[str, str]
    depth: int
    line: int
    source: Source

    def required(self, name: str) -> str:
        if name not in self.attributes:
            raise self.source.error(f"<{self.tag}> has no {name}.", self.line)
        return self.attributes[name]

    def amount(self, name: str, default: float | None = None) -> float:
        """An attribute that holds a number of at least 0."""
        if default is not None and name not in self.attributes:
            return default
        return self.as_amount(name, self.required(name))

    def as_amount(self, name: str, text: str) -> float:
        if (number := amount_in(text)) is None:
            raise self.invalid(name, AMOUNT)
        return number

    def seconds(self, name: str) -> float:
        """A time in seconds, or as SUMO's `hours:minutes:seconds` with any days in front."""
        parts = self.attributes.get(name, "0").split(":")
        if len(parts) not in (1, 3, 4):
            raise self.invalid(name, "seconds or hours:minutes:seconds")
        units = zip(reversed(parts), (1, 60, 3600, 86_400), strict=False)
        return sum(self.as_amount(name, part) * unit for part, unit in units)

    def invalid(self, name: str, expected: str) -> Exception:
        value = quoted(self.attributes.get(name, ""))
        return self.source.error(
            f"the {name} of <{self.tag}> must be {expected}, not {value}.", self.line
        )


def root_tag(source: Source) -> str | None:
    """The name of the root element, or None if the file does not start like XML."""
    if not source.sample.lstrip().startswith("<"):
        return None
    root = _ROOT.search(_COMMENT.sub("", source.sample))
    return root[1] if root else None


def elements(source: Source) -> Iterator[Element]:
    """The file's elements in document order."""
    # PowerShell and Notepad save as UTF-16 and leave the declaration as it was.
    parser = expat.ParserCreate("utf-8" if source.is_wide else None)
    batch: list[Element] = []
    depth, size, has_accents = 0, 0, False

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if has_accents:
            attributes = {name: composed(value) for name, value in attributes.items()}
        batch.append(Element(tag, attributes, depth, parser.CurrentLineNumber, source))
        depth += 1
        if depth > MAX_DEPTH:
            raise LimitError(f"{source.name}: XML may be nested at most {MAX_DEPTH} deep.")

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_entity(*_: object) -> None:
        raise source.error("XML that declares entities is not read.", parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.EntityDeclHandler = refuse_entity
    try:
        for chunk in source.utf8_chunks(part=0.6):
            # Accents that stand alone start with these bytes.
            has_accents = has_accents or b"\xcc" in chunk or b"\xcd" in chunk
            parser.Parse(chunk, False)
            size += len(chunk)
            # An unfinished tag is scanned anew with each chunk.
            if size - parser.CurrentByteIndex > MAX_LINE_BYTES:
                raise LimitError(f"{source.name}: a tag is over {in_units(MAX_LINE_BYTES)} long.")
            yield from source.paced(batch, 0, 0)
            batch.clear()
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = f"the XML is malformed or cut short: {expat.ErrorString(error.code)}."
        raise source.error(cause, error.lineno) from None
    except VeilflowError:
        raise
    except (LookupError, ValueError):
        raise source.error("the XML's encoding is not supported. Save it as UTF-8.", 1) from None
    yield from batch
