import json

import pytest

from capcli.models.families import load_layout
from capcli.runtime.options import Device
from capcli.timing.reference import load_reference
from tests.helpers import run_cli
from tests.runtime.helpers import varied_requests


@pytest.mark.slow
def test_bench_times_every_system_on_the_same_figures(tiny_model, example_pdf):
    result = run_cli("bench", example_pdf, "--model", tiny_model, "--max-tokens", 4, "--format", "json")
    report = json.loads(result.out)
    timings = report["timings"]
    assert {name: each["figures"] for name, each in timings.items()} == dict.fromkeys(
        ("capcli", "one_at_a_time", "batched", "process"), 3
    )
    assert report["ratios"]["capcli/batched"] == pytest.approx(
        timings["batched"]["seconds"] / timings["capcli"]["seconds"]
    )
    assert {"transformers, float32, batch 1", "transformers, bfloat16, batch 1"} < set(report["probes"])
    for system in ("capcli", "one_at_a_time"):
        assert set(timings[system]["stage_seconds"]) == {"vision", "prefill", "decode"}


@pytest.mark.parametrize("family", ["tiny_model", "tiny_qwen", "tiny_capnet"])
def test_the_baseline_writes_as_many_tokens_as_it_is_told(family, request):
    folder = request.getfixturevalue(family)
    requests = varied_requests(load_layout(folder), 4)
    written = load_reference(folder, "float32", Device.CPU, 1).generate(requests, exactly=True)
    assert list(map(len, written)) == [max(each.max_new_tokens for each in requests)] * 4
