"""`--libraries` says whose arrays the tests use; see `libraries.py` for the names."""

import zlib
from collections.abc import Iterator

import numpy as np
import pytest
from libraries import Library, open_library

from ironstone import _native


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--libraries", default="numpy,torch,jax,plain")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    names = metafunc.config.getoption("libraries").split(",")
    if "library" in metafunc.fixturenames:
        metafunc.parametrize("library", names, indirect=True)
    if "device" in metafunc.fixturenames:
        metafunc.parametrize("device", ["cuda" if "torch-cuda" in names else "cpu"])


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture
def library(request: pytest.FixtureRequest, rng: np.random.Generator) -> Iterator[Library]:
    is_simulated = request.param.startswith("sim")
    if is_simulated:
        _native.simulate(request.param)
    yield open_library(request.param, rng)
    if is_simulated:
        _native.simulate("cpu")
