"""A run's folder: what it holds, and that stopping loses nothing."""

import itertools
import json
import signal
import socket
import subprocess
import sys
from unittest.mock import patch

import pytest
import torch
from filelock import FileLock
from PIL import Image
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from capcli_training.learners.learner import Learner
from tests.datasets import write_dataset
from tests.helpers import CAPCLI
from tests.training.parts import squares, train, train_arguments

# Three steps to an epoch, with dropout, accumulation and a changing learning rate.
SHORT = {"max_steps": 10, "batch_size": 2, "accumulation": 2, "eval_steps": 0, "schedule": "linear", "save_steps": 1}


def weights(folder):
    (file,) = folder.glob("*model.safetensors")
    return load_file(file)


def assert_same_weights(first, second, tolerance=0):
    torch.testing.assert_close(weights(first), weights(second), atol=tolerance, rtol=0)


def logged(folder, tag):
    events = EventAccumulator(str(folder / "logs"))
    return {event.step: event.value for event in events.Reload().Scalars(tag)}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def interrupt_at(batch):
    forward, count = Learner.forward, itertools.count(1)

    def interrupted(self, **inputs):
        if self.training and next(count) == batch:
            raise KeyboardInterrupt
        return forward(self, **inputs)

    return patch.object(Learner, "forward", interrupted)


@pytest.fixture
def short(tiny):
    return tiny["vit-gpt2"] | SHORT


@pytest.mark.parametrize(
    ("recipe", "keys"),
    [
        ("vit-gpt2", {}),
        ("capnet-baseline", {"group_by_length": True}),
        pytest.param("personalized", {}, marks=pytest.mark.slow),
        pytest.param("personalized", {"method": "qlora"}, marks=pytest.mark.slow),
    ],
)
def test_an_interrupted_run_ends_at_the_same_weights(recipe, keys, tiny, data, tmp_path):
    keys = tiny[recipe] | SHORT | keys
    assert train(recipe, data, tmp_path / "whole", **keys).code == 0
    # At the end of an epoch, and then within one.
    for batch in (7, 4):
        with interrupt_at(batch):
            stopped = train(recipe, data, tmp_path / "parts", **keys)
        assert stopped.code == 130 and "resume" in stopped.err
    # As a kill in the middle of saving leaves it.
    (tmp_path / "parts/state/checkpoint-5").mkdir()
    (tmp_path / "parts/state/checkpoint-5/trainer_state.json").write_text('{"best_global')
    assert "Resuming after step 4" in train(recipe, data, tmp_path / "parts", **keys).err
    assert_same_weights(tmp_path / "whole", tmp_path / "parts")
    assert logged(tmp_path / "whole", "train/loss") == logged(tmp_path / "parts", "train/loss")


@pytest.mark.slow
def test_a_killed_run_ends_at_the_same_weights(short, data, tmp_path):
    keys = short | {"max_steps": 45}
    assert train("vit-gpt2", data, tmp_path / "whole", **keys).code == 0
    command = [*CAPCLI, *map(str, train_arguments("vit-gpt2", data, tmp_path / "parts", **keys))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("step 9/45") and "validation" in line)
        process.kill()
    assert process.returncode == -signal.SIGKILL and not (tmp_path / "parts/config.json").exists()
    assert "Resuming after step" in train("vit-gpt2", data, tmp_path / "parts", **keys).err
    assert_same_weights(tmp_path / "whole", tmp_path / "parts")


