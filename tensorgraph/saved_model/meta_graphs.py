"""The MetaGraphs of a file: their tags and signatures, read without the graph or a checkpoint."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from tensorgraph.errors import FormatError, UnknownNameError
from tensorgraph.formats.source import Source, naming
from tensorgraph.formats.tag_sets import for_inference, report_guess
from tensorgraph.graph import Graph
from tensorgraph.graph.serde.node_def import split_index
from tensorgraph.model.model import as_tags
from tensorgraph.model.signature import Sparse
from tensorgraph.proto import wire
from tensorgraph.proto.model_pb2 import MetaGraphDef, SignatureDef, TensorInfo, TypeSpecProto
from tensorgraph.proto.wire import Buffer
from tensorgraph.values import dtypes

# TensorFlow 2 stores an operation to run, such as the initializer, as a signature of such a key.
_INTERNAL = "__saved_model_"


class MetaGraph(NamedTuple):
    """One MetaGraph: a view of its bytes, and all its fields but the graph."""

    data: Buffer
    fields: MetaGraphDef

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(self.fields.meta_info_def.tags)

    @property
    def signatures(self) -> dict[str, SignatureDef]:
        stored = self.fields.signature_def
        return {key: stored[key] for key in sorted(stored) if not key.startswith(_INTERNAL)}

    def graph(self, source: Source) -> Graph:
        """Its graph, given the source that it is from."""
        data: Any = self.data
        return source._replace(kind="metagraph", data=data).graph()

    def describe(self) -> dict[str, Any]:
        """The tags and signatures as plain values that JSON can hold.

        A signature has `method_name`, `inputs` and `outputs`. Each of those has by key a `name`,
        `op`, `index`, `dtype` and `shape`. A sparse or composite one has a row for each of its
        tensors, under keys such as `ids.indices`, with `part_of` and `kind` besides.
        """
        signatures = {
            key: {
                "method_name": signature.method_name,
                "inputs": _rows(signature.inputs),
                "outputs": _rows(signature.outputs),
            }
            for key, signature in self.signatures.items()
        }
        return {"tags": list(self.tags), "signatures": signatures}


def meta_graphs(source: Source) -> list[MetaGraph]:
    """Those of a file in order; none for a bare graph."""
    views, number = source.meta_graphs(), MetaGraphDef.GRAPH_DEF_FIELD_NUMBER
    with naming(source.name):
        try:
            return [MetaGraph(v, wire.parse(MetaGraphDef, wire.split(v, number)[1])) for v in views]
        except FormatError as error:
            raise type(error)(f"The model is damaged: {error}.") from None


def choose(metas: list[MetaGraph], tags: str | Iterable[str] | None) -> MetaGraph:
    """The one with just these tags. Without tags, the one for inference; a guess gets a notice."""
    tag_sets = [meta.tags for meta in metas]
    if tags is None:
        index = for_inference(tag_sets)
        report_guess(tag_sets, index)
        return metas[index]
    wanted = set(as_tags(tags))
    found = next((meta for meta in metas if set(meta.tags) == wanted), None)
    if found is None:
        choices = " or ".join(str(list(each)) for each in tag_sets)
        raise UnknownNameError(f"No MetaGraph has the tags {sorted(wanted)}. Choose {choices}.")
    return found


def leaf_infos(info: TensorInfo) -> list[TensorInfo]:
    """A description of each plain tensor of an input or output."""
    if info.HasField("composite_tensor"):
        return [leaf for part in info.composite_tensor.components for leaf in leaf_infos(part)]
    if not info.HasField("coo_sparse"):
        return [info]
    rank = -1 if info.tensor_shape.unknown_rank else len(info.tensor_shape.dim) or -1
    leaves = []
    for part, sizes in zip(Sparse._fields, ([-1, rank], [-1], [rank])):
        name = getattr(info.coo_sparse, f"{part}_tensor_name")
        leaves.append(TensorInfo(name=name, dtype=info.dtype if part == "values" else "DT_INT64"))
        for size in sizes:
            leaves[-1].tensor_shape.dim.add(size=size)
    return leaves


def part_names(info: TensorInfo) -> tuple[str, list[str]]:
    """What kind of composite this is, and a name for each of its tensors."""
    kind = info.composite_tensor.type_spec.type_spec_class
    count = len(leaf_infos(info))
    if info.HasField("coo_sparse") or (kind == TypeSpecProto.SPARSE_TENSOR_SPEC and count == 3):
        return "sparse", list(Sparse._fields)
    if kind == TypeSpecProto.RAGGED_TENSOR_SPEC:
        return "ragged", ["values", *(f"row_splits_{level}" for level in range(count - 1))]
    return "composite", list(map(str, range(count)))


def _rows(infos: Any) -> dict[str, dict[str, Any]]:
    rows = {}
    for key in sorted(infos):
        if infos[key].WhichOneof("encoding") in ("name", None):
            rows[key] = _row(infos[key])
            continue
        kind, names = part_names(infos[key])
        for name, leaf in zip(names, leaf_infos(infos[key])):
            rows[f"{key}.{name}"] = _row(leaf) | {"part_of": key, "kind": kind}
    return rows


def _row(info: TensorInfo) -> dict[str, Any]:
    op, index = split_index(info.name)
    is_known = info.HasField("tensor_shape") and not info.tensor_shape.unknown_rank
    sizes = [dim.size if dim.size >= 0 else None for dim in info.tensor_shape.dim]
    return {
        "name": info.name,
        "op": op,
        "index": index or 0,
        "dtype": dtypes.from_enum(info.dtype).base_dtype.name,
        "shape": sizes if is_known else None,
    }
