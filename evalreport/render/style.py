"""The config's `report` key, checked and made self-contained, so that it can travel in a Result."""

import base64
import io
import re
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from evalreport.config.schema import Report
from evalreport.errors import InputError
from evalreport.result import Style
from evalreport.text import suggest

LOGO_LIMIT = 500_000  # bytes; every report and result.json holds a copy


def load_style(report: Report, where: Callable[..., str] | None = None) -> Style:
    """Reports all faults at once, as an InputError. `where` is `Config.where`, to name their lines."""
    style = Style(paper=report.paper)
    faults = []
    for key, load in _LOADERS.items():
        if (value := getattr(report, key)) is not None:
            try:
                # A path has lost a URL's second slash, by which its password would be found and masked.
                if isinstance(value, Path) and re.search(r"\w\w:/", value.as_posix()) and not value.exists():
                    raise InputError("this is a URL, and a report loads nothing from the network. Name a local copy.")
                style.update(load(value))
            except InputError as fault:
                faults.append((f"{where('report', key)}: " if where else "") + f"report.{key}: {fault}")
    if faults:
        raise InputError("\n".join(faults))
    return style


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def image_url(path: Path) -> str:
    """A picture file as a data URL."""
    try:
        if (size := path.stat().st_size) > LOGO_LIMIT:
            raise InputError(f"{path} has {size:,} bytes. Use a picture of at most {LOGO_LIMIT:,}.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a PNG, JPEG or SVG file.") from None
    return _svg_url(content, path) if path.suffix.lower() == ".svg" else _raster_url(content, path)


def _raster_url(content: bytes, path: Path) -> str:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
            image.load()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} is not a whole PNG or JPEG picture. Name a PNG, JPEG or SVG file.") from error
    if image.mode == "CMYK":  # PDF/A allows only the colour space that the document declares
        raise InputError(f"{path} holds CMYK colours. Save it as RGB.")
    return data_url(content, "image/png" if image.format == "PNG" else "image/jpeg")


def _svg_url(content: bytes, path: Path) -> str:
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not valid SVG: {error}.") from error
    if root.tag != "{http://www.w3.org/2000/svg}svg":
        raise InputError(f'{path} is not valid SVG: it must open with <svg xmlns="http://www.w3.org/2000/svg">.')
    for element in root.iter():
        kind = element.tag.rpartition("}")[2]
        link = element.get("href") or element.get("{http://www.w3.org/1999/xlink}href")
        if link and kind != "a" and not link.startswith(("#", "data:")):
            raise InputError(f"{path} loads {link[:80]!r}, and a report loads nothing. Embed it in the picture.")
        if kind == "image":
            element.set("image-rendering", "crisp-edges")  # PDF/A forbids interpolation
            content = ElementTree.tostring(root)
    return data_url(content, "image/svg+xml")


def _colour(name: str) -> Style:
    from PIL import ImageColor

    try:
        red, green, blue, *_ = ImageColor.getrgb(f"#{name}" if re.fullmatch("[0-9a-fA-F]{6}", name) else name)
    except ValueError as error:
        raise InputError(f'{name!r} is not a colour. Write a name such as teal, or "#0b6aa8" in quotes.') from error
    return Style(colour="#" + "".join(f"{min(part, 255):02x}" for part in (red, green, blue)))


def _sections(names: list[str]) -> Style:
    from evalreport.render.sections import SECTIONS

    for name in names:
        if name not in SECTIONS:
            raise InputError(f'there is no section "{name}". {suggest(name, SECTIONS)}')
        if names.count(name) > 1:
            raise InputError(f"{name!r} is listed twice. List each section once.")
    return Style(sections=names)


def _templates(folder: Path) -> Style:
    if not (folder / "report.html").is_file():
        raise InputError(f"there is no report.html in {folder}. Name the folder that holds that template.")
    return Style()


_LOADERS: dict[str, Callable[..., Style]] = {
    "logo": lambda path: Style(logo=image_url(path)),
    "colour": _colour,
    "sections": _sections,
    "notes": lambda text: Style(notes=text),
    "signoff": lambda roles: Style(signoff=list(roles)),
    "templates": _templates,
}
