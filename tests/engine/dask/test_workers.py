import importlib.metadata
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client, LocalCluster

import evalreport
from evalreport.engine.dask import code, workers
from evalreport.errors import InputError, RunError
from tests.engine.dask.clusters import assert_same, both, save_models, start_cluster
from tests.files.servers import one_time_links
from tests.made_up import binary_frames

pytestmark = pytest.mark.slow


@pytest.fixture
def config(tmp_path, small_partitions):
    models = save_models(binary_frames(3000), tmp_path, shuffled=True, parts=6)
    return {"task": "binary", "models": models, "slices": ["region"], "threshold": {"maximize": "f1"}}


def after(monkeypatch, method, call, mishap):
    """The mishap comes just after that call has handed out its work."""
    original, calls = getattr(workers.Workers, method), []

    def disturbed(*arguments):
        started = original(*arguments)
        calls.append(method)
        if len(calls) == call:
            mishap()
        return started

    monkeypatch.setattr(workers.Workers, method, disturbed)


@pytest.mark.parametrize(("method", "call"), [("keep", 2), ("merged", 6)], ids=["in the shuffle", "among the passes"])
def test_a_killed_worker_changes_no_number(tmp_path, monkeypatch, config, method, call):
    with start_cluster(tmp_path) as cluster:
        alone, undisturbed = both(cluster.address, **config)
        after(monkeypatch, method, call, cluster.workers[0].kill)
        disturbed = evalreport.evaluate(config | {"cluster": cluster.address})
        assert cluster.workers[0].poll() is not None
    assert disturbed.estimate_rows == undisturbed.estimate_rows
    assert disturbed.comparison_rows == undisturbed.comparison_rows
    assert_same(alone, disturbed)


@pytest.mark.parametrize(
    ("lost", "words"), [("workers", "has had no workers"), ("scheduler", "connection .* was lost")]
)
def test_losing_the_cluster_ends_the_run(tmp_path, monkeypatch, config, lost, words):
    monkeypatch.setattr(workers, "WORKERLESS_SECONDS", 1)
    with start_cluster(tmp_path, workers=1) as cluster:
        after(monkeypatch, "keep", 1, (cluster.workers[0] if lost == "workers" else cluster.scheduler).kill)
        with pytest.raises(RunError, match=words):
            evalreport.evaluate(config | {"cluster": cluster.address})


def test_a_worker_that_pauses_for_good_ends_the_run(tmp_path, monkeypatch, config):
    def starve(dask_worker):
        dask_worker.memory_manager.memory_limit = 1_000_000

    monkeypatch.setattr(workers, "WORKERLESS_SECONDS", 1)
    with start_cluster(tmp_path, workers=1) as cluster, Client(cluster.address, set_as_default=False) as client:
        after(monkeypatch, "keep", 1, lambda: client.run(starve))
        with pytest.raises(RunError, match="stood still, most likely for want of memory"):
            evalreport.evaluate(config | {"cluster": cluster.address})


def test_a_run_leaves_nothing_on_the_cluster(address, config):
    def left(dask_worker):
        return [*dask_worker.data, *(name for name in dask_worker.plugins if "evalreport" in name)]

    evalreport.evaluate(config | {"cluster": address})
    with Client(address, set_as_default=False) as client:
        deadline = time.monotonic() + 30
        while any(client.run(left).values()):
            assert time.monotonic() < deadline
            time.sleep(0.1)


def test_a_worker_with_another_version(address, monkeypatch, config):
    real, newer = importlib.metadata.distributions, [SimpleNamespace(version="9.9")]
    monkeypatch.setattr(importlib.metadata, "distributions", lambda **which: newer if which else real())
    with pytest.raises(RunError, match=r"Install evalreport\[dask\]==9.9 on every worker"):
        evalreport.evaluate(config | {"cluster": address})


