"""Has the names of Word's XML, and reads the properties that a paragraph or a run has from its styles."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def parse(xml: bytes) -> Any:
    return etree.fromstring(xml, etree.XMLParser(resolve_entities=False))


def value_of(element: Any, path: str, default: str = "") -> str:
    """Returns the value of the element at a path such as "pPr/pStyle". One that has no value is a switch that is on."""
    found = element.find("/".join(W + name for name in path.split("/")))
    if found is None:
        return default
    return str(found.get(f"{W}val", "true"))


def text_in(element: Any) -> str:
    paragraphs = ("".join(each.itertext(f"{W}t", with_tail=False)) for each in element.iter(f"{W}p"))
    return " ".join(" ".join(paragraphs).split())


def make_run(text: str) -> Any:
    run = etree.Element(f"{W}r", nsmap={"w": W.strip("{}")})
    etree.SubElement(run, f"{W}t").text = text
    return run


def make_text(element: Any, text: str) -> None:
    """Turns an element of a run into plain text."""
    element.clear()
    element.tag = f"{W}t"
    element.text = text


def remove_all(elements: Any) -> int:
    found = list(elements)
    for element in found:
        element.getparent().remove(element)
    return len(found)


class Styles:
    def __init__(self, root: Any) -> None:
        self._by_id = {style.get(f"{W}styleId"): style for style in root.iter(f"{W}style")}

    def look_up(self, element: Any, style_id: str, path: str) -> str:
        """Returns the element's own value, or else that of its style or of one that the style is based on."""
        values = (value_of(each, path) for each in self._chain(element, style_id))
        return next(filter(None, values), "")

    def _chain(self, element: Any, style_id: str) -> Iterator[Any]:
        yield element
        seen = set()
        while style_id in self._by_id and style_id not in seen:
            seen.add(style_id)
            yield self._by_id[style_id]
            style_id = value_of(self._by_id[style_id], "basedOn")
