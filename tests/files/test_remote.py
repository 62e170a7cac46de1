import gzip
import io
import socket
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import fsspec
import pandas as pd
import pyarrow.parquet as pq
import pytest

import evalreport
from evalreport.config import load
from evalreport.config.schema import FileKeys
from evalreport.errors import EvalReportError, InputError, RunError
from evalreport.files.formats.parquet import row_groups
from evalreport.files.locations import list_parts
from evalreport.files.remote import shown
from evalreport.files.sources import read_part
from tests.files.reading import CLEAN, KINDS, ROWS, read, refusal, rows
from tests.files.servers import one_time_links
from tests.made_up import read_predictions
from tests.s3 import s3_at

SECRET = "hunter2"
ESCAPED = "/day%3D1/a%27b.csv?who=me%40here&at=12%3A00&sig=a%2Fb%2Bc%3D"


class Handler(BaseHTTPRequestHandler):
    """Like a signed URL, it answers GET only."""

    def do_GET(self):
        if self.path.startswith("/run/params.json"):
            self.send_response(200 if "Authorization" in self.headers or SECRET in self.path else 403)
            self.end_headers()
            self.wfile.write(b'{"rate": 0.10}')
            return
        name = self.path[1:].partition(".")[0]
        signed = SECRET in self.path or self.path == ESCAPED
        self.send_response(int(name) if name.isdigit() else 200 if signed else 403)
        self.send_header("Location", ESCAPED)
        self.send_header("Content-Length", str(len(CLEAN) + 9 * (name == "cut")))
        self.end_headers()
        self.wfile.write(CLEAN.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def web():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    with s3_at(endpoint, tmp_path_factory.mktemp("aws")):
        yield boto3.Session().resource("s3", endpoint_url=endpoint).create_bucket(Bucket="nightly")
    server.stop()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:p@ss/w?rd@host/a.csv?sig=x@y", "https://host/a.csv"),
        ("ftp://me:my 'pass\"@host/my file.csv?sig=a b", "ftp://host/my file.csv"),
        ("https://host:8080/model@2/a.csv", "https://host:8080/model@2/a.csv"),
        ("https://token@host:8/a.csv#key", "https://host:8/a.csv"),
        ("https://host/v@2/a.csv", "https://host/v@2/a.csv"),
        ("s3://bucket/model@2/a.csv", "s3://bucket/model@2/a.csv"),
        ("zip://a.csv::ftp://me:pw@host/a.zip", "zip://a.csv::ftp://host/a.zip"),
    ],
)
def test_a_url_is_shown_without_secrets(url, expected):
    assert shown(url) == expected


def test_any_fsspec_system_takes_patterns(tmp_path):
    fsspec.filesystem("memory").pipe({f"/{tmp_path.name}/{name}/a.csv": CLEAN.encode() for name in ("x", "y")})
    table = read(tmp_path, f"memory://{tmp_path.name}/{{model}}/a.csv", KINDS | {"model": "category"})
    assert table.categories("model").to_pylist() == [*"xxxyyy"]
    assert str(table.where(4)) == f"memory://{tmp_path.name}/y/a.csv, line 3"


@pytest.mark.slow
def test_a_signed_url_is_read_and_its_secrets_are_not_kept(web):
    table = read(None, f"http://me:{SECRET}@{web}/a.csv?sig={SECRET}&x=*")
    assert rows(table) == ROWS
    assert str(table.where(0)) == f"http://{web}/a.csv, line 2"
    assert SECRET not in repr(table)


@pytest.mark.slow
@pytest.mark.parametrize("path", [ESCAPED, "/302.csv", f"/année 1.csv?sig={SECRET}"])
def test_a_url_keeps_the_escapes_that_were_signed(web, path):
    assert rows(read(None, f"http://{web}{path}")) == ROWS


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "kind", "expected"),
    [
        ("404", InputError, "no such file"),
        ("403", InputError, "access was refused"),
        ("500", RunError, "HTTP status 500"),
        ("cut", RunError, "the download failed"),
    ],
)
def test_a_failed_request_says_why_without_secrets(web, name, kind, expected):
    with pytest.raises(kind, match=expected) as raised:
        read(None, f"http://me:{SECRET}@{web}/{name}.csv?sig={SECRET}")
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def facts_of(models):
    config = load(
        {"task": "regression", "columns": {"label": "id", "prediction": "score"}, "missing": "drop", "models": models}
    )
    return [model.about for model in read_predictions(config)[0].models]


@pytest.mark.slow
def test_facts_lie_beside_a_url_or_at_their_own(web):
    beside = {"path": f"http://me:{SECRET}@{web}/run/a.csv?sig={SECRET}", "about": "params.json"}
    own = {"path": f"http://{web}/200.csv", "about": f"http://{web}/run/params.json?sig={SECRET}"}
    assert facts_of({"beside": beside, "own": own}) == [{"rate": "0.10"}] * 2
    message = refusal(lambda: facts_of({"m": own | {"about": f"http://{web}/404.json?sig={SECRET}"}}))
    assert "404.json: no such file" in message
    assert SECRET not in message


