"""Behaviour in a Python process: imports, pickles, threads, forks and signals."""

import _thread
import gc
import itertools
import os
import pickle
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tfidf_index import Index, IndexWriter, TfidfError, TfidfVectorizer, UnknownIdError

TEXTS = [f"cat w{number % 7} w{number % 11} w{number}" for number in range(20_000)]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return Index.build(tmp_path_factory.mktemp("index"), TEXTS)


def test_searching_imports_no_numerical_library(index):
    program = (
        "import sys; from tfidf_index import *; Index(sys.argv[1]).search('cat');"
        "assert not {'numpy', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, *index.paths], check=True)


def test_everything_pickles(index):
    def copy(value):
        return pickle.loads(pickle.dumps(value))

    hits = index.search("w3")
    assert copy(index).search("w3") == copy(hits) == hits
    assert copy(index.explain("w3", hits[0].id)).score == hits[0].score
    assert bytes(copy(index.statistics())) == bytes(index.statistics())
    assert str(copy(UnknownIdError("no such id"))) == "no such id"


def test_threads_share_an_index(index):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(index.search, TEXTS[:200])) == index.search_many(TEXTS[:200])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_works_and_cannot_use_its_parents_writer(index, tmp_path):
    hits = index.search_many(TEXTS[:50])
    shape = TfidfVectorizer().fit_transform(TEXTS).shape
    writer = IndexWriter.create(tmp_path / "parent")
    writer.add(TEXTS)

    if (child := os.fork()) == 0:
        status = 1
        try:
            assert index.search_many(TEXTS[:50]) == hits
            assert Index.build(tmp_path / "child", TEXTS).search_many(TEXTS[:50]) == hits
            assert TfidfVectorizer().fit_transform(TEXTS).shape == shape
            with pytest.raises(TfidfError, match="another thread or process"):
                writer.commit()
            writer.close()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0
    assert writer.commit().documents == len(TEXTS)
    Index(tmp_path / "parent").verify()


@pytest.fixture
def interruptible():
    """A shell starts its background jobs with SIGINT ignored, and Python leaves it so."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
@pytest.mark.parametrize(
    "long_call",
    [
        lambda index, path: index.search_many(itertools.repeat("cat w1", 10**6), k=1),
        lambda index, path: Index.build(path, itertools.repeat("cat " * 10_000, 10**5)),
        lambda index, path: TfidfVectorizer().fit(itertools.repeat("cat " * 10_000, 10**5)),
    ],
    ids=["search_many", "build", "fit"],
)
def test_ctrl_c_stops_a_long_call(index, tmp_path, long_call):
    """The timer's thread runs only if the call releases the GIL."""
    gc.collect()  # A finalizer left by another test would swallow the interrupt.
    timer = threading.Timer(0.1, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        long_call(index, tmp_path / "long_call")
    assert not (tmp_path / "long_call").exists()


requires_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")


def start_program(source, *arguments):
    prelude = "import os, sys, threading, time\nfrom tfidf_index import *\n"
    command = [sys.executable, "-W", "ignore", "-c", prelude + textwrap.dedent(source), *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_program(source, *arguments):
    """Returns the output of a program, which must exit with status 0 and must not hang."""
    with start_program(source, *arguments) as process:
        try:
            output, _ = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 0
    return output


@requires_fork
@pytest.mark.parametrize("fork_at", [0, 3000], ids=["first batch", "later batch"])
def test_a_child_forked_during_a_build_can_exit(tmp_path, fork_at):
    program = """
        import signal

        def generate_documents():
            for number in range(4000):
                if number == int(sys.argv[2]):
                    if (child := os.fork()) == 0:
                        signal.alarm(60)
                        sys.exit(7)
                    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
                yield number, f"w{number}".ljust(1000)

        index = Index.build(sys.argv[1], generate_documents())
        index.verify()
        print(len(index))
    """
    assert run_program(program, tmp_path / "index", str(fork_at)).split() == ["7", "4000"]


@requires_fork
def test_a_child_forked_while_a_thread_derives_a_weighting_can_search(index):
    program = """
        import signal

        index, weightings = Index(sys.argv[1]), ["sklearn"]

        def derive_weightings():
            while True:
                weightings.append(f"bm25:b={1 / (len(weightings) + 1)}")
                index.prepare(weightings[-1])

        threading.Thread(target=derive_weightings, daemon=True).start()
        for _ in range(20):
            time.sleep(0.002)
            if (child := os.fork()) == 0:
                signal.alarm(30)
                os._exit(len(index.search("cat", weighting=weightings[-1])))
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 10
        print("done")
    """
    assert run_program(program, *index.paths) == "done\n"


@requires_fork
def test_a_killed_writer_leaves_no_lock_in_its_forked_workers(tmp_path):
    index = Index.build(tmp_path, [("a", "cat")])
    program = """
        writer = IndexWriter(sys.argv[1])
        if os.fork() == 0:
            print("forked", flush=True)
        sys.stdin.read()
        os._exit(0)
    """
    # The worker lives until the block closes its standard input.
    with start_program(program, tmp_path) as process:
        assert process.stdout.readline() == "forked\n"
        process.kill()
        process.wait()
        assert index.add([("b", "dog")]).documents == 2


@pytest.mark.parametrize(
    "call",
    [
        "Index.build(path, generate_documents())",
        "Index.build(path, ((n, [Decimal(n)] * 50) for n in itertools.count()))",
        "Index(sys.argv[2]).search_many(text for _, text in generate_documents())",
        "Index(sys.argv[2]).pairs(k=100)",
    ],
    ids=["generator", "conversion", "search_many", "pairs"],
)
def test_the_interpreter_exits_while_a_daemon_thread_is_in_a_call(index, tmp_path, call):
    program = f"""
        import itertools
        from decimal import Decimal

        path, started = sys.argv[1], threading.Event()

        def generate_documents():
            for number in itertools.count():
                time.sleep(0.001)
                yield number, "cat " * 10_000

        def run_call():
            started.set()
            {call}

        class SlowFinalizer:
            # Releases the GIL during finalization, so that the daemon thread requests it.
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        sys.slow_finalizer = SlowFinalizer()
        threading.Thread(target=run_call, daemon=True).start()
        started.wait()
        time.sleep(0.1)
        print("exiting")
    """
    assert run_program(program, tmp_path / "index", *index.paths) == "exiting\n"
