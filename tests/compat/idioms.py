"""Running one line of a TF1 program under both libraries."""

import os

import numpy as np
import pytest

import tensorgraph.compat.v1 as v1
from tests.reference import tf


def evaluate(source, api, folder, **more):
    """The value of the last of some statements. `run` initializes the variables, and runs."""

    def run(fetches, feeds=None, times=1):
        with api.Session() as session:
            session.run([api.global_variables_initializer(), api.local_variables_initializer()])
            return [session.run(fetches, feeds) for _ in range(times)]

    names = {"tf": api, "np": np, "os": os, "run": run, "folder": str(folder), **more}
    names["W"] = lambda *shape: np.random.default_rng(0).random(shape, "f")
    *statements, result = " ".join(source.split()).split("; ")
    # TF1's variables were refs.
    with api.Graph().as_default(), api.variable_scope("", use_resource=False):
        exec("\n".join(statements), names)
        return eval(result, names)


def assert_alike(ours, theirs):
    if isinstance(theirs, dict):
        ours, theirs = sorted(ours.items()), sorted(theirs.items())
    if isinstance(theirs, list | tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif isinstance(theirs, np.ndarray | np.floating) and theirs.dtype.kind == "f":
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-6, strict=True)
    else:
        np.testing.assert_array_equal(ours, theirs, strict=True)


def check_idiom(source, tmp_path, **more):
    ours, theirs = (evaluate(source, api, tmp_path / api.__name__, **more) for api in (v1, tf))
    assert_alike(ours, theirs)


def idioms(*sources):
    ids = [f"{index} {' '.join(source.split())[-50:]}" for index, source in enumerate(sources)]
    return pytest.mark.parametrize("source", sources, ids=ids)
