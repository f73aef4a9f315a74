"""The device, the processes and the threads of a run."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
from accelerate import PartialState
from accelerate.state import AcceleratorState
from transformers.utils import logging as transformers_logging

from capcli.errors import UnavailableError, UsageError
from capcli.runtime.cores import available_cores
from capcli.runtime.gpu import gpu_problem, has_nvidia_gpu
from capcli.runtime.options import Device, Runtime
from capcli_training.trainer.options import TrainOptions

# Processes wait for the slowest to encode its images, and for the first to write the checkpoint.
WAIT = timedelta(days=1)

logger = logging.getLogger("capcli")


@contextmanager
def open_machine(options: TrainOptions) -> Iterator[PartialState]:
    """Joins the other processes of `accelerate launch`, if there are any. Only the first of them speaks."""
    for sharding in ("FSDP", "DEEPSPEED"):
        if os.environ.get(f"ACCELERATE_USE_{sharding}", "").lower() == "true":
            raise UsageError(f"capcli keeps a whole model on each device: launch it without {sharding}")
    problem = gpu_problem(Runtime.TORCH) if options.device is not Device.CPU else None
    if problem and options.device is Device.CUDA:
        raise UnavailableError(f"--device cuda cannot be used: {problem}")
    if problem and has_nvidia_gpu():
        logger.warning("Training on the CPU: %s.", problem)
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    machine = PartialState(cpu=bool(problem) or options.device is Device.CPU, timeout=WAIT)
    if not machine.is_main_process:
        logger.setLevel(logging.ERROR)
    if machine.device.type == "cuda" and machine.num_processes == 1 and torch.cuda.device_count() > 1:
        logger.info("Training on one GPU. To use them all: accelerate launch --multi_gpu -m capcli train ...")
    neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    torch.set_num_threads(options.threads or max(available_cores() // neighbours, 1))
    try:
        yield machine
    finally:
        # accelerate keeps its state for the whole process, where the next run would find it.
        AcceleratorState._reset_state(reset_partial_state=True)


def uses_bf16(precision: str, device: torch.device) -> bool:
    """On a CPU, only when asked: without the instructions for it, bf16 is many times slower than fp32."""
    if device.type != "cuda":
        return precision == "bf16"
    is_supported = torch.cuda.is_bf16_supported(including_emulation=False)
    if precision == "bf16" and not is_supported:
        raise UnavailableError("this GPU has no bf16: --set precision=fp32")
    return precision != "fp32" and is_supported
