"""The cells that `dynamic_rnn` and `static_rnn` run. Their variables have TF1's names."""

from tensorgraph.exports import export_all
from tensorgraph.nn.rnn_cell.wrappers import (
    DeviceWrapper as DeviceWrapper,
    DropoutWrapper as DropoutWrapper,
    MultiRNNCell as MultiRNNCell,
    ResidualWrapper as ResidualWrapper,
)
from tensorgraph.nn.rnn_cell.cells import (
    BasicLSTMCell as BasicLSTMCell,
    BasicRNNCell as BasicRNNCell,
    GRUCell as GRUCell,
    LSTMCell as LSTMCell,
    LSTMStateTuple as LSTMStateTuple,
    RNNCell as RNNCell,
)

export_all(globals())
