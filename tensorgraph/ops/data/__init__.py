"""Input pipelines: datasets, iterators and queues."""

from tensorgraph.ops.data import datasets, queues  # noqa: F401
