"""`Session`: runs a graph on libtensorflow, and keeps its variables between runs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import NoReturn, Self

from tensorgraph.builder.scopes import get_default_graph
from tensorgraph.errors import DTypeError, FailedPreconditionError, GraphError
from tensorgraph.graph import FeedDict, Graph, Tensor
from tensorgraph.model.model import Model, meant_key
from tensorgraph.model.signature import DEFAULT_SIGNATURE
from tensorgraph.model.startup import startup
from tensorgraph.ops.rules.gradients import IndexedSlices
from tensorgraph.ops.sparse_tensor import SparseTensor
from tensorgraph.proto.config_pb2 import ConfigProto, RunMetadata, RunOptions
from tensorgraph.proto.graph_pb2 import GraphDef
from tensorgraph.runtime.fetches import expanded, flat_feeds
from tensorgraph.runtime.library import load_to_run, process
from tensorgraph.runtime.native import Device
from tensorgraph.runtime.nonfinite import CheckedRun, NonFinite
from tensorgraph.runtime.options import note_thread_pool, session_config
from tensorgraph.runtime.profile import Profile
from tensorgraph.runtime.runner import Runner
from tensorgraph.runtime.signatures import inputs_by_key, signature_run
from tensorgraph.runtime.variable_transfer import assign_variables, read_variables
from tensorgraph.values.nest import Nest, flatten, map_leaves, pack_as

_NO_FEEDS: FeedDict = {}

_default: ContextVar[Session | None] = ContextVar("tensorgraph_session", default=None)
interactive_sessions: list[Session] = []
"""The open ones of `compat.v1`. The latest is the default outside any `with` block."""


class Session:
    """Runs a graph, which may grow between runs. Any number of threads may run it at once.

    Args:
        graph: A `Graph`, or a `Model` to restore and initialize. Default: the default graph.
        target: `grpc://HOST:PORT` of a TensorFlow server. Default: this process.
        config: A `ConfigProto`, for all that has no argument here. The arguments override it.
        allow_soft_placement: Run an operation elsewhere if its device is missing or has no kernel.
        log_device_placement: Print the device of each operation as it is placed.
        gpu_memory_growth: Take GPU memory as it is needed, and not all at once.
        xla: Compile clusters of four or more operations with XLA.
        intra_op_threads: Threads for one kernel. Only the process's first session can choose.
        inter_op_threads: Threads for independent operations.
        timeout: Seconds after which a run raises `DeadlineExceededError`.
    """

    def __init__(
        self,
        graph: Graph | Model | None = None,
        *,
        target: str = "",
        config: ConfigProto | None = None,
        allow_soft_placement: bool = False,
        log_device_placement: bool = False,
        gpu_memory_growth: bool = False,
        xla: bool = False,
        intra_op_threads: int | None = None,
        inter_op_threads: int | None = None,
        timeout: float | None = None,
    ) -> None:
        self._model = graph if isinstance(graph, Model) else None
        given = graph.graph if isinstance(graph, Model) else graph
        self._graph = _runnable(get_default_graph() if given is None else given)
        if not isinstance(target, str) or (target and "://" not in target):
            raise DTypeError(f"A target is a string such as 'grpc://host:2222', not {target!r}.")
        self._target = target
        self._config = session_config(
            config,
            allow_soft_placement=allow_soft_placement,
            log_device_placement=log_device_placement,
            gpu_memory_growth=gpu_memory_growth,
            xla=xla,
            intra_op_threads=intra_op_threads,
            inter_op_threads=inter_op_threads,
            timeout=timeout,
        )
        self._blocks: list[ExitStack] = []
        self._runner: Runner | None = self._start()
        if not target:
            note_thread_pool(self._config)

    def _start(self) -> Runner:
        runner = Runner(self._graph, self._target, self._config)
        if self._model is not None:
            graph, steps = startup(self._model)
            for targets, feed_dict in steps:
                runner.run_once(graph, flatten(targets), feed_dict or _NO_FEEDS)
        return runner

    def _open(self) -> Runner:
        load_to_run()
        runner = self._runner
        if runner is not None and not runner.native.was_interrupted:
            return runner
        self._runner = None
        raise FailedPreconditionError("The session is closed. Make a new one.")

    @property
    def graph(self) -> Graph:
        return self._graph

    @property
    def graph_def(self) -> GraphDef:
        """A copy of the graph as a message."""
        return self._graph.as_graph_def()

    def __repr__(self) -> str:
        return f"<tg.Session{'' if self._runner else ', closed,'} of {self._graph}>"

    def run(
        self,
        fetches: Nest,
        feed_dict: FeedDict | None = None,
        options: RunOptions | None = None,
        run_metadata: RunMetadata | None = None,
        *,
        timeout: float | None = None,
    ) -> Nest:
        """Compute `fetches`, and return their values in the same nest of lists, tuples and dicts.

        Args:
            fetches: Tensors, variables, operations or names. An operation's value is None, and
                a variable's is the one that it has after the run.
            feed_dict: Values by tensor or name, used in place of computing those.
            options: A `RunOptions`.
            run_metadata: A `RunMetadata`, to be filled with what `options` asks for.
            timeout: Seconds after which this run raises `DeadlineExceededError`.
        """
        runner = self._runner
        if runner is None or process.is_forked or runner.native.was_interrupted:
            runner = self._open()
        feeds = _NO_FEEDS if feed_dict is None else feed_dict
        is_single = type(fetches) is Tensor
        wanted = (fetches,) if is_single else _leaves(fetches)
        try:
            plan = runner.plans.get((wanted, *feeds)) if type(feeds) is dict else None
        except TypeError:
            plan = None
        if plan is None or runner.revision != self._graph.revision:
            if any(isinstance(leaf, IndexedSlices | SparseTensor) for leaf in wanted):
                fetches = map_leaves(expanded, fetches)
                wanted = _leaves(fetches)
            feeds = flat_feeds(feeds)
            plan = runner.cached((wanted, *feeds), partial(runner.user_plan, wanted, feeds))
        values = runner.run(plan, feeds.values(), options, run_metadata, timeout)
        return values[0] if is_single else pack_as(fetches, values, iter)

    def run_signature(
        self,
        key: str = DEFAULT_SIGNATURE,
        inputs: Mapping[str, object] | None = None,
        *,
        timeout: float | None = None,
    ) -> dict[str, Nest]:
        """Run one of a model's signatures, with its inputs and outputs by their keys."""
        if self._model is None:
            raise GraphError("A graph has no signatures. Make the session of `tg.load_model(...)`.")
        key = meant_key(self._model, key)
        fetches, feeds = signature_run(self._model, key, inputs)
        with inputs_by_key(self._model.signatures[key]):
            results: dict[str, Nest] = self.run(fetches, feeds, timeout=timeout)
        return results

    def profile(self, fetches: Nest, feed_dict: FeedDict | None = None) -> Profile:
        """Run once, timing each kernel. A first run is slow, so profile a later one."""
        metadata = RunMetadata()
        options = RunOptions(trace_level=RunOptions.FULL_TRACE)
        return Profile(self._graph, self.run(fetches, feed_dict, options, metadata), metadata)

    def find_nonfinite(
        self,
        fetches: Nest,
        feed_dict: FeedDict | None = None,
        *,
        allow_infinity: bool = False,
    ) -> NonFinite | None:
        """Run once, and stop at the first operation that yields NaN or infinity. None if none does.

        It looks inside functions, branches and loops. Like any run, it updates variables.
        """
        runner, wanted = self._open(), _leaves(list(map(expanded, _leaves(fetches))))
        feeds = flat_feeds(_NO_FEEDS if feed_dict is None else feed_dict)
        make = partial(CheckedRun, runner, wanted, feeds, allow_infinity)
        checked = runner.cached((bool(allow_infinity), wanted, *feeds), make)
        return checked.run(runner, feeds.values())

    def reload(self) -> None:
        """Go on with the graph as it is now, after edits to operations that have run.

        Variables keep their values. All other state is reset: queues, tables and random streams.
        """
        old = self._open()
        # On a cluster both sessions have the same variables, and starting restores a model's.
        values = read_variables(old)
        new = self._start()
        assign_variables(new, values)
        self._runner = new
        old.native.close()

    def list_devices(self) -> list[Device]:
        """The name, type and memory of each device, those of a whole cluster included."""
        return self._open().native.devices()

    def close(self) -> None:
        """Cancel the runs in progress, and free the variables."""
        runner, self._runner = self._runner, None
        if runner is not None:
            runner.native.close()

    @contextmanager
    def as_default(self) -> Iterator[Self]:
        """A `with` block in which `eval` and `run` use this session. It stays open afterwards."""
        token = _default.set(self)
        try:
            yield self
        finally:
            _default.reset(token)

    def __enter__(self) -> Self:
        """Make the session and its graph the defaults, and close it when the block ends."""
        block = ExitStack()
        block.enter_context(self._graph.as_default())
        block.enter_context(self.as_default())
        self._blocks.append(block)
        return self

    def __exit__(self, *exception: object) -> None:
        try:
            self._blocks.pop().close()
        finally:
            self.close()

    def __reduce__(self) -> NoReturn:
        raise DTypeError("A session cannot be copied or pickled. Make one in each process.")


