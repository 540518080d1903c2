"""`tf.saved_model`: TF1's ways to write and read a SavedModel, on `Model` and `save_model`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.errors import FormatError, GraphError
from tensorgraph.files import PathLike
from tensorgraph.formats.source import read_source
from tensorgraph.graph import Graph, Operation, Tensor, TensorLike
from tensorgraph.graph.variables import variable_ops
from tensorgraph.model.model import Model
from tensorgraph.model.signature import DEFAULT_SIGNATURE, PREDICT
from tensorgraph.proto import wire
from tensorgraph.proto.graph_pb2 import DataType
from tensorgraph.proto.model_pb2 import MetaGraphDef, SignatureDef, TensorInfo
from tensorgraph.runtime.session import Session
from tensorgraph.saved_model.checkpoint.prefixes import SAVED_MODEL_PREFIX
from tensorgraph.saved_model.checkpoint.state_file import has_checkpoint
from tensorgraph.saved_model.folders import MAIN_FILES
from tensorgraph.saved_model.loader import select
from tensorgraph.saved_model.meta_graph_reader import read_assets, read_initializers
from tensorgraph.saved_model.writer import save_model
from tensorgraph.train.graph_import import import_with_saver


def build_tensor_info(tensor: TensorLike) -> TensorInfo:
    """A tensor's name, dtype and shape, for a signature."""
    return TensorInfo(
        name=tensor.as_fetch().name,
        dtype=cast("DataType", tensor.dtype.as_datatype_enum),
        tensor_shape=tensor.shape.as_proto(),
    )


def build_signature_def(
    inputs: Mapping[str, TensorInfo] | None = None,
    outputs: Mapping[str, TensorInfo] | None = None,
    method_name: str | None = None,
) -> SignatureDef:
    """A signature of what `build_tensor_info` gave, by key."""
    return SignatureDef(inputs=inputs, outputs=outputs, method_name=method_name)


def predict_signature_def(
    inputs: Mapping[str, TensorLike], outputs: Mapping[str, TensorLike]
) -> SignatureDef:
    """A signature of tensors by key."""
    return build_signature_def(_infos(inputs), _infos(outputs), PREDICT)


def regression_signature_def(examples: TensorLike, predictions: TensorLike) -> SignatureDef:
    """The signature for TensorFlow Serving's `Regress`."""
    sides = _infos({"inputs": examples}), _infos({"outputs": predictions})
    return build_signature_def(*sides, "tensorflow/serving/regress")


def classification_signature_def(
    examples: TensorLike, classes: TensorLike | None, scores: TensorLike | None
) -> SignatureDef:
    """The signature for TensorFlow Serving's `Classify`."""
    sides = _infos({"inputs": examples}), _infos({"classes": classes, "scores": scores})
    return build_signature_def(*sides, "tensorflow/serving/classify")


def _infos(tensors: Mapping[str, TensorLike | None]) -> dict[str, TensorInfo]:
    return {key: build_tensor_info(t) for key, t in tensors.items() if t is not None}


def get_tensor_from_tensor_info(
    tensor_info: TensorInfo, graph: Graph | None = None, import_scope: str | None = None
) -> Tensor:
    """The tensor that an entry of a loaded signature names."""
    prefix = f"{import_scope}/" if import_scope else ""
    return (graph or get_default_graph()).get_tensor_by_name(prefix + tensor_info.name)


def contains_saved_model(export_dir: PathLike) -> bool:
    """Whether a folder has a SavedModel's main file."""
    return any(Path(export_dir, name).is_file() for name in MAIN_FILES)


class SavedModelBuilder:
    """Writes a SavedModel of one MetaGraph."""

    def __init__(self, export_dir: PathLike) -> None:
        self._folder = export_dir
        self._model: Model | None = None

    def add_meta_graph_and_variables(
        self,
        sess: Session,
        tags: Iterable[str],
        signature_def_map: Mapping[str, SignatureDef] | None = None,
        assets_collection: Iterable[Tensor] | None = None,
        legacy_init_op: Operation | None = None,
        clear_devices: bool = False,
        main_op: Operation | None = None,
        strip_default_attrs: bool = False,
        saver: object = None,
    ) -> None:
        """Take the session's graph, and what its variables hold now."""
        if self._model is not None:
            raise GraphError("A builder writes one MetaGraph. Use another for each set of tags.")
        paths = {tensor: os.fsdecode(sess.run(tensor)) for tensor in assets_collection or ()}
        initializers = main_op or legacy_init_op
        model = Model.from_session(sess, tags=tags, assets=paths, initializers=initializers)
        for key, signature in (signature_def_map or {}).items():
            inputs, outputs = (
                {name: info.name for name, info in side.items()}
                for side in (signature.inputs, signature.outputs)
            )
            model.add_signature(key, inputs, outputs, method_name=signature.method_name)
        self._model = model.copy()
        for op in self._model.graph if clear_devices else ():
            op.graph.set_device(op, "")

    def save(self, as_text: bool = False) -> bytes:
        """Write the folder, and return the path of its `saved_model.pb`, which is never text."""
        if self._model is None:
            raise GraphError("There is nothing to save. Call `add_meta_graph_and_variables` first.")
        save_model(self._model, self._folder)
        return os.fsencode(os.path.join(self._folder, "saved_model.pb"))


def simple_save(
    session: Session,
    export_dir: PathLike,
    inputs: Mapping[str, TensorLike],
    outputs: Mapping[str, TensorLike],
    legacy_init_op: Operation | None = None,
) -> None:
    """Write a SavedModel for serving, with one signature."""
    builder = SavedModelBuilder(export_dir)
    signatures = {DEFAULT_SIGNATURE: predict_signature_def(inputs, outputs)}
    assets = session.graph.get_collection("asset_filepaths")
    builder.add_meta_graph_and_variables(
        session, ["serve"], signatures, assets, legacy_init_op, True
    )
    builder.save()


def load(
    sess: Session,
    tags: Iterable[str],
    export_dir: PathLike,
    import_scope: str | None = None,
    clear_devices: bool = False,
) -> MetaGraphDef:
    """Import a SavedModel into the session's graph, restore it and run its initializers."""
    source = read_source(export_dir)
    graph, meta, *_ = select(source, tags)
    if meta is None or source.path is None:
        raise FormatError(f"{source.name} is not a SavedModel.")
    with sess.graph.as_default():
        mapping, saver = import_with_saver(graph, meta.fields, clear_devices, import_scope, None)
    prefix = os.path.join(source.path.parent, SAVED_MODEL_PREFIX)
    if saver is not None and (has_checkpoint(prefix) or variable_ops(graph)):
        saver.restore(sess, prefix)
    assets = read_assets(graph, meta.fields, source.path)
    initializers = read_initializers(graph, meta.fields, set(assets))
    feeds = {mapping[tensor]: os.fsencode(path) for tensor, path in assets.items()}
    sess.run([mapping[op] for op in initializers], feeds)
    return wire.parse(MetaGraphDef, meta.data)
