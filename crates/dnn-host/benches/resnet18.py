"""Times the resnet18 example beside PyTorch's eager mode, and compares their logits.

PyTorch runs timm's model four ways: as it comes and with batchnorm folded, each in both layouts.
Every time is the median of single forward passes, each waited for.
"""

import argparse
import copy
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy
import timm
import torch
from safetensors.torch import load_file
from torch.fx.experimental.optimization import fuse

TYPES = {
    "f32": torch.float32,
    "tf32": torch.float32,
    "f16": torch.half,
    "bf16": torch.bfloat16,
}
F32_TOLERANCE = 1e-3


def median_seconds(model: torch.nn.Module, images: torch.Tensor) -> float:
    def run() -> float:
        before = time.perf_counter()
        model(images)
        if images.is_cuda:
            torch.cuda.synchronize()
        return time.perf_counter() - before

    for _ in range(3):
        run()
    times: list[float] = []
    while len(times) < 10 or sum(times) < 0.5:
        times.append(run())
    return statistics.median(times)


def torch_seconds(
    models: list[torch.nn.Module], images: torch.Tensor, precision: str
) -> list[float]:
    """The first time is of the first model in the default layout."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = (
        precision == "tf32"
    )
    times = []
    for model, layout in itertools.product(
        models, [torch.contiguous_format, torch.channels_last]
    ):
        model = copy.deepcopy(model).to(
            images.device, TYPES[precision], memory_format=layout
        )
        times.append(
            median_seconds(model, images.to(TYPES[precision], memory_format=layout))
        )
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", type=Path, help="the built resnet18 example")
    parser.add_argument("weights", type=Path)
    parser.add_argument("image", type=Path)
    parser.add_argument("--device", default="cpu", help="cpu or cuda:N")
    parser.add_argument("--precision", nargs="+", choices=TYPES, default=["f32"])
    parser.add_argument("--batch", nargs="+", type=int, default=[1, 32])
    parser.add_argument("--keep-batchnorm", action="store_true", help="for the example")
    parser.add_argument("--tuned", help="a folder of results, instead of tuning anew")
    options = parser.parse_args()

    model = timm.create_model("resnet18").eval()
    model.load_state_dict(load_file(options.weights))
    models = [model, fuse(model)]
    mismatched = False
    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():

        def example(precision: str, batch: int, *flags: str) -> str:
            command = [
                options.example.resolve(),
                options.weights,
                options.image,
                *flags,
            ]
            command += [
                "--device",
                options.device,
                "--precision",
                precision,
                f"--batch={batch}",
            ]
            command += ["--channels-last"] if precision != "f32" else []
            command += ["--keep-batchnorm"] if options.keep_batchnorm else []
            command += [] if options.tuned else ["--tune"]
            environment = os.environ | {"IRONSTONE_DNN_CACHE": options.tuned or folder}
            return subprocess.check_output(command, env=environment, text=True)

        print("precision batch   ours ms  torch ms   best ms  ours/best  logit error")
        for precision, batch in itertools.product(options.precision, options.batch):
            saved = f"{folder}/input.npy"
            ours = json.loads(
                example(precision, batch, "--bench", "--save-input", saved)
            )
            image = torch.from_numpy(numpy.load(saved)).reshape(1, 3, 224, 224)
            error = (
                (torch.tensor(ours["logits"]).reshape(batch, -1) - model(image))
                .abs()
                .max()
            )
            mismatched |= precision == "f32" and not error <= F32_TOLERANCE
            images = image.repeat(batch, 1, 1, 1).to(options.device)
            theirs = torch_seconds(models, images, precision)
            times = " ".join(
                f"{1e3 * t:9.3f}" for t in [ours["seconds"], theirs[0], min(theirs)]
            )
            ratio = ours["seconds"] / min(theirs)
            print(
                f"{precision:9} {batch:5} {times} {ratio:10.2f} {error:12.1e}",
                flush=True,
            )
    if mismatched:
        sys.exit(f"f32 logits differ from PyTorch's by over {F32_TOLERANCE}")


if __name__ == "__main__":
    main()