@pytest.mark.slow
def test_two_processes_train_as_one_does_with_twice_the_batch(tiny, data, tmp_path, monkeypatch):
    keys = tiny["capnet-baseline"] | {"max_steps": 6, "eval_steps": 3, "dropout": 0}
    assert train("capnet-baseline", data, tmp_path / "one", **keys | {"batch_size": 6}).code == 0
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    launch = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port} -m capcli".split()
    command = [*launch, *train_arguments("capnet-baseline", data, tmp_path / "two", **keys | {"batch_size": 3})]
    done = subprocess.run(
        [sys.executable, "-m", "accelerate.commands.launch", *map(str, command)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "in 2 processes" in done.stderr and done.stdout.count("has the weights") == 1
    assert logged(tmp_path / "two", "train/loss") == pytest.approx(logged(tmp_path / "one", "train/loss"), abs=1e-4)
    head = [weights(tmp_path / name)["decoder.head.weight"] for name in ("one", "two")]
    torch.testing.assert_close(*head, atol=1e-4, rtol=0)


def test_the_step_with_the_lowest_validation_loss_is_kept_and_reported(short, tmp_path):
    splits = {"train": squares([0, 2]), "val": squares([1], original_caption="A red Figure shows")}
    data, out = write_dataset(tmp_path / "data", splits).folder, tmp_path / "out"
    keys = short | {"schedule": "constant", "learning_rate": 0.02, "accumulation": 1, "max_steps": 15, "save_steps": 0}
    done = train("vit-gpt2", data, out, **keys)
    losses = logged(out, "eval/loss")
    best = min(losses, key=losses.get)
    assert list(losses) == [3, 6, 9, 12, 15] and best < 15
    assert f"step {best} of 15" in done.out and f"step {best} of 15" in (out / "README.md").read_text()
    assert Image.open(out / "loss.png").width > 500
    # The recipe that the run left trains it again.
    assert train(out / "recipe.toml", data, tmp_path / "again", max_steps=best, keep="last").code == 0
    assert_same_weights(out, tmp_path / "again")


def test_a_run_stops_on_time_with_a_model_and_can_be_made_longer(short, data, tmp_path):
    stopped = train("vit-gpt2", data, tmp_path, "--minutes", 1e-9, **short | {"max_steps": 2})
    assert stopped.code == 0 and "step 1 of 1" in stopped.out and "goes on to step 2" in stopped.out
    first = weights(tmp_path)
    longer = train("vit-gpt2", data, tmp_path, **short | {"max_steps": 3})
    assert "Resuming after step 1" in longer.err and "step 3 of 3" in longer.out
    assert not torch.equal(first["decoder.tokens.weight"], weights(tmp_path)["decoder.tokens.weight"])


def test_a_finished_run_is_only_replaced_when_that_is_asked_for(short, data, tmp_path):
    keys, out = short | {"max_steps": 1}, tmp_path / "out"
    assert train("vit-gpt2", data, out, **keys).code == 0
    (out / "notes.txt").write_text("mine")
    before = contents(out)
    assert "already trained" in train("vit-gpt2", data, out, **keys).out
    other_seed = train("vit-gpt2", data, out, **keys, seed=1)
    assert other_seed.code == 2 and "seed was 0, and is now 1" in other_seed.err
    other_data = write_dataset(tmp_path / "data", {"train": squares([9])}).folder
    assert "data fingerprint" in train("vit-gpt2", other_data, out, **keys).err
    assert train("vit-gpt2", data, out, "--overwrite", **keys | {"image_size": 33}).code == 2
    with FileLock(out / ".lock"):
        assert "another capcli" in train("vit-gpt2", data, out, "--overwrite", **keys).err
    assert contents(out) == before
    assert train("vit-gpt2", data, out, "--overwrite", **keys, seed=1).code == 0
    assert (out / "model.safetensors").read_bytes() != before[out / "model.safetensors"]
    assert (out / "notes.txt").read_text() == "mine"


def test_a_folder_with_other_files_is_left_alone(short, data, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    (tmp_path / "run.json").write_text(json.dumps({"version": 1}))
    before = contents(tmp_path)
    done = train("vit-gpt2", data, tmp_path, "--overwrite", **short)
    assert done.code == 2 and "holds no training run" in done.err
    assert contents(tmp_path) == before


def test_a_frozen_encoder_sees_each_image_once(short, data, tmp_path):
    from capcli_training.learners.capnet import CapNetLearner

    keys, cache = short | {"freeze_encoder": True, "max_steps": 4}, ("--features", tmp_path / "features")
    with patch.object(CapNetLearner, "encode", autospec=True, side_effect=CapNetLearner.encode) as encode:
        assert train("vit-gpt2", data, tmp_path / "first", *cache, **keys).code == 0
        assert encode.call_count == 15
        assert train("vit-gpt2", data, tmp_path / "second", *cache, **keys).code == 0
        assert encode.call_count == 15
        assert train("vit-gpt2", data, tmp_path / "larger", *cache, **keys | {"image_size": 48}).code == 0
        assert encode.call_count == 30
    assert_same_weights(tmp_path / "first", tmp_path / "second")


@pytest.mark.slow
def test_int8_features_are_near_the_exact_ones_and_cached_apart(tiny_model, data, tmp_path):
    cache = ("--features", tmp_path / "features")
    for int8 in (False, True):
        keys = {"base": tiny_model, "max_steps": 2, "min_rating": 0, "int8_features": int8}
        assert "15 images to encode" in train("personalized", data, tmp_path / str(int8), *cache, **keys).err
    exact, rounded = (logged(tmp_path / name, "train/loss") for name in ("False", "True"))
    assert exact != rounded and rounded == pytest.approx(exact, rel=0.02)


def test_a_loss_that_is_no_number_stops_the_run(short, data, tmp_path):
    done = train("vit-gpt2", data, tmp_path, **short | {"learning_rate": 1e30})
    assert done.code == 1 and "lower learning_rate" in done.err
    assert not (tmp_path / "config.json").exists()
