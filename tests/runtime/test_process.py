"""What only a process of its own can show: signals, forks, memory, and finding the library."""

import os
import shutil
import sys

import pytest

import tensorgraph as tg
from tensorgraph.cli import main
from tensorgraph.runtime import locate_library
from tests.conftest import HAS_ONEDNN
from tests.runtime.children import run_python

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def test_loading_is_lazy_quiet_and_without_tensorflow():
    child = run_python(
        """
        import threading
        from tensorgraph.runtime.library import process
        assert process.api is None
        session = tg.Session()
        try:
            session.run(tg.raw_ops.ReadFile("no such file"))
        except tg.errors.NotFoundError:
            print("failed")
        assert "tensorflow" not in sys.modules
        item = tg.raw_ops.QueueDequeueV2(tg.raw_ops.FIFOQueueV2([tg.int32]), [tg.int32])
        blocked = threading.Thread(target=session.run, args=[item], daemon=True)
        blocked.start()
        blocked.join(0.2)
        """,
        TF_CPP_MIN_LOG_LEVEL=None,
    )
    banner = ("absl::InitializeLog", "oneDNN custom operations are on") if HAS_ONEDNN else ()
    noise = [line for line in child.stderr.splitlines() if not any(b in line for b in banner)]
    assert (child.stdout, noise) == ("failed\n", [])


@posix_only
def test_ctrl_c_and_fork():
    run_python("""
        import signal, socket, threading, time, pytest
        from tensorgraph.runtime import interrupts
        signal.signal(signal.SIGINT, signal.default_int_handler)
        graph, ops = tg.get_default_graph(), tg.raw_ops

        def interrupt_soon():
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()

        queue = ops.FIFOQueueV2([tg.int32])
        item, put = ops.QueueDequeueV2(queue, [tg.int32])[0], ops.QueueEnqueueV2(queue, [1])
        start = ops.Enter(tg.constant(0), "for_ever")
        merged = ops.Merge([start, start]).output
        is_true = ops.LoopCond(tg.equal(merged, merged))
        done, again = ops.Switch(merged, is_true)
        graph.set_input(merged.op, 1, ops.NextIteration(tg.identity(again)))
        endless, one = ops.Exit(done), tg.constant(1)

        interrupts.GRACE_SECONDS = 0.1
        for fetch in item, endless:
            session = tg.Session()
            for _ in range(20):
                session.run(put), session.run(item)
            interrupt_soon()
            with pytest.raises(KeyboardInterrupt) as caught:
                session.run(fetch)
            assert "session was closed" in caught.value.__notes__[0]
            with pytest.raises(tg.errors.FailedPreconditionError, match="closed"):
                session.run(one)

        # A run that ends soon enough keeps its session, and an event loop still hears the signal.
        interrupts.GRACE_SECONDS, session = 60, tg.Session()
        reader, writer = socket.socketpair()
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        interrupt_soon()
        threading.Thread(target=lambda: (reader.recv(1), session.run(put))).start()
        with pytest.raises(KeyboardInterrupt):
            session.run(item)
        assert session.run(one) == 1 and signal.set_wakeup_fd(-1) == writer.fileno()

        interrupts.GRACE_SECONDS = 0.01
        signal.signal(signal.SIGINT, lambda *_: None)
        interrupt_soon()
        with pytest.raises(tg.errors.DeadlineExceededError):
            session.run(item, timeout=0.6)

        if (pid := os.fork()) == 0:
            signal.alarm(60)
            for use in lambda: session.run(one), tg.Session, lambda: tg.execute("Neg", 1):
                with pytest.raises(tg.errors.LibraryError, match="forked"):
                    use()
            assert not tg.can_run()
            session.close()
            os._exit(0)
        assert os.waitpid(pid, 0)[1] == 0 and session.run(one) == 1
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_flat():
    child = run_python("""
        def kilobytes():
            with open("/proc/self/statm") as file:
                return int(file.read().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024

        text, numbers = tg.placeholder(tg.string), tg.placeholder(tg.float32)
        session, fetches = tg.Session(), [text + "!", -numbers]
        handle = tg.raw_ops.VarHandleOp(dtype=tg.string, shape=[], shared_name="kept")
        keep = tg.raw_ops.AssignVariableOp(resource=handle, value=text)
        small, large = np.ones(16, "f"), np.ones(2**15, "f")

        def work(runs):
            for run in range(runs):
                session.run(fetches, {text: b"x" * 100, numbers: small if run % 50 else large})
                if run % 100 == 0:
                    tg.execute("VarHandleOp", dtype="float32", shape=[])
                    tg.execute("StringUpper", b"x" * 10000)
                    session.run(keep, {text: b"x" * 10000})
                    tg.execute("StringLength", b"x" * 10000)
                    try:
                        session.run(fetches, {text: b"x" * 10000})
                    except tg.errors.InvalidArgumentError:
                        pass

        work(2000)
        before = kilobytes()
        work(100_000)
        print(kilobytes() - before)
    """)
    assert int(child.stdout) < 2000  # The smallest leak in each run would make 3,200.


def test_without_the_library_running_says_how_to_get_it(monkeypatch):
    monkeypatch.delenv(locate_library.VARIABLE, raising=False)
    monkeypatch.setattr(locate_library, "_installed", list)
    with pytest.raises(tg.errors.LibraryError, match="pip install tensorflow-cpu"):
        locate_library.locate()


def test_the_order_of_the_search(monkeypatch, tmp_path):
    (tmp_path / "lib").mkdir()
    standalone = tmp_path / "lib" / "libtensorflow.so.2"
    standalone.touch()
    monkeypatch.setenv(locate_library.VARIABLE, str(tmp_path))
    assert locate_library.locate() == (str(standalone), locate_library.VARIABLE)
    monkeypatch.setenv(locate_library.VARIABLE, str(tmp_path / "typo"))
    with pytest.raises(tg.errors.LibraryError, match=locate_library.VARIABLE):
        locate_library.locate()
    monkeypatch.delenv(locate_library.VARIABLE)
    monkeypatch.setenv("CONDA_PREFIX", str(tmp_path))
    assert locate_library.locate().origin == "TensorFlow's wheel"
    monkeypatch.setattr(sys, "path", [])
    assert locate_library.locate().path == str(standalone)


def test_the_library_in_windows_wheels(tmp_path):
    (tmp_path / "python").mkdir()
    # 2.19 has only the first, and later wheels have both.
    for name in "_pywrap_tensorflow_internal.pyd", "_pywrap_tensorflow_common.dll":
        (tmp_path / "python" / name).touch()
        assert locate_library.library_at(str(tmp_path)) == str(tmp_path / "python" / name)


def test_a_file_that_is_not_the_library():
    child = run_python(
        """
        from tensorgraph.cli import main
        assert not tg.can_run() and main(["--version"]) == 0
        os.environ["TENSORGRAPH_LIBTENSORFLOW"] = np._core._multiarray_umath.__file__
        main(["--version"])
        """,
        TENSORGRAPH_LIBTENSORFLOW=shutil.__file__,
    )
    assert "libtensorflow: none. Cannot load" in child.stdout
    assert "lacks TF_Version" in child.stdout


def test_version_tells_the_library(capsys):
    assert main(["--version"]) == 0
    library = tg.library_info()
    assert f"libtensorflow {library.version} at {library.path}" in capsys.readouterr().out
