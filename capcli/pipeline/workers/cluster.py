"""The steps on a Ray cluster: reading as tasks, the model as a pool of actors. The driver stores the results."""

import logging
import math
import pickle
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

from capcli.errors import CapcliError, UnavailableError
from capcli.pipeline.checking import check
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper, Reading, WorkerLimits
from capcli.pipeline.loading import ModelPlan
from capcli.pipeline.models import Models
from capcli.pipeline.settings import Settings
from capcli.pipeline.tally import Tally
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.pipeline.workers.ray_connection import connect
from capcli.pipeline.writing import write
from capcli.records import Figure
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


def fit_to_cluster(address: str, options: RunOptions) -> RunOptions:
    """The options with the device and the threads that suit the cluster's nodes, not this machine."""
    nodes, device = _nodes(address), options.device
    if device is Device.CUDA and not _gpus(nodes):
        raise UnavailableError("--device cuda cannot be used: the Ray cluster has no GPU")
    if device is Device.AUTO:
        device = Device.CUDA if _gpus(nodes) and not options.precision.is_quantized else Device.CPU
    cores = [max(1, int(node["CPU"])) for node in nodes]
    threads = min(options.threads, max(cores)) if options.threads else min(MAX_ACTOR_THREADS, *cores)
    return replace(options, device=device, threads=threads)


def run_on_cluster(
    address: str, sources: Sequence[Source], settings: Settings, style: Sequence[Figure]
) -> Generator[Paper]:
    """Each source's paper, read, written and checked. Every node must see the files at the same paths."""
    nodes = _nodes(address)
    import ray.data
    from ray.exceptions import RayError

    logging.getLogger("ray.data").setLevel(logging.ERROR)
    for start in range(0, len(sources), FILES_PER_DATASET):
        rows = [{"pickle": pickle.dumps(source)} for source in sources[start : start + FILES_PER_DATASET]]
        cores = math.ceil(sum(node["CPU"] for node in nodes))
        blocks = min(len(rows), max(math.ceil(len(rows) / FILES_PER_TASK), cores))
        papers = ray.data.from_items(rows, override_num_blocks=blocks).map(
            partial(_read, reading=settings.reading, limits=settings.limits),
            num_cpus=READERS_SHARE if settings.shares_cores else 1,
            compute=ray.data.TaskPoolStrategy(size=settings.limits.workers),
        )
        if isinstance(settings.captioner, ModelPlan):
            threads = settings.captioner.thread_count()
            room = _gpus(nodes) if settings.on_gpu else sum(int(node["CPU"] // threads) for node in nodes)
            actors = max(1, min(room, len(rows)))
            papers = papers.map_batches(
                _Captioner,
                fn_constructor_args=(settings, style),
                batch_size=max(1, min(PAPERS_PER_CALL, len(rows) // (2 * actors))),
                # The run goes on with fewer actors when a node is lost.
                compute=ray.data.ActorPoolStrategy(min_size=1, initial_size=actors, max_size=actors),
                num_gpus=int(settings.on_gpu),
                num_cpus=0 if settings.on_gpu else (1 - READERS_SHARE) * threads,
            )
        try:
            for batch in papers.iter_batches(batch_size=None, prefetch_batches=0):
                yield from _unpack(batch["pickle"])
        except RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise UnavailableError(f"the Ray cluster failed: {cause}. Finished work is kept with --out") from error


def _nodes(address: str) -> list[Mapping[str, float]]:
    connect(address)
    import ray

    if nodes := [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]:
        return nodes
    raise UnavailableError(f"the Ray cluster at {address} has no node with CPUs")


def _gpus(nodes: Iterable[Mapping[str, float]]) -> int:
    return sum(int(node.get("GPU", 0)) for node in nodes)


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
    def __init__(self, settings: Settings, style: Sequence[Figure]) -> None:
        self._settings, self._style, self._models = settings, style, Models()

    def __call__(self, batch: Mapping[str, Iterable[bytes]]) -> dict[str, list[bytes]]:
        unseen = Tally()
        try:
            written = write(_unpack(batch["pickle"]), self._settings, self._style, self._models, unseen)
            return {"pickle": [pickle.dumps(check(paper, self._settings, self._models, unseen)) for paper in written]}
        except CapcliError as error:
            return {"pickle": [pickle.dumps(error)]}
