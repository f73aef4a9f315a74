"""A real Ray cluster of a head and two working nodes, on loopback."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.helpers import CAPCLI, make_paper, read_jsonl, run_cli, run_process

LOOPBACK = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # A head node would still report that its reports are off.
    "RAY_USAGE_STATS_REPORT_URL": "",
}
CLUSTER = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
node = {"object_store_memory": 200 * 2**20, "node_ip_address": "127.0.0.1"}
# The head does no work: wherever Ray puts the first model, that node can be killed.
cluster.add_node(num_cpus=0, include_dashboard=False, **node)
workers = [cluster.add_node(num_cpus=1, **node) for _ in range(2)]
print(cluster.address, *(worker.all_processes["raylet"][0].process.pid for worker in workers), flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture
def environment():
    pytest.importorskip("ray")
    # pytest's own folders are too long for the path of a socket.
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        yield (
            {name: value for name, value in os.environ.items() if name != "RAY_ADDRESS"}
            | LOOPBACK
            | {"RAY_TMPDIR": folder}
        )


@contextmanager
def two_nodes(environment):
    home = Path(environment["RAY_TMPDIR"])
    # Without this file, the head node would ask cloud metadata services where it runs.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], env=environment | {"HOME": str(home)}, **pipes) as cluster:
        address, *workers = cluster.stdout.readline().split()
        yield address, [psutil.Process(int(worker)) for worker in workers]


def has_a_model(node):
    for process in node.children():
        with suppress(psutil.NoSuchProcess):
            if any("onnxruntime" in mapping.path for mapping in process.memory_maps()):
                return True
    return False


def make_folder(folder, papers):
    for seed in range(papers):
        make_paper(folder / f"{seed:03}.pdf", seed)
    (folder / "empty.pdf").write_bytes(b"")
    return folder


@pytest.mark.slow
def test_a_cluster_that_loses_a_node_gives_the_records_of_a_local_run(tiny_model, tmp_path, environment):
    command = ["caption", make_folder(tmp_path / "in", 120), "--model", tiny_model, "--max-tokens", "24", "--out"]
    local, out = tmp_path / "local", tmp_path / "ray"
    run_cli(*command, local)
    environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
    with two_nodes(environment) as (address, workers):
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*CAPCLI, *command, out, "--ray", address], env=environment, **pipes) as run:
            deadline = time.monotonic() + 300
            while not list(out.glob("figures/*.png")):
                assert run.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            worker = next(filter(has_a_model, workers))
            for victim in (worker, *worker.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    victim.kill()
            crops_at_kill = len(list(out.glob("figures/*.png")))
            try:
                log = run.communicate(timeout=300)[1]
            finally:
                run.kill()
        assert 0 < crops_at_kill < 240
        assert run.returncode == 3, log
        for name in ("results.jsonl", "errors.jsonl"):
            assert read_jsonl(out / name) == read_jsonl(local / name)

        make_paper(tmp_path / "in" / "new.pdf", 999)
        assert "1 done, 120 skipped, 1 failed" in run_process(*command, local, "--ray", address, env=environment).err
    assert "0 done, 121 skipped, 1 failed" in run_cli(*command, local).err


@pytest.mark.slow
def test_auto_starts_a_cluster_when_there_is_none(tmp_path, environment):
    command = ["extract", make_folder(tmp_path, 3), "--format", "jsonl"]
    result = run_process(*command, "--ray", "auto", env=environment)
    assert (result.code, result.records) == (3, run_cli(*command).records)
    assert "starting one for this run" in result.err


def test_an_address_where_no_cluster_answers_is_refused(example_pdf):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = run_cli("extract", example_pdf, "--ray", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert result.code == 4
    assert "Ray" in result.err
