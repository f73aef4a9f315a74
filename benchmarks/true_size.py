"""Write a checkpoint of a published model's size with random weights, for machines that cannot download it.

python -m benchmarks.true_size NAME FOLDER
"""

import json
from enum import StrEnum
from pathlib import Path

import torch
import transformers
import typer
from safetensors.torch import save_file

from capcli.models.capnet.config import CapNetConfig, DecoderConfig, LayerConfig, VitConfig
from capcli.models.capnet.network import CapNet
from capcli.models.card import Card
from tests.tiny_models import QWEN_TOKENS, save_tokenizer

SHARD_WEIGHTS = 10**9
DEVIATION = 0.02


class Name(StrEnum):
    QWEN_3B = "qwen-3b"
    QWEN_7B = "qwen-7b"
    VIT_GPT2 = "vit-gpt2"


# Width, inner size, layers, heads, KV heads and vocabulary.
QWEN_SIZES = {Name.QWEN_3B: (2048, 11008, 36, 16, 2, 151936), Name.QWEN_7B: (3584, 18944, 28, 28, 4, 152064)}


def qwen(name: Name, folder: Path) -> torch.nn.Module:
    tokenizer = save_tokenizer(folder, QWEN_TOKENS)
    keys = "hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads vocab_size"
    text = dict(zip(keys.split(), QWEN_SIZES[name], strict=True))
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [16, 24, 24]}
    config = transformers.Qwen2_5_VLConfig(
        vision_config={"hidden_size": 1280, "intermediate_size": 3420, "out_hidden_size": text["hidden_size"]},
        text_config=text | {"rope_parameters": rope},
        image_token_id=tokenizer.token_to_id("<|image_pad|>"),
        vision_start_token_id=tokenizer.token_to_id("<|vision_start|>"),
        vision_end_token_id=tokenizer.token_to_id("<|vision_end|>"),
        tie_word_embeddings=name is Name.QWEN_3B,
    )
    config.save_pretrained(folder)
    return transformers.Qwen2_5_VLForConditionalGeneration(config)


def vit_gpt2(folder: Path) -> torch.nn.Module:
    end = save_tokenizer(folder, ["<|endoftext|>"]).token_to_id("<|endoftext|>")
    layer = LayerConfig(width=768, inner_size=3072, heads=12, activation="gelu", norm_first=True, epsilon=1e-5)
    sizes = {"layers": 12, "vocabulary": 50257, "embedding_size": 768, "positions": 1024}
    config = CapNetConfig(
        encoder=VitConfig(image_size=224, patch_size=16, layers=12, layer=layer),
        decoder=DecoderConfig(style="gpt2", layer=layer, start_token=end, end_token=end, **sizes),
    )
    config.write(folder)
    Card(inputs="F", profiles=0).write(folder)
    return CapNet(config)


def main(name: Name, folder: Path) -> None:
    with torch.device("meta"):
        model = vit_gpt2(folder) if name is Name.VIT_GPT2 else qwen(name, folder)
    torch.manual_seed(0)
    dtype, files, shard, total = torch.float32 if name is Name.VIT_GPT2 else torch.bfloat16, {}, {}, 0
    weights = dict(model.named_parameters())
    for place, (key, weight) in enumerate(weights.items(), 1):
        is_scale = weight.ndim == 1 and key.endswith("weight")
        shard[key] = torch.empty(weight.shape).normal_(float(is_scale), DEVIATION).to(dtype)
        total += weight.numel()
        if place == len(weights) or sum(each.numel() for each in shard.values()) > SHARD_WEIGHTS:
            save_file(shard, folder / f"model-{place}.safetensors")
            files, shard = files | dict.fromkeys(shard, f"model-{place}.safetensors"), {}
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}))
    print(f"{total / 1e9:.2f} billion weights in {folder}")


if __name__ == "__main__":
    typer.run(main)
