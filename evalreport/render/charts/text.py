"""Text in charts. It is drawn as outlines from the report's own font files, so it needs no installed font,
reads no matplotlib setting, and is never taken for mathematics."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import get_font
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import TextToPath
from matplotlib.transforms import Affine2D, Bbox

from evalreport.render import fonts, theme

EM = 200  # outlines are this many units to the font size
Align = Literal["left", "center", "right"]
SHIFT = {"left": 0.0, "center": 0.5, "right": 1.0}
_MIDDLE = 0.32  # half the height of a digit
_HALF_LINE = 0.52


@dataclass(frozen=True, eq=False)
class Glyph:
    outline: Path


Line = tuple[tuple[Glyph, float, float], ...]  # the glyphs that leave ink, each with its offset


def plain(text: str) -> str:
    """A user's name as one drawable line."""
    return fonts.visible(text).translate({ord(char): f"[U+{ord(char):04X}]" for char in "\n\r\t"})


def measure(text: str, size: float = theme.SMALL, bold: bool = False) -> float:
    """The width of `plain` text in points."""
    return fonts.width(text, fonts.BOLD if bold else fonts.REGULAR) * size


def fit(names: list[str], room: float, size: float = theme.SMALL, bold: bool = False) -> list[str]:
    """Users' names as `plain` text no wider than `room` points, still distinct."""
    lines = [plain(name) for name in names]
    short = theme.shorten(lines, room, lambda text: measure(text, size, bold))
    return [short[line] for line in lines]


class Label(Text):
    """One line, placed by the middle of its height."""

    bold = False

    def draw(self, renderer: RendererBase) -> None:
        line = _shape(self.get_text(), self.bold)
        if not line or not self.get_visible():
            return
        left, middle, size = self._place()
        baseline = middle - _MIDDLE * size
        if draw_label := getattr(renderer, "draw_label", None):
            draw_label(self, line, left, baseline, size)
            return
        context = renderer.new_gc()
        context.set_linewidth(0)
        context.set_snap(False)
        context.set_foreground(self.get_color())
        parts = (Path(np.add(glyph.outline.vertices, (x, y)), glyph.outline.codes) for glyph, x, y in line)
        placed = Affine2D().scale(size / EM).translate(left, baseline)
        renderer.draw_path(context, Path.make_compound_path(*parts), placed, context.get_rgb())
        context.restore()

    def get_window_extent(self, renderer: Any = None, dpi: float | None = None) -> Bbox:
        left, middle, size = self._place()
        width = measure(self.get_text(), size, self.bold)
        return Bbox.from_bounds(left, middle - _HALF_LINE * size, width, 2 * _HALF_LINE * size)

    def _place(self) -> tuple[float, float, float]:
        """The left end, the middle of the height and the font size, in display units."""
        figure = self.get_figure(root=True)
        assert figure is not None
        size = float(self.get_fontsize()) * figure.dpi / 72
        x, y = self.get_transform().transform_affine(self.get_position())
        return x - SHIFT[self.get_horizontalalignment()] * measure(self.get_text(), size, self.bold), y, size


@lru_cache(maxsize=4096)
def _shape(text: str, bold: bool) -> Line:
    files = fonts.files_for(text, fonts.BOLD if bold else fonts.REGULAR)
    font = get_font(files)
    font.set_size(EM, 72)
    known: dict[str, Any] = _glyph_cache()
    found, new, _ = TextToPath().get_glyphs_with_font(font, text, known, return_new_glyphs_only=True)
    known.update({key: Glyph(Path(*outline)) if len(outline[0]) else None for key, outline in new.items()})
    return tuple((known[key], x, y) for key, x, y, _ in found if known[key])


@cache
def _glyph_cache() -> dict[str, Glyph | None]:
    return {}
