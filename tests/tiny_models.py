"""Real architectures at a tiny size, with random weights and a small vocabulary of their own."""

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

# The vocabulary's size decides the random weights, so it must not follow the product's wording.
CORPUS = [
    *("FPMO", "Write the caption of this figure.", "Caption:", "Quality:", "The figure shows"),
    *("In one or two sentences, what does this figure show?", "Another figure by the same authors:"),
    *("Captions of the paper's other figures:", "(Of a figure much like this one) ", "The figure to describe:"),
    "User: Assistant: system user assistant You are a helpful assistant. Mentions: Paragraphs: Text in the figure:",
    "Figure shows the error of each method over time. A red, green or blue square. Levels 1 2 3 4 5 6",
]
SMOLVLM_TOKENS = ["<|im_start|>", "<global-img>", "<fake_token_around_image>", "<image>", "<end_of_utterance>"]
QWEN_TOKENS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|vision_start|>", "<|vision_end|>", "<|image_pad|>"]
# Wide enough that a random model's tokens depend on its input.
SPREAD = 0.2
TEXT_SIZES = {
    "hidden_size": 64,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "initializer_range": SPREAD,
    "bos_token_id": None,
    "pad_token_id": None,
}


def save_tokenizer(folder, special_tokens):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    tokenizer.train_from_iterator(CORPUS, trainers.BpeTrainer(initial_alphabet=alphabet, show_progress=False))
    tokenizer.add_special_tokens(special_tokens)
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer


def save_smolvlm(folder, seed=0):
    import torch
    from transformers import Idefics3Config, Idefics3ForConditionalGeneration

    tokenizer = save_tokenizer(folder, SMOLVLM_TOKENS)
    end = tokenizer.token_to_id("<end_of_utterance>")
    config = Idefics3Config(
        vision_config={
            "hidden_size": 32,
            "intermediate_size": 64,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "image_size": 64,
            "patch_size": 16,
            "initializer_range": SPREAD,
        },
        text_config=TEXT_SIZES | {"model_type": "llama", "vocab_size": tokenizer.get_vocab_size(), "eos_token_id": end},
        image_token_id=tokenizer.token_to_id("<image>"),
        pad_token_id=None,
        scale_factor=2,
    )
    torch.manual_seed(seed)
    Idefics3ForConditionalGeneration(config).save_pretrained(folder)
    return folder


def save_qwen(folder, tied=False):
    import torch
    from transformers import Qwen2_5_VLConfig, Qwen2_5_VLForConditionalGeneration

    tokenizer = save_tokenizer(folder, QWEN_TOKENS)
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": [2, 3, 3]}
    end = tokenizer.token_to_id("<|im_end|>")
    config = Qwen2_5_VLConfig(
        vision_config={
            "hidden_size": 32,
            "intermediate_size": 64,
            "out_hidden_size": 64,
            "depth": 2,
            "num_heads": 2,
            "fullatt_block_indexes": [1],
            "initializer_range": SPREAD,
        },
        text_config=TEXT_SIZES
        | {"vocab_size": tokenizer.get_vocab_size(), "rope_parameters": rope, "eos_token_id": end},
        image_token_id=tokenizer.token_to_id("<|image_pad|>"),
        vision_start_token_id=tokenizer.token_to_id("<|vision_start|>"),
        vision_end_token_id=tokenizer.token_to_id("<|vision_end|>"),
        tie_word_embeddings=tied,
    )
    torch.manual_seed(0)
    model = Qwen2_5_VLForConditionalGeneration(config)
    # Biases start at zero, where leaving one out would go unseen.
    for name, weight in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(weight, std=SPREAD)
    model.save_pretrained(folder)
    return folder


def learner_for(name, **keys):
    import torch

    from capcli_training.learners.building import build_learner, find_sources
    from capcli_training.recipes.reading import read_recipe
    from tests.training.parts import squares

    torch.manual_seed(0)
    recipe = read_recipe(name, [f"{key}={value}" for key, value in keys.items()])
    return build_learner(recipe, find_sources(recipe), squares([0]), torch.device("cpu"), bf16=False).eval()


def save_random(folder, recipe, **keys):
    import torch

    learner = learner_for(recipe, **keys)
    # Cross-attention and adapters start out silent.
    for weight in learner.parameters() if recipe != "evaluator" else learner.trainable().values():
        weight.data += SPREAD * torch.randn_like(weight)
    learner.save(folder)
    learner.card.write(folder)
    return folder
