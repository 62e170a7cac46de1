"""Installed outside the checkout, the command finds its templates and writes both reports."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

ROOT = Path(__file__).parents[1]
UV = shutil.which("uv") or ROOT / ".tools/uv/bin/uv"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    """Built from the sdist, so that both are checked."""
    run(UV, "build", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of a repository that holds the working tree, so that changes not yet committed are checked too."""
    git = ["git", "--git-dir", folder, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    run("git", "init", "--bare", folder)
    run(*git, "add", "--all", cwd=ROOT)
    run(*git, "commit", "--message", "Snapshot", cwd=ROOT)
    return f"git+{folder.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_writes_both_reports(source, tmp_path):
    environment = tmp_path / "environment"
    run(UV, "venv", "--python", sys.executable, environment, cwd=tmp_path)
    run(UV, "pip", "install", "--python", environment, source(tmp_path / "source"), cwd=tmp_path)
    alone = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(environment / "bin/evalreport", "run", ROOT / "config/cancer_screening.yaml", cwd=tmp_path, env=alone)
    reports = tmp_path / "reports/cancer_screening"
    assert "Breast cancer screening" in (reports / "report.html").read_text(encoding="utf-8")
    assert "Breast cancer screening" in PdfReader(reports / "report.pdf").pages[0].extract_text()
