"""The `evalreport` command."""

import argparse
import sys
import traceback
from pathlib import Path

from evalreport.errors import InputError, RunError


def main() -> None:
    parser = argparse.ArgumentParser(prog="evalreport")
    run = parser.add_subparsers(required=True).add_parser("run")
    run.add_argument("config", type=Path)
    run.add_argument("--out", type=Path)
    run.add_argument("--format", type=lambda text: text.split(","))
    run.add_argument("--quiet", action="store_true")
    options = parser.parse_args()
    try:
        from evalreport.pipeline import evaluate, write

        result = evaluate(options.config)
        write(result, options.out or Path("reports", options.config.stem), options.format)
        if not options.quiet:
            from evalreport.render.terminal import show

            show(result)
    except (InputError, RunError) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 4)
    except Exception:
        traceback.print_exc()
        sys.exit(4)
    sys.exit(result.exit_status)
