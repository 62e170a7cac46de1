"""Knowing the files of version 0.1, which wrote no receipts.

There is no proof that nobody has edited them, so whoever replaces one keeps a copy.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

from evalreport.store.disk import Disk
from evalreport.store.folder import WORK, Folder
from evalreport.store.layout import RUNS, SUMMARY
from evalreport.summary import RunSummary

COPIES = f"{WORK}/replaced"
INDEX_PAGE = (
    rb'(?s)<!doctype html>\n.*<title>Runs: .* aria-label="Runs">.*</tbody></table></div>\n</main></body>\n</html>\s*'
)

_SCRIPT = b"2aeXRJwDQPLdKG/CNdFydUks1BWEp2QhBzTg/53d9Qg="  # the hash of that version's script
_MARKS = {
    "report.html": rb"\s*<!doctype html>.{,400}script-src 'sha256-" + re.escape(_SCRIPT),
    "result.json": rb'\{\n"format": 1,\n"task": .*\n"rows": \d+,\n"baseline": ',
    "report.pdf": rb"%PDF-",
    "metrics.csv": rb"\xef\xbb\xbfmodel,slice,class,metric,value,low,high,se,n,method,",
    "summary.md": rb"## .*</sub>\n\Z",
    "junit.xml": rb'<\?xml .{,200} name="evalreport">',
}
_WITNESSES = ("report.html", "result.json")  # only their marks tell the version
_TOGETHER_NANOSECONDS = 10**9


def presumed_files(folder: Folder, runs: Sequence[RunSummary]) -> list[str]:
    """Those that `render` wrote, which have no copy in a run to be compared with."""
    if not isinstance(folder, Disk):
        return []
    there = folder.entries()
    times = {
        name: (folder.path / name).stat().st_mtime_ns for name in _MARKS if name in there and there[name].kind == "file"
    }
    if there.keys() & {RUNS, SUMMARY}:  # beside runs, it listed their names
        with suppress(FileNotFoundError):
            listing = folder.path / WORK / "files.txt"
            names = set(listing.read_text("ascii", "replace").split()).difference(*(run["files"] for run in runs[-1:]))
            return [name for name, time in times.items() if name in names and time <= listing.stat().st_mtime_ns]
        return []
    # Elsewhere they are known by how they begin, and by having been written together.
    marked = [name for name in times if _has_its_mark(folder, name)]
    start = next((times[name] for name in _WITNESSES if name in marked), None)
    return [name for name in marked if start is not None and abs(times[name] - start) <= _TOGETHER_NANOSECONDS]


def _has_its_mark(folder: Disk, name: str) -> bool:
    with suppress(OSError), folder.open(name) as file:
        return bool(re.match(_MARKS[name], file.read(100_000), re.S))
    return False
