import subprocess
import sys

import pytest
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto
from tensorflow.core.protobuf import saved_model_pb2, tensor_bundle_pb2  # noqa: F401
from tensorflow.core.util import saved_tensor_slice_pb2  # noqa: F401

from tensorgraph.proto import (
    checkpoint_pb2,
    config_pb2,
    event_pb2,
    example_pb2,
    graph_pb2,
    model_pb2,
)


def messages(descriptors):
    for descriptor in descriptors:
        if not descriptor.GetOptions().map_entry:
            yield descriptor
        yield from messages(descriptor.nested_types)


def summary(descriptor):
    proto = DescriptorProto()
    descriptor.CopyToProto(proto)
    fields = descriptor.fields_by_name
    return {
        (f.name, f.number, f.type, f.label, fields[f.name].has_presence, values(fields[f.name]))
        for f in proto.field
    }


def values(field):
    return field.enum_type and frozenset((v.name, v.number) for v in field.enum_type.values)


@pytest.mark.parametrize(
    "module", [graph_pb2, model_pb2, checkpoint_pb2, config_pb2, event_pb2, example_pb2]
)
def test_every_field_is_tensorflows(module):
    for ours in messages(module.DESCRIPTOR.message_types_by_name.values()):
        name = ours.full_name.replace("tensorgraph", "tensorflow", 1)
        assert summary(ours) == summary(descriptor_pool.Default().FindMessageTypeByName(name)), name


def test_the_classes_load_before_tensorflows_and_tensorboards():
    # Every other test loads them in the other order.
    program = (
        "import sys, tensorgraph as tg; assert 'tensorflow' not in sys.modules\n"
        "import tensorboard.compat.proto.graph_pb2, tensorflow as tf\n"
        "data = tg.GraphDef(version=3).SerializeToString()\n"
        "assert tf.compat.v1.GraphDef.FromString(data).version == 3"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