@pytest.mark.slow
def test_a_server_that_is_down():
    with socket.socket() as closed, pytest.raises(EvalReportError, match="the download failed"):
        closed.bind(("127.0.0.1", 0))
        read(None, f"http://127.0.0.1:{closed.getsockname()[1]}/a.csv")


def test_an_unknown_scheme():
    assert "not a kind of address" in refusal(lambda: read(None, "nosuch://a/b.csv"))


@pytest.mark.slow
def test_s3_files_patterns_and_folders(bucket):
    bucket.put_object(Key="runs/a/preds.csv", Body=CLEAN)
    bucket.put_object(Key="runs/a/_SUCCESS", Body="")
    assert rows(read(None, "s3://nightly/runs/a/preds.csv")) == ROWS
    assert rows(read(None, "s3://nightly/runs/")) == ROWS
    bucket.put_object(Key="runs/b [2]/preds.csv", Body=CLEAN)
    table = read(None, "s3://nightly/runs/{model}/preds.csv", KINDS | {"model": "category"})
    assert table.categories("model").to_pylist()[::3] == ["a", "b [2]"]
    assert str(table.where(5)) == "s3://nightly/runs/b [2]/preds.csv, line 4"
    assert "no such file" in refusal(lambda: read(None, "s3://nightly/none.csv"))
    assert "no such file" in refusal(lambda: read(None, "s3://no-bucket/none.csv"))
    assert "no file matches" in refusal(lambda: read(None, "s3://nightly/*.parquet"))


@pytest.mark.slow
def test_s3_row_groups(bucket):
    stored = io.BytesIO()
    pd.DataFrame(ROWS, columns=list(KINDS)).to_parquet(stored, row_group_size=2)
    bucket.put_object(Key="groups/a.parquet", Body=stored.getvalue())
    (part,) = list_parts("s3://nightly/groups", None)
    assert part.size == len(stored.getvalue())
    assert rows(read_part(row_groups(part)[1][0], FileKeys(), KINDS.get)) == ROWS[2:]


@pytest.mark.slow
def test_s3_refusing_an_open_file_is_not_called_damage(bucket, monkeypatch):
    bucket.put_object(Key="expiring/a.parquet", Body=pd.DataFrame(ROWS, columns=list(KINDS)).to_parquet())
    (part,) = list_parts("s3://nightly/expiring", None)
    with part.open_seekable() as file:
        monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)
        assert "a.parquet: access was refused" in refusal(lambda: pq.read_metadata(file))


@pytest.mark.slow
def test_s3_facts_lie_above_each_models_predictions(bucket):
    for model in "ab":
        bucket.put_object(Key=f"sweep/{model}/test/preds.csv", Body=CLEAN)
        bucket.put_object(Key=f"sweep/{model}/params.yaml", Body=f"name: {model}")
    found = facts_of({"path": "s3://nightly/sweep/{model}/test/preds.csv", "about": "params.yaml"})
    assert found == [{"name": "a"}, {"name": "b"}]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["locked/a.csv", "locked/*.csv", "locked/"])
def test_s3_refuses_unknown_credentials(bucket, monkeypatch, path):
    bucket.put_object(Key="locked/a.csv", Body=CLEAN)
    monkeypatch.setattr("moto.settings.INITIAL_NO_AUTH_ACTION_COUNT", 0)  # from now on, the server checks keys
    assert f"s3://nightly/{path}: access was refused" in refusal(lambda: read(None, f"s3://nightly/{path}"))


SCORES = "id,label,prediction,p_0,p_1,p_note\n1,0,0,0.8,0.2,x\n2,1,1,0.3,0.7,y\n"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_a_link_is_opened_once_however_often_it_is_needed(tmp_path, monkeypatch, name):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    content = SCORES.encode() if name == "a.csv" else pd.read_csv(io.StringIO(SCORES)).to_parquet()
    with one_time_links({name: content}) as (address, requests):
        url = f"{address}/{name}"
        models = {"old": url, "new": {"path": url, "encoding": "ascii", "columns": {"score": "p_{class}"}}}
        assert evalreport.evaluate({"task": "binary", "models": models}, history=tmp_path).rows == 2
    assert requests == [f"GET /{name}"]
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_an_error_names_its_line_without_opening_the_link_again(tmp_path):
    with one_time_links({"a.csv": b"id,label,score\n1,0,0.5\n\n2,1,7\n"}) as (address, requests):
        message = refusal(lambda: evalreport.evaluate({"task": "binary", "models": {"m": f"{address}/a.csv"}}))
    assert 'a.csv, line 4, column "score": 7 is not a probability' in message
    assert requests == ["GET /a.csv"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "packed"), [("a.csv", 1), ("a.csv.gz", 1), ("a.csv.gz", 2)])
def test_content_encoding(name, packed):
    sent = CLEAN.encode()
    for _ in range(packed):
        sent = gzip.compress(sent)
    with one_time_links({name: sent, f"cut/{name}": sent[:-9]}, encoding="gzip") as (address, _):
        assert rows(read(None, f"{address}/{name}")) == ROWS
        assert "cut off" in refusal(lambda: read(None, f"{address}/cut/{name}"))
