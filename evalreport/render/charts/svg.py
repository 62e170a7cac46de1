"""A matplotlib renderer for small SVGs.

matplotlib's own wraps each artist in groups and writes six decimals. A report holds a dozen charts, and the PDF
renderer pays for every element, so this one writes whole numbers, one element per artist and each glyph once.
"""

from collections.abc import Iterable
from functools import cache
from html import escape
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from evalreport.render import fonts
from evalreport.render.charts.text import EM, Glyph, Label, Line

DPI = 720  # so a unit is a tenth of a point
# Latin labels are written twice. A browser keeps the page's fonts from an <img>, so it needs outlines. WeasyPrint
# has those fonts, and skips @media in an SVG, so it sets real text: that can be selected, and is far quicker.
_OUTLINES_IN_BROWSERS = "@media all{#outlines{display:inline}#texts{display:none}}"
_FLIP = Affine2D().scale(1, -1).frozen()
_COMMANDS = {
    int(Path.MOVETO): ("m", 1),
    int(Path.LINETO): ("l", 1),
    int(Path.CURVE3): ("q", 2),
    int(Path.CURVE4): ("c", 3),
}


def to_svg(figure: Figure, artists: Iterable[Artist]) -> bytes:
    """These artists of the figure, without its background. It must have been made at DPI."""
    renderer = _Renderer(*map(round, figure.bbox.size))
    for artist in artists:
        artist.draw(renderer)
    return renderer.document().encode()


class _Renderer(RendererBase):
    def __init__(self, width: int, height: int) -> None:
        super().__init__()
        self.width, self.height = width, height
        self.downward = Affine2D().scale(1, -1).translate(0, height).frozen()
        self.elements: list[str] = []
        self.outlines: list[str] = []
        self.texts: list[str] = []
        self.glyphs: dict[Glyph, int] = {}

    def document(self) -> str:
        glyphs = "".join(f'<path id="g{number}" d="{_glyph_data(glyph)}"/>' for glyph, number in self.glyphs.items())
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width / 10}pt" height="{self.height / 10}pt" '
            f'viewBox="0 0 {self.width} {self.height}" stroke-linejoin="round">'
            f"<style>{_OUTLINES_IN_BROWSERS}</style><defs>{glyphs}</defs>{''.join(self.elements)}"
            f'<g id="outlines" display="none">{"".join(self.outlines)}</g>'
            f'<g id="texts" font-family="{fonts.TEXT_FAMILY},sans-serif" xml:space="preserve">'
            f"{''.join(self.texts)}</g></svg>"
        )

    def points_to_pixels(self, points: Any) -> Any:
        return points * DPI / 72

    def draw_path(self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None) -> None:
        box = gc.get_clip_rectangle()
        clip = None if box is None else (box.x0, self.height - box.y1, box.x1, self.height - box.y0)
        path = Path(path.vertices, path.codes)
        path.simplify_threshold = 1.0
        simplify = rgbFace is None and len(path) > 60
        cleaned = path.cleaned(transform + self.downward, remove_nans=True, clip=clip, simplify=simplify, curves=True)
        self._add(_data(cleaned), _paint(gc, rgbFace))

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        centres = (trans + self.downward).transform(np.asarray(path.vertices))
        centres = centres[np.isfinite(centres).all(axis=1)].round().astype(int).tolist()
        if marker_path is Path.unit_circle() and rgbFace is not None and not gc.get_linewidth():
            # A round line end is a dot at a tenth of a circle's cost.
            diameter = 2 * marker_trans.get_matrix()[0, 0]
            shape = "h1"
            paint = f'fill="none" {_colour("stroke", rgbFace)} stroke-width="{diameter:.0f}" stroke-linecap="round"'
        else:
            shape, paint = _data((marker_trans + _FLIP).transform_path(marker_path)), _paint(gc, rgbFace)
        self._add("".join(f"M{x} {y}{shape}" for x, y in centres), paint)

    def draw_label(self, label: Label, line: Line, x: float, y: float, size: float) -> None:
        colour, y = label.get_color(), self.height - y
        uses = "".join(
            f'<use href="#g{self.glyphs.setdefault(glyph, len(self.glyphs))}" x="{right:.0f}"'
            + (f' y="{up:.0f}"/>' if up else "/>")
            for glyph, right, up in line
        )
        unit = size / EM
        outlines = f'<g transform="matrix({unit:.3g} 0 0 {-unit:.3g} {x:.0f} {y:.0f})" fill="{colour}">{uses}</g>'
        if not fonts.ALWAYS_EMBEDDED.issuperset(label.get_text()):
            self.elements.append(outlines)
            return
        self.outlines.append(outlines)
        style = f'font-size="{size:.0f}" fill="{colour}"' + ' font-weight="600"' * label.bold
        self.texts.append(f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(label.get_text())}</text>')

    def _add(self, data: str, paint: str) -> None:
        if data:
            self.elements.append(f'<path d="{data}" {paint}/>')


def _paint(gc: GraphicsContextBase, face: Any) -> str:
    parts = ['fill="none"' if face is None else _colour("fill", face)]
    if (width := gc.get_linewidth()) and gc.get_rgb()[3]:
        parts.append(f'{_colour("stroke", gc.get_rgb())} stroke-width="{width * 10:.0f}"')
        if (dashes := gc.get_dashes()[1]) is not None:
            parts.append(f'stroke-dasharray="{" ".join(f"{length * 10:.0f}" for length in np.ravel(dashes))}"')
    return " ".join(parts)


def _colour(role: str, rgba: Any) -> str:
    return f'{role}="{to_hex(rgba[:3])}"' + (f' {role}-opacity="{rgba[3]:.2g}"' if rgba[3] < 1 else "")


@cache
def _glyph_data(glyph: Glyph) -> str:
    return _data(glyph.outline)


def _data(path: Path) -> str:
    """Path data in relative steps between rounded points, so that no error builds up."""
    points = np.asarray(path.vertices).round().astype(int).tolist()
    codes = np.asarray(path.codes).tolist()
    parts, at, x, y, start = [], 0, 0, 0, (0, 0)
    while at < len(codes) and codes[at] != Path.STOP:
        if codes[at] not in _COMMANDS:
            parts.append("z")
            (x, y), at = start, at + 1
            continue
        letter, used = _COMMANDS[codes[at]]
        steps = [step for px, py in points[at : at + used] for step in (px - x, py - y)]
        at += used
        x, y = points[at - 1]
        if letter == "m":
            start = x, y
        elif letter == "l" and 0 in steps:
            letter, steps = ("h", steps[:1]) if steps[0] else ("v", steps[1:])
        parts.append(letter + " ".join(map(str, steps)))
    return "".join(parts).replace(" -", "-")
