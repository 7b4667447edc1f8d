"""The one way of reading XML: a stream of elements, with entity declarations refused."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.parsers import expat

from veilflow.core.errors import LimitError, VeilflowError
from veilflow.core.formats.parameters import MAX_XML_DEPTH
from veilflow.core.formats.sources import Source
from veilflow.core.formats.tables import quoted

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
        try:
            if 0 <= (number := float(text)) < 1e15:
                return number
        except ValueError:
            pass
        raise self.invalid(name, "a number of at least 0")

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
    parser = expat.ParserCreate()
    batch: list[Element] = []
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        batch.append(Element(tag, attributes, depth, parser.CurrentLineNumber, source))
        depth += 1
        if depth > MAX_XML_DEPTH:
            raise LimitError(f"{source.name}: XML may be nested at most {MAX_XML_DEPTH} deep.")

    def end(_: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse_entity(*_: object) -> None:
        raise source.error("XML that declares entities is not read.", parser.CurrentLineNumber)

    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.EntityDeclHandler = refuse_entity
    try:
        for chunk in source.chunks():
            parser.Parse(chunk, False)
            yield from batch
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
