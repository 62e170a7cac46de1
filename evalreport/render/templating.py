"""Jinja: our templates, a team's templates over them, and the filters that both may use."""

import base64
import hashlib
import json
import re
import traceback
import zlib
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from evalreport import numerals
from evalreport.errors import InputError
from evalreport.render import fonts, layout, theme, words
from evalreport.render.style import image_url
from evalreport.text import suggest


def render(name: str, team_folder: str | None = None, /, **context: Any) -> str:
    if team_folder is None:
        return _our_environment().get_template(name).render(context)
    try:
        environment = _environment(Path(team_folder))
        text = environment.get_template(name).render(context)
    except Exception as error:
        if place := _place(error, Path(team_folder)):
            problem = f"there is no template {error}" if isinstance(error, jinja2.TemplateNotFound) else error
            hint = ' To extend ours, write "evalreport/report.html".' if isinstance(error, RecursionError) else ""
            raise InputError(f"{place}: {str(problem).rstrip('.')}.{hint}") from error
        if isinstance(error, UnicodeDecodeError):
            raise InputError(f"{team_folder}: a template is not UTF-8 text. Save it as UTF-8.") from error
        raise
    _refuse_unknown_blocks(environment, name)
    return text


def _refuse_unknown_blocks(environment: jinja2.Environment, name: str) -> None:
    """Jinja drops a block that the extended template lacks, so a misspelt one would vanish without a word."""
    assert environment.loader
    source, file, _ = environment.loader.get_source(environment, name)
    tree, ours = environment.parse(source), f"evalreport/{name}"
    if any(node.template == nodes.Const(ours) for node in tree.find_all(nodes.Extends)):
        known = environment.get_template(ours).blocks
        for node in tree.body:
            if isinstance(node, nodes.Block) and node.name not in known and f"self.{node.name}" not in source:
                raise InputError(
                    f'{file}, line {node.lineno}: there is no block "{node.name}". {suggest(node.name, known)}'
                )


@cache
def _our_environment() -> jinja2.Environment:
    return _environment(None)


def _environment(team: Path | None) -> jinja2.Environment:
    ours = jinja2.PackageLoader("evalreport_templates", ".")
    loaders = [
        *([jinja2.FileSystemLoader(team, "utf-8-sig")] if team else []),
        jinja2.PrefixLoader({"evalreport": ours}),
        ours,
    ]
    environment = (SandboxedEnvironment if team else jinja2.Environment)(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants takes longer than the one or two renderings that would gain
    )
    environment.filters.update(
        number=numerals.number,
        thousands=numerals.count,
        share=numerals.share,
        date=words.date,
        clip=words.clip,
        markdown=_markdown,
        aligned=layout.aligned,
        layout=layout.classes,
        policy=_policy,
        packed=_packed,
    )
    environment.globals.update(
        theme={name: value for name, value in vars(theme).items() if name.isupper()},
        family=Markup(fonts.FAMILY),
        source=lambda *names: Markup("\n".join(ours.get_source(environment, name)[0] for name in names)),
    )
    if team:
        environment.globals["image"] = partial(_image, team)
    return environment


def _place(error: Exception, team: Path) -> str | None:
    """The innermost line of the team's templates that the error passed. Jinja puts those into the traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).resolve().is_relative_to(team.resolve())]
    own = [frame for frame in own if Path(frame.filename).is_file() and not frame.filename.endswith(".py")]
    return f"{own[-1].filename}, line {own[-1].lineno}" if own else None


def _image(team: Path, name: str) -> str:
    if not (path := (team / name).resolve()).is_relative_to(team.resolve()):
        raise InputError(f"{name} lies outside the folder of templates. Move it there.")
    return image_url(path)


def _markdown(text: str) -> Markup:
    """Without raw HTML or pictures, and with headings that rank below the section's own."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
    tokens = parser.parse(text)
    headings = [token for token in tokens if token.type.startswith("heading_")]
    top = min((token.tag for token in headings), default="")
    for token in headings:
        token.tag = "h3" if token.tag == top else "h4"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _packed(data: object) -> Markup:
    """Data for the script, as compressed JSON. Its rarer letters stand beside it, so that the fonts will have them."""
    text = json.dumps(data, separators=(",", ":"), ensure_ascii=False, default=vars)
    # JSON hides control characters, which the page shows by their code points.
    text = fonts.visible(re.sub(r"(\\\\)|\\(?:u00..|[bf])", lambda m: m[1] or json.loads(f'"{m[0]}"'), text))
    letters = "".join(sorted(set(text) - fonts.ALWAYS_EMBEDDED))
    encoded = base64.b64encode(zlib.compress(text.encode(), 5)).decode()
    return Markup('<script type="application/zlib" data-letters="{}">{}</script>').format(letters, encoded)


def _policy(script: str) -> Markup:
    """The page may load nothing, and run only this script."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Markup(
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; font-src data:; """
        f"""style-src 'unsafe-inline'; script-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'">"""
    )
