import zipfile

import pandas as pd
import paramiko
import pytest

from evalreport.config.schema import FileKeys
from evalreport.errors import RunError
from evalreport.files.formats.parquet import row_groups
from evalreport.files.locations import list_parts
from evalreport.files.sources import read_part
from evalreport.store.folder import open_folder
from tests.files.reading import CLEAN, KINDS, ROWS, read, refusal, rows
from tests.files.servers import sftp_server

pytestmark = pytest.mark.slow

SECRET = "hunter2"
KEY, SECOND_KEY, OTHER_KEY = paramiko.ECDSAKey.generate(), paramiko.RSAKey.generate(1024), paramiko.ECDSAKey.generate()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # so that no key of the user's is tried
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    (tmp_path / ".ssh").mkdir()
    (tmp_path / "p.csv").write_text(CLEAN)
    with sftp_server(tmp_path, SECRET, [KEY, SECOND_KEY]) as started:
        yield started


def know(home, *entries):
    lines = (f"{names} {key.get_name()} {key.get_base64()}\n" for names, key in entries)
    (home / ".ssh" / "known_hosts").write_text("".join(lines))


def test_files_patterns_and_folders(tmp_path, server):
    host = f"127.0.0.1:{server[0]}"
    know(tmp_path, (f"[127.0.0.1]:{server[0]}", KEY))
    for model in "ab":
        (tmp_path / "runs" / model).mkdir(parents=True)
        (tmp_path / "runs" / model / "p.csv").write_text(CLEAN)
    pd.DataFrame(ROWS, columns=list(KINDS)).to_parquet(tmp_path / "a.parquet", row_group_size=2)
    root = f"sftp://me:{SECRET}@{host}"
    assert rows(read(None, f"{root}/runs/a/p.csv")) == rows(read(None, f"{root}/runs/a")) == ROWS
    table = read(None, f"{root}/runs/{{model}}/p.csv", KINDS | {"model": "category"})
    assert str(table.where(4)) == f"sftp://{host}/runs/b/p.csv, line 3"
    (part,) = list_parts(f"{root}/*.parquet", None)
    assert rows(read_part(row_groups(part)[1][0], FileKeys(), KINDS.get)) == ROWS[2:]
    assert "no such file" in refusal(lambda: read(None, f"{root}/none.csv"))
    assert "access was refused" in refusal(lambda: read(None, f"sftp://me:wrong@{host}/runs/a/p.csv"))


def test_one_hashed_key_of_any_kind_will_do(tmp_path, server):
    port, _ = server
    hashed = paramiko.HostKeys.hash_host(f"[127.0.0.1]:{port}")
    know(tmp_path, ("@cert-authority *.example.com", SECOND_KEY), (hashed, SECOND_KEY))
    assert rows(read(None, f"sftp://me:{SECRET}@127.0.0.1:{port}/p.csv")) == ROWS


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ([], "is not in ~/.ssh/known_hosts"),
        ([("127.0.0.1", KEY)], "is not in ~/.ssh/known_hosts"),  # that is port 22
        ([("[127.0.0.1]:{}", KEY), ("@revoked *", KEY)], "is not in ~/.ssh/known_hosts"),
        ([("[127.0.0.1]:{}", OTHER_KEY)], "another key than known_hosts"),
    ],
)
def test_no_password_goes_to_an_unknown_key(tmp_path, server, entries, words):
    port, logins = server
    know(tmp_path, *((names.format(port), key) for names, key in entries))
    with zipfile.ZipFile(tmp_path / "p.zip", "w") as archive:
        archive.writestr("p.csv", CLEAN)
    root = f"://me:{SECRET}@127.0.0.1:{port}"
    for action in (
        lambda: read(None, f"sftp{root}/p.csv"),
        lambda: read(None, f"ssh{root}/p.csv"),
        lambda: read(None, f"zip://p.csv::sftp{root}/p.zip"),
        lambda: read(None, f"simplecache::sftp{root}/p.csv"),
        lambda: open_folder(f"sftp{root}/runs").entries(),
    ):
        with pytest.raises(RunError, match=words) as raised:
            action()
        assert KEY.fingerprint in str(raised.value) and f"ssh-keyscan -p {port} 127.0.0.1" in str(raised.value)
    assert not logins
