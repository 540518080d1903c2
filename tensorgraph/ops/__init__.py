"""Op functions with their rules and traits, by family. Importing a family registers them."""

from tensorgraph.ops import (  # noqa: F401
    arrays,
    basics,
    boosted_trees,
    control,
    data,
    debugging,
    distributed,
    image,
    io,
    lookup,
    math,
    nn,
    operators,
    ragged,
    random,
    raw_ops,
    sparse,
    state,
    strings,
    xla,
)
