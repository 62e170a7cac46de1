"""Reading the runs that a folder keeps.

Each result is checked against its checksum when it is first seen, and again whenever it has been touched. A catalogue
remembers what was found, so that a thousand runs cost one listing and one read. It can be lost without harm.
"""

import gzip
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from typing_extensions import TypedDict

from evalreport.errors import InputError
from evalreport.masking import masked_facts
from evalreport.result import Result
from evalreport.store import result_json
from evalreport.store.folder import WORK, Entry, Folder, digest
from evalreport.store.layout import RESULT, RUN_ID, RUNS, SUMMARY, UNFINISHED, run_id
from evalreport.store.result_json import adapter
from evalreport.summary import DamagedRun, RunSummary, moment, summarise

CATALOGUE = f"{WORK}/catalogue.json.gz"
ALTERED = "{} was changed after the run was stored, as its checksum shows."


class RunRecord(TypedDict, total=False):
    """What every version has written in `run.json`, beside the rest of the summary."""

    id: str
    period: str
    files: dict[str, int]
    digests: dict[str, str]
    result_crc32: int
    config_file: str | None


class _Checked(TypedDict):
    summary: RunSummary
    made_here: bool  # evalreport made this very folder. A copy or a renamed run is the user's
    digests: dict[str, str]  # of run.json and result.json
    stamps: dict[str, str]


class StoredRuns:
    def __init__(self, folder: Folder, thorough: bool = False) -> None:
        """`thorough` also checks the results that seem untouched."""
        self.folder = folder
        self.unfinished: set[str] = set()
        self._damaged: dict[str, DamagedRun] = {}
        self._whole: dict[str, _Checked] = {}
        self._catalogue: dict[str, _Checked] = {}
        with suppress(OSError, EOFError, ValueError, zlib.error):
            saved = gzip.decompress(folder.read(CATALOGUE))
            self._catalogue = adapter(dict[str, _Checked]).validate_json(saved)
        if thorough:
            self._catalogue = {name: {**checked, "stamps": {}} for name, checked in self._catalogue.items()}
        listing = folder.inside_each(RUNS, (SUMMARY, RESULT, UNFINISHED))
        self.names = set(listing)  # of every folder among the runs
        self._take(listing)

    @property
    def runs(self) -> list[RunSummary]:
        """In the order they were stored. A renamed run keeps its place, or it would pass for the last rerun."""

        def place(run: RunSummary) -> str:
            return run["id"] if RUN_ID.fullmatch(run["id"]) else f"{run_id(moment(run['time']))} {run['id']}"

        return sorted((checked["summary"] for checked in self._whole.values()), key=place)

    @property
    def own_runs(self) -> list[RunSummary]:
        """Those that stand in the very folder that evalreport made for them."""
        return [run for run in self.runs if self._whole[run["id"]]["made_here"]]

    @property
    def damaged(self) -> list[DamagedRun]:
        return [self._damaged[name] for name in sorted(self._damaged)]

    def open(self, name: str) -> Result:
        try:
            content = self.folder.read(f"{RUNS}/{name}/{RESULT}")
        except OSError as error:
            raise InputError(f"{RESULT}: {error.strerror or 'it is gone'}.") from None
        if digest(content) != self._whole[name]["digests"][RESULT]:
            raise InputError(ALTERED.format(RESULT))
        return result_json.parse(content, RESULT)

    def refresh(self) -> bool:
        """Take in what other runs have added or removed since. True if there was any."""
        before = {*self._whole, *self._damaged}
        names = {name for name, entry in self.folder.entries(RUNS).items() if entry.kind == "folder"}
        for name in self.names - names:
            self.forget(name)
        unsettled = (names - self.names) | self.unfinished
        self.names, self.unfinished = names, set()
        self._take({name: self.folder.entries(f"{RUNS}/{name}") for name in unsettled})
        return before != {*self._whole, *self._damaged}

    def note(self, summary: RunSummary, saved: bytes) -> None:
        """Count in a run that is being added, whose run.json is `saved`."""
        digests = {SUMMARY: digest(saved), RESULT: summary["digests"][RESULT]}
        self._whole[summary["id"]] = _Checked(summary=summary, made_here=True, digests=digests, stamps={})
        self.names.add(summary["id"])

    def forget(self, name: str) -> None:
        self._whole.pop(name, None)
        self._damaged.pop(name, None)
        self.unfinished.discard(name)

    def catalogue(self) -> bytes:
        return gzip.compress(result_json.strict_json(self._whole), compresslevel=1, mtime=0)

    def _take(self, listing: Mapping[str, Mapping[str, Entry]]) -> None:
        unknown = []
        for name, files in listing.items():
            checked = self._catalogue.get(name)
            if checked and _untouched(checked, files):
                self._whole[name] = checked
            elif _is_run(files):
                unknown.append(name)
            elif UNFINISHED in files:
                self.unfinished.add(name)
        with ThreadPoolExecutor(self.folder.parallel_reads) as readers:
            list(readers.map(lambda name: self._check(name, listing[name]), unknown))

    def _check(self, name: str, files: Mapping[str, Entry]) -> None:
        run, contents = f"{RUNS}/{name}", {}
        try:
            with suppress(OSError):
                contents[SUMMARY] = self.folder.read(f"{run}/{SUMMARY}")
            contents[RESULT] = self.folder.read(f"{run}/{RESULT}")
            digests = {file: digest(content) for file, content in contents.items()}
            stamps = {file: files[file].stamp for file in contents if file in files}
            if (known := self._catalogue.get(name)) and known["digests"] == digests:
                self._whole[name] = {**known, "stamps": stamps}
                return
            summary = _summary(contents[RESULT], contents.get(SUMMARY, b""))
            made_here, summary["id"] = summary["id"] == name, name
            self._whole[name] = _Checked(summary=summary, made_here=made_here, digests=digests, stamps=stamps)
        except (InputError, OSError) as error:
            record = read_record(contents.get(SUMMARY, b""))
            # A folder that shows no sign of a run is someone else's, and one that is gone was pruned by another run.
            gone = isinstance(error, FileNotFoundError) and not _is_run(self.folder.entries(run))
            if (RUN_ID.fullmatch(name) or record) and not gone:
                fault = f"{RESULT}: {error.strerror or 'it is gone'}" if isinstance(error, OSError) else error.found
                self._damaged[name] = DamagedRun(name, fault, record.get("period"))


