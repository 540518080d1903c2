"""`compat.v1`: TF1's spellings, so that a program ports by `import tensorgraph.compat.v1 as tf`."""

from tensorgraph.compat import v1 as v1
