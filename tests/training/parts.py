"""Tiny pretrained parts in their published formats, and a data set whose captions only the images can tell."""

import io

from PIL import Image, ImageDraw
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers

from capcli.records import Figure
from tests.helpers import run_cli
from tests.tiny_models import save_tokenizer

# A caption's rating goes with its colour too.
RATINGS = {"red": 3, "green": 4.5, "blue": 6}
SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def square(colour, variant=0):
    image = Image.new("RGB", (84, 56), "white")
    ImageDraw.Draw(image).rectangle((4 + variant, 3, 72 + variant, 52), colour)
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def squares(variants, **fields):
    """Each figure is a paper of its own, so that no profile gives its caption away."""
    return [
        Figure(
            **{
                "id": f"{colour}-{variant}",
                "document": f"{colour}-{variant}",
                "source": "paper.pdf",
                "original_caption": f"A {colour} square.",
                "original_rating": rating,
                "png": square(colour, variant),
            }
            | fields
        )
        for variant in variants
        for colour, rating in RATINGS.items()
    ]


def train_arguments(recipe, data, out, *options, **keys):
    overrides = [part for key, value in keys.items() for part in ("--set", f"{key}={value}")]
    return ["train", recipe, "--data", data, "--out", out, "--threads", 1, "--device", "cpu", *options, *overrides]


def train(*arguments, **keys):
    return run_cli(*train_arguments(*arguments, **keys))


def save_parts(folder):
    import torch
    import transformers

    gpt2 = save_tokenizer(folder / "gpt2", ["<|endoftext|>"])
    roberta = save_tokenizer(folder / "roberta", ["<s>", "</s>"])
    end = gpt2.token_to_id("<|endoftext|>")
    ends = {"bos_token_id": roberta.token_to_id("<s>"), "eos_token_id": roberta.token_to_id("</s>")}
    bert, sizes = _save_word_pieces(folder / "bert"), SIZES | {"intermediate_size": 64}
    vit = sizes | {"hidden_size": 24}
    architectures = {
        "resnet": ("ResNetForImageClassification", {"embedding_size": 8, "hidden_sizes": [16, 32], "depths": [2, 1]}),
        "vit": ("ViTModel", vit | {"image_size": 32, "patch_size": 16}),
        "vit-384": ("ViTForImageClassification", vit | {"image_size": 384, "patch_size": 128}),
        "gpt2": ("GPT2LMHeadModel", SIZES | {"vocab_size": end + 1, "bos_token_id": end, "eos_token_id": end}),
        "bert": ("BertForMaskedLM", sizes | {"vocab_size": bert.get_vocab_size()}),
        "roberta": ("RobertaForMaskedLM", sizes | ends | {"vocab_size": roberta.get_vocab_size()}),
    }
    torch.manual_seed(0)
    for name, (architecture, settings) in architectures.items():
        model_class = getattr(transformers, architecture)
        model = model_class(model_class.config_class(**settings))
        # Norms and biases start at one and zero, where mixing them up would go unseen.
        for weight in model.state_dict().values():
            if weight.is_floating_point():
                weight += 0.05 * torch.randn_like(weight)
        model.save_pretrained(folder / name)
    return folder


def _save_word_pieces(folder):
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    pieces = [*special, "a", "red", "green", "blue", "squ", "##are", "."]
    tokenizer = Tokenizer(models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(special)
    folder.mkdir()
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer
