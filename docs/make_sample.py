"""Remakes reports/sample.pdf and docs/page1.png from the spam example."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import evalreport

ROOT = Path(__file__).parents[1]

os.environ.setdefault("SOURCE_DATE_EPOCH", "1798761600")
with tempfile.TemporaryDirectory() as folder:
    evalreport.write(evalreport.evaluate(ROOT / "config/spam_filter.yaml"), folder, formats=["pdf"])
    sample = shutil.copyfile(Path(folder, "report.pdf"), ROOT / "reports/sample.pdf")
subprocess.run(["pdftoppm", "-png", "-r", "110", "-singlefile", sample, ROOT / "docs/page1"], check=True)
