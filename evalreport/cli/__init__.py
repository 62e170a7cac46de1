"""The `evalreport` command: its arguments. It imports next to nothing until it knows what is asked."""

import argparse
import gc
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn

from evalreport.cli.console import explain, protect_streams, warn
from evalreport.errors import EvalReportError
from evalreport.render.formats import FORMATS, format_names, out_folder

_STATUSES = """exit status:
  0  report written; every gate passed
  1  report written; a gate failed
  2  the config or the data is wrong; nothing written
  3  report written; no gate failed, but one is inconclusive
  4  anything else: the disk, a missing library, a server, a bug"""


def main() -> NoReturn:
    # Imports make many objects and no garbage, and there is no use in collecting at exit.
    gc.set_threshold(500_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them opens every installed package
    # Idle, the threads of numpy's and scipy's OpenBLAS would each spin for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    protect_streams()
    try:
        status = dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        warn("Interrupted.")
        # Dying by the signal, unlike any exit status, also stops a shell's loop.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
        status = 4
    gc.freeze()
    sys.exit(status)


def dispatch(arguments: Sequence[str]) -> int:
    """Carry out a command line and give its exit status."""
    parser = _parser()
    if not arguments:
        warn(parser.format_help())
        return 2
    if arguments[0].lower().endswith((".yaml", ".yml")):
        warn(f"A command comes first: evalreport run {shlex.join(arguments)}")
        return 2
    try:
        options = vars(parser.parse_args(arguments))
    except EvalReportError as error:
        return explain(error)
    module, _, function = options.pop("handler").partition(":")
    try:
        return getattr(import_module(f"evalreport.cli.{module}"), function)(**options) or 0
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Python's own status for these is 1, which would read as a verdict
        return explain(error)


def _parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = {"formatter_class": argparse.RawDescriptionHelpFormatter, "allow_abbrev": False}
    parser = argparse.ArgumentParser(
        prog="evalreport",
        description="Compare models from their prediction files: which is better, how sure is that, and may it ship?",
        epilog=_STATUSES,
        **style,
    )
    parser.add_argument("--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="show the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(handler: str, purpose: str, epilog: str | None = None) -> argparse.ArgumentParser:
        name = handler.partition(":")[2]
        added = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog, **style)
        added.set_defaults(handler=handler)
        return added

    def writes(added: argparse.ArgumentParser, out: str) -> None:
        added.add_argument("--out", type=out_folder, metavar="DIR", help=f"where to write (default: {out})")
        added.add_argument("--format", dest="formats", type=format_names, metavar="LIST", help=",".join(FORMATS))
        added.add_argument("--quiet", action="store_true", help="print only what needs attention")

    def drafts(added: argparse.ArgumentParser) -> None:
        added.add_argument("files", nargs="+", metavar="FILE", help="predictions; the first is the baseline")
        settles = added.add_argument_group("what the files may leave open")
        settles.add_argument("--truth", metavar="FILE", help="the file with the true labels")
        settles.add_argument("--task", help="such as binary, multiclass or regression")
        settles.add_argument("--label", metavar="COLUMN", help="the true labels")
        settles.add_argument("--score", metavar="COLUMN", help="the scores, or a pattern such as p_{class}")
        settles.add_argument("--prediction", metavar="COLUMN", help="the predicted classes or amounts")
        settles.add_argument("--positive", metavar="CLASS", help="the class that is to be found")
        settles.add_argument("--slice", action="append", metavar="COLUMN", help="also judge by its values; repeatable")
        settles.add_argument("--encoding", help="of text files that are not UTF-8, such as cp1252")
        settles.add_argument("--set", action="append", metavar="KEY=VALUE", help="any other config key; repeatable")

    compare = command("drafting:compare", "go from prediction files to a verdict and a report", _STATUSES)
    drafts(compare)
    writes(compare, "reports/<the models' names>")

    run = command("run:run", "evaluate configs and write their reports", _STATUSES)
    run.add_argument("paths", nargs="+", type=Path, metavar="CONFIG")
    writes(run, "the config's output.dir, else reports/<name>")

    init = command("drafting:init", "write a first config from prediction files")
    drafts(init)
    init.add_argument("--out", type=Path, default="evalreport.yaml", metavar="CONFIG", help="default: %(default)s")

    check = command("commands:check", "check a config and its data, and say how they were understood")
    check.add_argument("path", type=Path, metavar="CONFIG")

    render = command("run:render", "rebuild reports from a saved result")
    render.add_argument("path", metavar="RESULT", help="a result.json, or its folder")
    writes(render, "beside the result")

    command("commands:history", "list the runs kept in a folder").add_argument("folder", metavar="DIR")
    metrics = command("commands:metrics", "list the metrics, with their direction and meaning")
    metrics.add_argument("task", nargs="?", metavar="TASK", help="list only this task's")
    command("commands:schema", "print the config's JSON Schema, for editors")
    return parser


class _Version(argparse.Action):
    """Looks the version up only when asked, since that takes longer than all of --help."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("evalreport", version("evalreport"))
        parser.exit()