def read_record(saved: bytes) -> RunRecord:
    """Empty unless it is a `run.json` of ours."""
    with suppress(ValueError):
        record: RunRecord = adapter(RunRecord).validate_json(saved)
        if record.keys() >= {"id", "files", "result_crc32"}:
            return record
    return {}


def _is_run(files: Mapping[str, Entry]) -> bool:
    return SUMMARY in files or (RESULT in files and UNFINISHED not in files)


def _untouched(checked: _Checked, files: Mapping[str, Entry]) -> bool:
    return files.keys() & {SUMMARY, RESULT} == checked["digests"].keys() and all(
        files[name].stamp in (known, checked["stamps"].get(name)) for name, known in checked["digests"].items()
    )


def _summary(content: bytes, saved: bytes) -> RunSummary:
    """run.json only saves time. The result has the last word on what the run found."""
    record = read_record(saved)
    altered = is_altered(content, record)
    with suppress(ValueError):
        summary: RunSummary = adapter(RunSummary).validate_json(saved)
        if not altered and result_json.holds(content, verdict=summary["verdict"], period=summary["period"]):
            return summary
    result = result_json.parse(content, RESULT)
    if altered:
        raise InputError(ALTERED.format(RESULT))
    record.pop("period", None)
    summary = summarise(result)
    # An earlier version may have left secrets in the facts.
    facts = {model: masked_facts(about) for model, about in summary["models"].items()}
    return {**summary, "models": facts, "files": {RESULT: len(content)}, **record}


def is_altered(content: bytes, record: RunRecord) -> bool:
    return bool(record) and zlib.crc32(content) != record["result_crc32"]
