"""Times an engine beside PyTorch's eager mode on one GPU: single operations, then MiniLM.

An operation's time is the least by the device's clock. MiniLM's is the median of single passes,
each waited for, with random weights.
"""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch.nn import functional
from transformers import BertConfig, BertModel

TYPES = {"half": torch.half, "float": torch.float}
ROWS, ROW, SQUARE = [16384, 4096], [4096], [4096, 4096]
TOKENS = 128

Json = dict[str, Any]


def node(kind: str, inputs: Json, outputs: Json, **options: Any) -> Json:
    def keyed(uids: Json) -> Json:
        return {f"{key}_tensor_uid": uid for key, uid in uids.items()}

    sections = {"inputs": keyed(inputs), "outputs": keyed(outputs)}
    if "operation" in options:
        sections["inputs"]["operation"] = options.pop("operation")
    return {"type": f"{kind}Attributes", **sections, **options}


# Inputs have uids from 1. The result is 0, epsilon is 8, and 9 is between two nodes.
CASES: dict[str, tuple[list[list[int]], list[Json], Callable[..., torch.Tensor]]] = {
    "matmul": (
        [SQUARE, SQUARE],
        [node("Matmul", {"a": 1, "b": 2}, {"c": 0})],
        torch.matmul,
    ),
    "layernorm": (
        [ROWS, ROW, ROW],
        [
            node(
                "Layernorm",
                {"x": 1, "scale": 2, "bias": 3, "epsilon": 8},
                {"y": 0},
                normalized_dim_count=1,
            )
        ],
        lambda x, scale, bias: functional.layer_norm(x, ROW, scale, bias),
    ),
    "softmax": ([ROWS], [node("Softmax", {"p": 1}, {"s": 0})], lambda x: x.softmax(-1)),
    "bias, GELU": (
        [ROWS, ROW],
        [
            node("Pointwise", {"in_0": 1, "in_1": 2}, {"out_0": 9}, operation="add"),
            node("Pointwise", {"in_0": 9}, {"out_0": 0}, operation="gelu_fwd"),
        ],
        lambda x, bias: functional.gelu(x + bias),
    ),
}


def report(name: str, ours: float, theirs: float) -> None:
    print(f"{name:26} {ours:9.3f} {theirs:9.3f} {theirs / ours:6.2f}", flush=True)


def operations(command: list[str], folder: Path) -> None:
    for name, (shapes, nodes, function) in CASES.items():
        tensors: list[Json] = [{"uid": 0}]
        tensors += [{"uid": uid, "dims": dims} for uid, dims in enumerate(shapes, 1)]
        tensors += [{"uid": 8, "dims": [1], "data_type": "float", "value": 1e-5}] * (
            name == "layernorm"
        )
        tensors += [{"uid": 9, "virtual": True, "data_type": "float"}] * (
            len(nodes) - 1
        )
        for type_name, dtype in TYPES.items():
            graph = {"io_data_type": type_name, "tensors": tensors, "nodes": nodes}
            (folder / "graph.json").write_text(json.dumps(graph))
            flags = ["--json", "--runs=10", f"--tuning-dir={folder}"]
            tuned = subprocess.check_output([*command, *flags, folder / "graph.json"])
            [part] = json.loads(tuned)["parts"]

            inputs = [torch.randn(dims, dtype=dtype, device="cuda") for dims in shapes]
            times = []
            for _ in range(12):
                start, end = (torch.Event(enable_timing=True) for _ in range(2))
                start.record()
                function(*inputs)
                end.record()
                end.synchronize()
                times.append(start.elapsed_time(end))
            ours = 1e3 * part["trials"][0]["min_seconds"]
            report(f"{name}, {type_name}", ours, min(times))


def minilm(command: list[str], folder: Path) -> None:
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "word"]
    (folder / "vocab.txt").write_text("\n".join(words))
    sizes: Json = {
        "hidden_size": 384,
        "num_hidden_layers": 6,
        "intermediate_size": 1536,
    }
    model = BertModel(BertConfig(**sizes), add_pooling_layer=False).eval()
    save_file(model.state_dict(), folder / "model.safetensors")
    model.to("cuda", torch.half)
    for batch in [1, 64]:
        flags = ["--precision=f16", "--repeat=30", "--json", f"--batch={batch}"]
        sentences = ["word " * (TOKENS - 2)] * batch
        ours = subprocess.run(
            [*command, *flags, folder, *sentences],
            capture_output=True,
            text=True,
            check=True,
        )
        ids = torch.tensor(json.loads(ours.stdout)["tokens"], device="cuda")
        mask, times = torch.ones_like(ids), []
        for _ in range(31):
            before = time.perf_counter()
            hidden = model(ids, mask).last_hidden_state
            functional.normalize((hidden * mask[..., None]).sum(1))
            torch.cuda.synchronize()
            times.append(1e3 * (time.perf_counter() - before))
        [milliseconds] = re.findall(r"([\d.]+) ms", ours.stderr)
        name = f"MiniLM, half, batch {batch}"
        report(name, float(milliseconds), statistics.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", help="the built dnn-host")
    parser.add_argument("example", help="the built minilm example")
    parser.add_argument("--engine", default="IRONSTONE_SIMT")
    options = parser.parse_args()
    target = ["--device=cuda:0", f"--engine={options.engine}"]
    print(f"{'':26}   ours ms  torch ms  ratio")
    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
        operations([options.host, "tune", *target], Path(folder))
        minilm([options.example, *target], Path(folder))


if __name__ == "__main__":
    main()