def test_a_worker_with_other_code_under_the_same_version(address, monkeypatch, config):
    monkeypatch.setattr(code, "CODE", "as after an edit")
    monkeypatch.setattr(code, "_digest", lambda: code.CODE)
    with pytest.raises(InputError, match=r"The worker .* runs other code"):
        evalreport.evaluate(config | {"cluster": address})
    monkeypatch.setattr(code, "check_code", lambda client: None)  # as if it had joined later
    with pytest.raises(InputError, match="A worker runs other code"):
        evalreport.evaluate(config | {"cluster": address})


def test_a_process_that_outlived_an_upgrade_is_told_to_restart(address, monkeypatch, config):
    monkeypatch.setattr(code, "CODE", "as before the upgrade")
    with pytest.raises(InputError, match="Restart this process"):
        evalreport.evaluate(config | {"cluster": address})


def test_only_modules_count_as_code(tmp_path):
    (tmp_path / "module.py").write_text("x = 1")
    before = code._digest(tmp_path)
    (tmp_path / ".#module.py").symlink_to("nowhere")
    (tmp_path / ".ipynb_checkpoints").mkdir()
    (tmp_path / ".ipynb_checkpoints/module-checkpoint.py").write_text("x = 1")
    assert code._digest(tmp_path) == before
    (tmp_path / "module.py").write_text("x = 2")
    assert code._digest(tmp_path) != before


def test_an_adaptive_cluster_starts_a_worker(config):
    on_loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=0, threads_per_worker=1, **on_loopback) as cluster:
        cluster.adapt(minimum=0, maximum=1, interval="100ms")
        assert evalreport.evaluate(config | {"cluster": cluster.scheduler_address}).rows == 3000


def test_the_worker_that_opened_a_link_finds_the_line(tmp_path, monkeypatch, address):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # the driver's disk is not the workers'
    with one_time_links({"a.csv": b"id,label,score\n1,0,0.5\n\n2,1,7\n"}) as (web, requests):
        with pytest.raises(InputError, match=r"a\.csv, line 4.*7 is not a probability"):
            evalreport.evaluate({"task": "binary", "models": {"m": f"{web}/a.csv"}, "cluster": address})
        assert requests == ["GET /a.csv"]


def test_without_dask_the_extra_is_named(monkeypatch, config):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(RunError, match=r"evalreport\[dask\]"):
        evalreport.evaluate(config | {"cluster": "local"})


def test_an_unreachable_scheduler(monkeypatch, config):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # held, so that nothing else listens there
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(RunError, match=f"Cannot reach the Dask scheduler at {address}"):
            evalreport.evaluate(config | {"cluster": address})


def listening():
    here = psutil.Process()
    connections = (one for process in [here, *here.children(recursive=True)] for one in process.net_connections())
    return {one.laddr for one in connections if one.status == psutil.CONN_LISTEN}


def test_a_local_cluster_listens_on_loopback_only_and_has_no_dashboard():
    before = listening()
    with workers.connect("local") as local:
        opened = listening() - before
        assert opened and {address.ip for address in opened} == {"127.0.0.1"}
        port = local.client.cluster.scheduler.http_server.port
        for page in ("status", "info/main/workers.html"):
            with pytest.raises(urllib.error.HTTPError, match="404"):
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/{page}")
    assert not listening() - before


def run(tmp_path, extra):
    """The command line, with every import listed."""
    save_models(binary_frames(), tmp_path)
    (tmp_path / "a.yaml").write_text(f"task: binary\nmodels: {{old: old, new: new}}\n{extra}")
    command = [sys.executable, "-X", "importtime", "-m", "evalreport", "run", "a.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    imports = {line.split("|")[-1].strip() for line in done.stderr.splitlines() if line.startswith("import time:")}
    assert [line for line in done.stderr.splitlines() if not line.startswith("import time:")] == []
    assert done.returncode == 0 and (tmp_path / "reports/a/report.html").exists()
    return imports


def test_cluster_local_writes_the_report_and_logs_nothing(tmp_path):
    assert "distributed" in run(tmp_path, "cluster: local")


def test_without_the_key_dask_is_never_imported(tmp_path):
    assert not {"dask", "distributed"} & run(tmp_path, "")
