"""The one `LinearOperator` that ordinary programs use, which they do for a causal mask."""

from __future__ import annotations

import tensorgraph as tg
from tensorgraph.builder.scopes import op_scope
from tensorgraph.graph import Tensor, TensorInput


class LinearOperatorLowerTriangular:
    """The lower triangle of a batch of matrices. The `is_` hints have no effect."""

    def __init__(
        self,
        tril: TensorInput,
        is_non_singular: bool | None = None,
        is_self_adjoint: bool | None = None,
        is_positive_definite: bool | None = None,
        is_square: bool | None = None,
        name: str = "LinearOperatorLowerTriangular",
    ) -> None:
        self.name = name
        with op_scope(name, name, tril):
            self._matrices = tg.convert_to_tensor(tril, name="tril")

    def to_dense(self, name: str = "to_dense") -> Tensor:
        """The matrices, with zeros above the diagonal."""
        with op_scope(self.name, name, self._matrices):
            return tg.linalg.band_part(self._matrices, -1, 0, name=name)
