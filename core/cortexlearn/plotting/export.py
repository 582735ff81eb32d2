"""A figure as SVG and as PNG, with its tips and with the terms of the anatomy that it shows."""

from __future__ import annotations

import io
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, ClassVar
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from cortexlearn.plotting.canvas import FREESURFER, TIP, style

DPI = 300
_SVG, _HREF = "http://www.w3.org/2000/svg", "{http://www.w3.org/1999/xlink}href"
_UNSIGNED = dict.fromkeys(["Date", "Creator", "Format", "Type"])  # so that drawing is repeatable


@cache
def freesurfer_terms() -> str:
    """The credit and terms that must go with every copy of the brain outlines."""
    return files("cortexlearn.plotting.atlas").joinpath("outlines", "LICENSE").read_text("utf-8")


def _credited(figure: Figure) -> bool:
    return any(axes.get_gid() == FREESURFER for axes in figure.axes)


class _Renderer(RendererSVG):
    """matplotlib's, without the groups that nothing uses, and measuring each text only once."""

    _sizes: ClassVar[dict[tuple[str, int], tuple[float, float, float]]] = {}

    def open_group(self, s: str, gid: str | None = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        if (key := (s, hash(prop))) not in self._sizes:
            self._sizes[key] = super().get_text_width_height_descent(s, prop, ismath)  # type: ignore[no-untyped-call]
        return self._sizes[key]


class Svg:
    """A figure's SVG. `salt` keeps its ids apart from those of other figures in a page."""

    @style()
    def __init__(self, figure: Figure, salt: str) -> None:
        text, (width, height) = io.StringIO(), figure.get_size_inches()
        figure.set_dpi(72)
        matplotlib.rcParams["svg.hashsalt"] = salt  # `style` puts it back
        vectors = _Renderer(width * 72, height * 72, text, image_dpi=200, metadata=_UNSIGNED)  # type: ignore[no-untyped-call]
        renderer: Any = MixedModeRenderer(figure, width, height, 200, vectors)  # type: ignore[no-untyped-call]
        figure.draw(renderer)
        renderer.finalize()
        self.credited = _credited(figure)
        self._root = ElementTree.fromstring(text.getvalue())
        for element in list(self._root.iter()):
            _tidy(element)

    def inline(self) -> str:
        """For an HTML page, which states FreeSurfer's terms once for all its figures."""
        return ElementTree.tostring(self._root, "unicode")

    def document(self) -> str:
        """For a file of its own."""
        root = Element("svg", self._root.attrib, xmlns=_SVG)
        root.set("xmlns:xlink", _HREF[1:].partition("}")[0])
        if self.credited:
            ElementTree.SubElement(root, "metadata").text = freesurfer_terms()
        root.extend(self._root)
        return ElementTree.tostring(root, "unicode")


def _tidy(element: Element) -> None:
    """Turn a link into a tip, and drop the namespaces, spaces and digits that are not needed."""
    element.tag, element.tail = element.tag.removeprefix(f"{{{_SVG}}}"), None
    if element.tag != "text":
        element.text = element.text and element.text.strip()
    if element.tag == "path":
        words = element.get("d", "").split()
        element.set("d", " ".join(w[: w.find(".") + 3] if "." in w else w for w in words))
    if (link := element.attrib.pop(_HREF, None)) and link.startswith(TIP):
        element.tag, element.attrib = "g", {"class": "region"}
        element.insert(0, title := Element("title"))
        title.text = unquote(link.removeprefix(TIP))
    elif link:
        element.set("xlink:href", link)


def write_png(figure: Figure, path: Path) -> None:
    """Save a figure at 300 dots an inch."""
    figure.set_dpi(DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    notes = PngInfo()
    if _credited(figure):
        notes.add_text("Copyright", freesurfer_terms())
    image = Image.frombuffer("RGBA", size, pixels).convert("RGB")
    image.save(path, dpi=(DPI, DPI), compress_level=2, pnginfo=notes)
