import random
from dataclasses import replace

from capcli.pipeline.loading import plan_model
from capcli.runtime.batch import Request
from capcli.runtime.options import Device, Precision, RunOptions
from tests.helpers import make_png

# Sizes that do not fill Qwen's last window.
MIXED_SIZES = ((300, 130), (90, 260), (60, 60))


def load(model, runtime, precision=Precision.FP32, device=Device.CPU):
    return plan_model(str(model), RunOptions(runtime, device, precision)).load()


def varied_requests(layout, count, sizes=MIXED_SIZES, longest=15):
    chance = random.Random(0)
    requests = []
    for seed in range(count):
        how_many = seed % 3 if layout.follows_instructions else 1
        images = [make_png(*chance.choice(sizes), seed=10 * seed + each) for each in range(how_many)]
        parts = [part for image in images for part in (image, "Then ")]
        tokens = layout.encode_prompt([*parts, "the error of each method " * chance.randrange(1, 9)])
        requests.append(Request(tokens, images, chance.randint(1, longest)))
    return requests


def generate(model, requests, batch_size):
    capacity = max(len(each.tokens) + each.max_new_tokens for each in requests)
    return replace(model, batch_size=batch_size).new_engine(capacity).generate(requests)


def reference_tokens(folder, requests):
    from capcli.timing.reference import load_reference

    reference = load_reference(folder, "float32", Device.CPU, 2)
    return [reference.generate([each])[0] for each in requests]
