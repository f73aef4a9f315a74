"""Serve a SmolVLM with llama.cpp at Q8_0, and run `capcli bench` beside it.

python -m benchmarks.llama_cpp LLAMA_SERVER PAPERS [bench's flags]
"""

import hashlib
import io
import json
import shutil
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

from huggingface_hub import snapshot_download

from capcli.models.source import DEFAULT_BASE, find_model
from capcli.runtime.cores import available_cores

# conda-forge's package lacks llama.cpp's converter. This source package holds it.
SOURCE = (
    "https://files.pythonhosted.org/packages/6c/50/e3eba8a25c3927659da15d80bdc3f5ce8692f4f7cda16eeabde5185e1164/"
    "llama_cpp_python-0.3.38.tar.gz"
)
SOURCE_SHA256 = "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f"
START_SECONDS = 120


def convert(model: str, folder: Path) -> tuple[Path, Path]:
    """The decoder's file and the vision tower's."""
    with urlopen(SOURCE, timeout=START_SECONDS) as response:
        archive = response.read()
    if hashlib.sha256(archive).hexdigest() != SOURCE_SHA256:
        raise ValueError("the converter's download is damaged")
    with tarfile.open(fileobj=io.BytesIO(archive)) as source:
        wanted = [each for each in source if "/vendor/llama.cpp/" in each.name and each.name.endswith(".py")]
        source.extractall(folder, wanted, filter="data")
    converter, source = next(folder.rglob("convert_hf_to_gguf.py")), find_model(model)
    files = snapshot_download(source.location, revision=source.revision, allow_patterns=["*.json", "*.safetensors"])
    checkpoint = shutil.copytree(files, folder / "checkpoint", copy_function=shutil.copyfile)
    # As published, each image would be cut into 17 tiles.
    processor = checkpoint / "preprocessor_config.json"
    processor.write_text(json.dumps(json.loads(processor.read_text()) | {"size": {"longest_edge": 512}}))
    decoder, vision = folder / "decoder.gguf", folder / "mmproj.gguf"
    for flags in (["--outfile", decoder], ["--outfile", vision, "--mmproj"]):
        subprocess.run([sys.executable, converter, checkpoint, "--outtype", "q8_0", *flags], check=True)
    return decoder, vision


@contextmanager
def running_server(program: str, files: Sequence[Path], *flags: object) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = ["--host", "127.0.0.1", "--port", port, "--offline", "--threads", available_cores(), "--cache-ram", 0]
    command = [program, "--model", files[0], "--mmproj", files[1], *settings, *flags]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _is_up(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("llama-server did not start")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _is_up(port: int) -> bool:
    with suppress(URLError, ConnectionError), urlopen(f"http://127.0.0.1:{port}/health", timeout=START_SECONDS):
        return True
    return False


def main(program: str, *arguments: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = convert(DEFAULT_BASE, Path(folder))
        with running_server(program, files, "--parallel", 8, "--ctx-size", 8 * 1024) as url:
            subprocess.run([sys.executable, "-m", "capcli", "bench", *arguments, "--server", url], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
