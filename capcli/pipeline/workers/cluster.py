"""The steps on a Ray cluster: reading as tasks, the model as a pool of actors. The driver stores the results."""

import logging
import math
import pickle
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

from capcli.errors import CapcliError, UnavailableError
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading, WorkerLimits
from capcli.pipeline.steps import Captioning, caption_papers
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.pipeline.workers.ray_connection import connect
from capcli.runtime.options import Device, RunOptions

FILES_PER_TASK = 4
# Enough figures to fill the model's batch for most of a call.
PAPERS_PER_CALL = 8
# Ray keeps a record of every block of a data set, so a long list is cut into several.
FILES_PER_DATASET = 50_000
# More threads than this do little for one small model: a large node gets several.
MAX_ACTOR_THREADS = 4
# On CPUs, the actors would otherwise reserve every core and no file would ever be read.
READERS_SHARE = 0.25


class Cluster:
    def __init__(self, address: str) -> None:
        self._address = address
        self._threads = 1

    @cached_property
    def _nodes(self) -> list[Mapping[str, float]]:
        connect(self._address)
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        if not nodes:
            raise UnavailableError(f"the Ray cluster at {self._address} has no node with CPUs")
        return nodes

    @property
    def _gpus(self) -> int:
        return sum(int(node.get("GPU", 0)) for node in self._nodes)

    def fit(self, options: RunOptions) -> RunOptions:
        """The options with the device and the threads that suit the cluster's nodes, not this machine."""
        if options.device is Device.CUDA and not self._gpus:
            raise UnavailableError("--device cuda cannot be used: the Ray cluster has no GPU")
        device = options.device
        if device is Device.AUTO:
            device = Device.CUDA if self._gpus and not options.precision.is_quantized else Device.CPU
        cores = [max(1, int(node["CPU"])) for node in self._nodes]
        self._threads = min(options.threads, max(cores)) if options.threads else min(MAX_ACTOR_THREADS, *cores)
        return replace(options, device=device, threads=self._threads)

    def run_steps(
        self, sources: Sequence[Source], reading: Reading, limits: WorkerLimits, captioning: Captioning | None = None
    ) -> Generator[Paper]:
        """Each source's paper, in the order they are finished. Every node must see the files at the same paths."""
        cores = sum(node["CPU"] for node in self._nodes)
        import ray.data
        from ray.exceptions import RayError

        logging.getLogger("ray.data").setLevel(logging.ERROR)
        shares_cores = captioning is not None and not captioning.on_gpu
        for start in range(0, len(sources), FILES_PER_DATASET):
            rows = [{"pickle": pickle.dumps(source)} for source in sources[start : start + FILES_PER_DATASET]]
            blocks = min(len(rows), max(math.ceil(len(rows) / FILES_PER_TASK), math.ceil(cores)))
            papers = ray.data.from_items(rows, override_num_blocks=blocks).map(
                partial(_read, reading=captioning.prepare(reading) if captioning else reading, limits=limits),
                num_cpus=READERS_SHARE if shares_cores else 1,
                compute=ray.data.TaskPoolStrategy(size=limits.workers),
            )
            if captioning:
                papers = self._with_model(papers, captioning, len(rows))
            try:
                for batch in papers.iter_batches(batch_size=None, prefetch_batches=0):
                    yield from _unpack(batch["pickle"])
            except RayError as error:
                cause = str(error).strip().splitlines()[-1]
                raise UnavailableError(f"the Ray cluster failed: {cause}. Finished work is kept with --out") from error

    def _with_model(self, papers: Any, captioning: Captioning, files: int) -> Any:
        import ray.data

        room = self._gpus if captioning.on_gpu else sum(int(node["CPU"] // self._threads) for node in self._nodes)
        actors = max(1, min(room, files))
        return papers.map_batches(
            _Captioner,
            fn_constructor_args=(captioning,),
            batch_size=max(1, min(PAPERS_PER_CALL, files // (2 * actors))),
            # The run goes on with fewer actors when a node is lost.
            compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=actors, max_size=actors),
            num_gpus=int(captioning.on_gpu),
            num_cpus=0 if captioning.on_gpu else (1 - READERS_SHARE) * self._threads,
        )


def _unpack(payloads: Iterable[bytes]) -> Generator[Paper]:
    """An error that ends the run travels as a row, since Ray would wrap it in a traceback of its own."""
    for reply in map(pickle.loads, payloads):
        if isinstance(reply, CapcliError):
            raise reply
        yield reply


@cache
def _reader(limits: WorkerLimits) -> IsolatedReader:
    """Ray would retry a file that crashes its worker for ever, so files are isolated here as they are locally."""
    return IsolatedReader(limits)


def _read(row: Mapping[str, bytes], reading: Reading, limits: WorkerLimits) -> dict[str, bytes]:
    try:
        return {"pickle": pickle.dumps(_reader(limits).read(pickle.loads(row["pickle"]), reading))}
    except CapcliError as error:
        return {"pickle": pickle.dumps(error)}


class _Captioner:
    def __init__(self, captioning: Captioning) -> None:
        self._captioning = captioning.keeping_models()

    def __call__(self, batch: Mapping[str, Iterable[bytes]]) -> dict[str, list[bytes]]:
        try:
            return {"pickle": list(map(pickle.dumps, caption_papers(_unpack(batch["pickle"]), self._captioning)))}
        except CapcliError as error:
            return {"pickle": [pickle.dumps(error)]}
