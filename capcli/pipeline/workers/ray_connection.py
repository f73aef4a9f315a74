"""Join a Ray cluster, or start one on this machine."""

import logging
import os
import secrets
import site
import socket
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from capcli.errors import UnavailableError, UsageError

AUTO = "auto"
CONNECT_SECONDS = 5
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Under `uv run`, Ray would upload the working folder and build an environment for every worker.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_DATA_DISABLE_PROGRESS_BARS": "1",
}
HOME_VARIABLES = ("HOME", "USERPROFILE")

logger = logging.getLogger("capcli")


def connect(address: str) -> None:
    """`auto` joins the cluster that this machine is part of, and else starts one that ends with the run."""
    head = None if address == AUTO else _parse_address(address)
    if find_spec("ray") is None:
        raise UnavailableError("--ray needs Ray: install capcli[ray], or in a checkout run `uv sync --extra ray`")
    if head:
        # Ray itself would go on trying for many minutes.
        try:
            socket.create_connection(head, CONNECT_SECONDS).close()
        except OSError as error:
            raise UnavailableError(f"no Ray cluster answers at {address} ({error.strerror or error})") from error
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import ray

    if ray.is_initialized():
        return
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError) as error:
        if address != AUTO or os.environ.get("RAY_ADDRESS") or isinstance(error, RuntimeError):
            raise UnavailableError(f"cannot join the Ray cluster at {address}: {error}") from error
        logger.info("No Ray cluster is running here: starting one for this run.")
        _start_local()


def _start_local() -> None:
    import ray

    from capcli.runtime.cores import available_cores

    _share_token()
    homes = {name: os.environ[name] for name in HOME_VARIABLES if name in os.environ}
    # A head node asks cloud metadata services where it runs, unless its home folder has a cluster file that says so.
    home = tempfile.TemporaryDirectory(prefix="capcli-ray-")
    _homes.append(home)
    Path(home.name, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with _environment(dict.fromkeys(HOME_VARIABLES, home.name) | {"PYTHONUSERBASE": site.getuserbase()}):
        ray.init(
            "local",
            num_cpus=available_cores(),
            include_dashboard=False,
            runtime_env={"env_vars": homes},
            logging_level=logging.ERROR,
            log_to_driver=False,
            _node_ip_address="127.0.0.1",
        )


def _share_token() -> None:
    """Ray keeps a cluster's token in the home folder, and here the head and the workers have different ones."""
    if "RAY_AUTH_TOKEN_PATH" not in os.environ:
        saved = Path.home() / ".ray" / "auth_token"
        token = saved.read_text(encoding="utf-8").strip() if saved.is_file() else secrets.token_hex(32)
        os.environ.setdefault("RAY_AUTH_TOKEN", token)


# Removed when the process ends, as the cluster is.
_homes: list[tempfile.TemporaryDirectory[str]] = []


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def _parse_address(address: str) -> tuple[str, int]:
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise UsageError(f"--ray takes auto or the head node's HOST:PORT (Ray Data cannot use ray://), not {address!r}")
    return host, port
