"""Times text generation by Hugging Face Transformers, with and without `ironstone.torch.enable()`.

The model has the shape of Qwen2.5-0.5B and random weights, so nothing is downloaded.
"""

import functools
import math
from collections.abc import Callable

import torch
import transformers
from timing import microseconds

import ironstone.torch

TOKENS = 16
TURNS = 6
SWITCHES: list[Callable[[], None]] = [ironstone.torch.disable, ironstone.torch.enable]


def main() -> None:
    config = transformers.Qwen2Config(
        vocab_size=151_936,
        hidden_size=896,
        intermediate_size=4864,
        num_hidden_layers=24,
        num_attention_heads=14,
        num_key_value_heads=2,
        tie_word_embeddings=True,
    )
    with torch.device("cuda"):
        model = transformers.Qwen2ForCausalLM(config).bfloat16().eval()
    for batch in (16, 256):
        prompts = torch.randint(1, config.vocab_size, (batch, 8), device="cuda")
        generate = functools.partial(
            model.generate,
            prompts,
            do_sample=True,
            top_k=50,
            top_p=0.9,
            max_new_tokens=TOKENS,
            pad_token_id=0,
        )
        # The host is slow for seconds at a time, so the two take turns and keep their least times.
        times = [math.inf, math.inf]
        for _ in range(TURNS):
            for at, switch in enumerate(SWITCHES):
                switch()
                times[at] = min(times[at], microseconds(generate) / TOKENS / 1000)
        print(f"batch {batch}: {times[0]:.2f} ms a step without, {times[1]:.2f} with")


if __name__ == "__main__":
    main()