def _runnable(graph: object) -> Graph:
    if not isinstance(graph, Graph):
        hint = " Load a file with `tg.load`; give a server as `target=`." * isinstance(graph, str)
        hint += " Make one with `tg.loads`." * hasattr(graph, "SerializeToString")
        raise DTypeError(f"A session runs a Graph or a Model, not a {type(graph).__name__}.{hint}")
    if graph.function is not None:
        raise GraphError(f"This is the body of {graph.function}. Run a graph that calls it.")
    return graph


def _leaves(fetches: Nest) -> tuple[object, ...]:
    try:
        return tuple(flatten(fetches, iter))
    except RecursionError:
        raise GraphError("The fetches contain themselves, or are nested too deeply.") from None


def list_devices() -> list[Device]:
    """This machine's devices. It counts as a session, so it fixes the process's thread pools."""
    with Session(Graph(), gpu_memory_growth=True) as session:
        return session.list_devices()


def first_gpu() -> Device | None:
    """This machine's first GPU, or None if the library finds none."""
    return next((device for device in list_devices() if device.device_type == "GPU"), None)


def get_default_session() -> Session | None:
    """The session of the innermost `with` block, if there is one."""
    return _default.get() or next(reversed(interactive_sessions), None)


def run_in_default(fetch: Nest, feed_dict: FeedDict | None, session: object) -> Nest:
    """`Tensor.eval` and `Operation.run`."""
    if not isinstance(session, Session | None):
        raise DTypeError(f"`session` must be a `tg.Session`, but is a {type(session).__name__}.")
    session = session or get_default_session()
    if session is None:
        raise FailedPreconditionError(
            "There is no default session. Do this inside `with tg.Session(graph):`, "
            "or pass `session=`."
        )
    return session.run(fetch, feed_dict)
