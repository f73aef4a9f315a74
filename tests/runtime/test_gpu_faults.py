"""What can go wrong on a GPU, shown without one."""

import gc
import weakref
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
import torch

from capcli.errors import UnavailableError
from capcli.pipeline.loading import captioner, plan_model, plan_rating
from capcli.runtime import gpu
from capcli.runtime.options import Device, Precision, RunOptions, Runtime
from tests.helpers import run_cli
from tests.runtime.helpers import generate, load, varied_requests

pytest.importorskip("triton")
from capcli.runtime.cuda import batch, patchify, replay, trial
from capcli.runtime.cuda.tensorrt import STEP, TensorRtBackend

pytestmark = pytest.mark.skipif(gpu.has_nvidia_gpu(), reason="Triton is interpreted only where there is no GPU")


@pytest.fixture
def card(monkeypatch):
    """A GPU that torch takes, whose trial runs on the CPU."""
    real, capability = trial.gives_the_cpus_results, [8, 9]
    for module in (gpu, captioner):
        monkeypatch.setattr(module, "has_nvidia_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(trial, "gives_the_cpus_results", lambda _: real(torch.device("cpu")))
    gpu.trial_problem.cache_clear()
    yield capability
    gpu.trial_problem.cache_clear()


@pytest.fixture
def on_device(tiny_model, monkeypatch):
    monkeypatch.setattr(patchify, "BLOCK", 2**16)
    return replace(load(tiny_model, Runtime.TORCH), batch_type=batch.DeviceBatch)


@pytest.mark.parametrize(
    ("patched", "cause"),
    [
        (MagicMock(side_effect=RuntimeError("Failed to find C compiler.")), "Failed to find C compiler"),
        (lambda packed: [torch.zeros(4, 192)], "did not give the CPU's results"),
    ],
)
def test_a_gpu_that_fails_its_trial_gives_way_to_the_cpu(card, tiny_model, monkeypatch, patched, cause):
    monkeypatch.setattr(trial, "patchify", patched)
    assert plan_model(str(tiny_model), RunOptions()).device is Device.CPU
    with pytest.raises(UnavailableError, match=cause):
        plan_model(str(tiny_model), RunOptions(device=Device.CUDA))
    found = {each["part"]: each for each in run_cli("doctor", "--format", "json").records}["GPU for torch"]
    assert not found["usable"] and cause in found["details"]


@pytest.mark.parametrize(
    ("capability", "asked", "precision"), [([8, 9], "auto", "bf16"), ([7, 5], "auto", "fp16"), ([8, 9], "fp16", "fp16")]
)
def test_both_models_get_a_precision_that_the_card_has(card, tiny_model, tiny_evaluator, capability, asked, precision):
    card[:] = capability
    plan = plan_model(str(tiny_model), RunOptions(precision=Precision(asked)))
    rater = plan_rating(str(tiny_evaluator), plan).model
    assert (plan.device, plan.precision, rater.device, rater.precision) == ("cuda", precision) * 2


def test_a_finished_batch_is_freed_without_a_collection(on_device):
    gc.disable()
    try:
        engine = on_device.new_engine(256)
        engine.generate(varied_requests(on_device.layout, 1, longest=2))
        cache = weakref.ref(engine.batch)
        del engine
        assert cache() is None
    finally:
        gc.enable()


def test_the_batch_is_as_large_as_the_free_memory_allows(on_device, monkeypatch):
    row = 4 * torch.Size(on_device.layout.shape.cache(1, 256)).numel()
    for free, rows in ((1000 * row, 8), (10 * row, 5), (0, 1)):
        monkeypatch.setattr(batch, "free_bytes", lambda _, free=free: free)
        assert on_device.new_engine(256).batch.size == rows


def test_a_batch_that_runs_out_of_memory_is_halved_and_loses_nothing(on_device, monkeypatch):
    requests, decode = varied_requests(on_device.layout, 4, sizes=((56, 28),), longest=3), on_device.backend.decode
    wanted, most = generate(on_device, requests, 2), [2]

    def within_memory(embeddings, *rest):
        if len(embeddings) > most[0]:
            raise torch.OutOfMemoryError
        return decode(embeddings, *rest)

    monkeypatch.setattr(on_device.backend, "decode", within_memory)
    assert generate(on_device, requests, 4) == wanted
    most[0] = 0
    with pytest.raises(UnavailableError, match="too little memory"):
        generate(on_device, requests, 2)


@pytest.mark.parametrize("is_capturable", [True, False])
def test_a_step_is_recorded_only_if_it_can_be_and_with_no_collection(monkeypatch, is_capturable):
    for name in ("graph_pool_handle", "CUDAGraph", "current_stream"):
        monkeypatch.setattr(torch.cuda, name, MagicMock())
    context = SimpleNamespace(is_stream_capturable=lambda _: is_capturable)
    backend = SimpleNamespace(_library=SimpleNamespace(name="tensorrt-rtx"), _contexts={STEP: context})
    collecting = []
    step = replay.Replayed(lambda _: collecting.append(gc.isenabled()), lambda: TensorRtBackend.may_record(backend))
    for _ in range(4):
        step(128)
    assert collecting == ([True, True, False] if is_capturable else [True] * 4) and gc.isenabled()
