"""Input pipelines that run inside the graph, and the iterators that read them."""

from tensorgraph.data import experimental as experimental
from tensorgraph.data.dataset import (
    AUTOTUNE as AUTOTUNE,
    Dataset as Dataset,
)
from tensorgraph.data.files import (
    FixedLengthRecordDataset as FixedLengthRecordDataset,
    TextLineDataset as TextLineDataset,
    TFRecordDataset as TFRecordDataset,
)
from tensorgraph.data.iterators import (
    Iterator as Iterator,
    get_output_classes as get_output_classes,
    get_output_shapes as get_output_shapes,
    get_output_types as get_output_types,
    make_initializable_iterator as make_initializable_iterator,
    make_one_shot_iterator as make_one_shot_iterator,
)
from tensorgraph.exports import export_all

INFINITE_CARDINALITY, UNKNOWN_CARDINALITY = -1, -2

export_all(globals(), also=["experimental"])
