"""Compares the minilm example's tokens and embeddings with those of transformers in PyTorch."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

TOLERANCE = 1e-4
MOST_TOKENS = 256
SENTENCES = [
    "A cat sleeps on the warm windowsill.",
    "Hi",
    "Naïve café owners don't over-think Ångström units; 你好, world!",
    "",
    "Radix sort is stable, and its passes are bound by memory bandwidth. " * 6,
    "antidisestablishmentarianism\tand ☃ snowmen",
    "words " * 300,
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", type=Path, help="the built minilm example")
    parser.add_argument(
        "folder", type=Path, help="the model's files, with its configuration"
    )
    options, passed_on = parser.parse_known_args()

    tokenizer = AutoTokenizer.from_pretrained(options.folder)
    batch = tokenizer(
        SENTENCES,
        padding=True,
        truncation=True,
        max_length=MOST_TOKENS,
        return_tensors="pt",
    )
    mask = batch["attention_mask"]
    with torch.no_grad():
        hidden = AutoModel.from_pretrained(options.folder)(**batch).last_hidden_state
    expected = torch.nn.functional.normalize((hidden * mask[..., None]).sum(1))
    tokens = [
        ids[seen.bool()].tolist()
        for ids, seen in zip(batch["input_ids"], mask, strict=True)
    ]

    command = [
        options.example,
        options.folder,
        *SENTENCES,
        "--json",
        "--batch",
        "3",
        *passed_on,
    ]
    ours = json.loads(
        subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    )
    error = (torch.tensor(ours["embeddings"]) - expected).abs().max().item()
    print(f"same tokens: {ours['tokens'] == tokens}; greatest difference: {error:.1e}")
    return 0 if ours["tokens"] == tokens and error <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
