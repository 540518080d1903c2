"""Running a model's signatures, whose inputs and outputs go by keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NoReturn

from tensorgraph.errors import DTypeError, UnknownNameError, listed, suggest
from tensorgraph.model.model import Model, signature_of
from tensorgraph.model.signature import Signature, parts
from tensorgraph.runtime.feeds import MissingFeedError
from tensorgraph.values.nest import Nest


def signature_run(
    model: Model, key: str, inputs: Mapping[str, object] | None
) -> tuple[dict[str, Nest], dict[Nest, object]]:
    """The fetches and the feeds that run a signature."""
    signature, inputs = signature_of(model, key), {} if inputs is None else inputs
    if not isinstance(inputs, Mapping):
        raise DTypeError(f"Give the inputs as a dict with the keys {listed(signature.inputs)}.")
    for name in inputs:
        if name not in signature.inputs:
            refuse_input(key, signature, name)
    feeds = {signature.inputs[name]: value for name, value in inputs.items()}
    return dict(signature.outputs), feeds


def refuse_input(key: str, signature: Signature, name: str) -> NoReturn:
    """Raise the error for a name that is none of the signature's inputs."""
    raise UnknownNameError(
        f"The signature {key!r} has no input {name!r}."
        f"{suggest(str(name), signature.inputs)} Its inputs are {listed(signature.inputs)}."
    ) from None


@contextmanager
def inputs_by_key(signature: Signature) -> Iterator[None]:
    """A block in which an input that was not fed is named by its key."""
    try:
        yield
    except MissingFeedError as error:
        keys = {tensor: key for key, entry in signature.inputs.items() for tensor in parts(entry)}
        raise MissingFeedError.of(error.tensors, keys) from None
