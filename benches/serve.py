"""Measures `tfidf serve` on loopback. Linux only. INDEX is not changed.

    python3 benches/serve.py target/release/tfidf INDEX QUERIES.tsv
    python3 benches/serve.py --soak target/release/tfidf INDEX QUERIES.tsv

The first loads the server with wrk, without and with swaps, beside `tfidf batch` on the same
cores. The server gets half of the cores, and wrk the other half.

The soak runs the server under a 2 GB address-space limit, with stalled readers, oversized requests
and commits. It fails if a search fails, a status is unexpected, or memory grows.
"""

import argparse
import collections
import contextlib
import http.client
import itertools
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

SWAP_COUNT = 20
BATCH_PASSES = 20
WRK_SCRIPT = """
local requests, position = {}, 0
function init(args)
  for path in io.lines(args[1]) do requests[#requests + 1] = wrk.format("GET", path) end
end
function request() position = position % #requests + 1; return requests[position] end
"""

ADDRESS_SPACE_BYTES = 2_000_000_000
STALLED_READER_COUNT = 75
LARGE_DOCUMENT_BYTES = 25 << 20
# The allowed rise of the median resident size, from the soak's second quarter to its last.
MAX_GROWTH_MEGABYTES = 64


@dataclass
class Server:
    pid: int
    port: int

    def send_request(
        self, path: str, body: str | None = None, headers: dict[str, str] | None = None
    ) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        with contextlib.closing(connection):
            connection.request("POST" if body else "GET", path, body, headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def get_metric(self, name: str) -> int:
        return int(find_match(rf"^{name} (\d+)", self.send_request("/metrics")[1]))

    def get_megabytes(self, key: str) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return round(int(find_match(rf"{key}:\s*(\d+)", status)) * 1024 / 1e6, 1)


@contextlib.contextmanager
def start_server(launcher: list[str], index: Path) -> Iterator[Server]:
    command = [*launcher, "serve", str(index), "--listen", "127.0.0.1:0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout
            port = urlsplit(json.loads(process.stdout.readline())["url"]).port
            yield Server(process.pid, port)
        finally:
            process.terminate()
        assert process.wait() == 0, f"the server exited with status {process.returncode}"


def find_match(pattern: str, text: str) -> str:
    return str(re.findall(pattern, text, re.M)[0])


def pin_command(cores: list[int], *command: object) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, cores)), *map(str, command)]


def read_queries(args: argparse.Namespace) -> list[str]:
    return [line.split("\t", 1)[1] for line in args.queries.read_text("utf-8").splitlines()]


def list_search_paths(args: argparse.Namespace) -> list[str]:
    return [f"/search?{urlencode({'q': q, 'k': args.k})}{args.extra}" for q in read_queries(args)]


def measure_batch_rate(args: argparse.Namespace, cores: list[int], directory: Path) -> float:
    queries = read_queries(args) * BATCH_PASSES
    lines = (f"{number}\t{query}\n" for number, query in enumerate(queries))
    (directory / "queries.tsv").write_text("".join(lines), "utf-8")
    arguments = ["batch", args.index, directory / "queries.tsv", "-k", args.k]
    start_time = time.perf_counter()
    subprocess.run(
        pin_command(cores, args.tfidf, *arguments), stdout=subprocess.DEVNULL, check=True
    )
    return len(queries) / (time.perf_counter() - start_time)


def start_wrk(
    server: Server, cores: list[int], seconds: int, directory: Path
) -> subprocess.Popen[str]:
    flags = [f"-t{len(cores)}", f"-c{32 * len(cores)}", f"-d{seconds}s", "--latency"]
    target = [f"http://127.0.0.1:{server.port}/", "--", directory / "paths"]
    command = pin_command(cores, "wrk", *flags, "-s", directory / "cycle.lua", *target)
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def print_wrk_report(name: str, wrk: subprocess.Popen[str], batch_rate: float) -> None:
    text = wrk.communicate()[0]
    rate = float(find_match(r"Requests/sec:\s*(\S+)", text))
    p99 = find_match(r" 99%\s*(\S+)", text)
    failures = "; ".join(re.findall(r"Socket errors.*|Non-2xx.*", text)) or "none failed"
    print(f"{name}: {rate:,.0f} a second, {rate / batch_rate:.2f} of batch, p99 {p99}, {failures}")


def measure_throughput(args: argparse.Namespace, directory: Path) -> None:
    cores, seconds = sorted(os.sched_getaffinity(0)), args.seconds or 16
    server_cores, client_cores = cores[: len(cores) // 2], cores[len(cores) // 2 :]
    (directory / "paths").write_text("\n".join(list_search_paths(args)))
    (directory / "cycle.lua").write_text(WRK_SCRIPT)

    # A commit that changes nothing makes a second generation to swap with.
    copy, link = shutil.copytree(args.index, directory / "copy"), directory / "live"
    subprocess.run([args.tfidf, "merge", copy, "--json"], stdout=subprocess.DEVNULL, check=True)
    link.symlink_to(args.index.resolve())

    batch_rate = max(measure_batch_rate(args, server_cores, directory) for _ in range(2))
    print(f"batch on {len(server_cores)} core(s): {batch_rate:,.0f} a second")
    with start_server(pin_command(server_cores, args.tfidf), link) as server:
        print_wrk_report("serve", start_wrk(server, client_cores, 4, directory), batch_rate)
        wrk, samples = start_wrk(server, client_cores, seconds, directory), []
        start_time = time.monotonic()
        for swap in range(1, SWAP_COUNT + 1):
            (directory / "next").symlink_to(copy if swap % 2 else args.index.resolve())
            (directory / "next").replace(link)
            next_time = start_time + swap * seconds / (SWAP_COUNT + 1)
            while server.get_metric("tfidf_swaps_total") < swap or time.monotonic() < next_time:
                assert wrk.poll() is None, "the load ended before the swaps; raise --seconds"
                time.sleep(0.02)
            samples.append((server.get_megabytes("RssAnon"), server.get_megabytes("RssFile")))
        print_wrk_report(f"serve across {SWAP_COUNT} swaps", wrk, batch_rate)
        for kind, sizes in zip(["anonymous", "mapped"], zip(*samples, strict=True), strict=True):
            print(f"{kind} MB after each swap:", *sizes)


def run_soak(args: argparse.Namespace, directory: Path) -> None:
    index = shutil.copytree(args.index, directory / "index")

    def commit_document(document_id: str, text: str) -> None:
        record = json.dumps({"id": document_id, "text": text}).encode()
        subprocess.run(
            [args.tfidf, "add", index, "-"], input=record, capture_output=True, check=True
        )

    commit_document("soak-large", "soak " * (LARGE_DOCUMENT_BYTES // 5))
    paths, commit_numbers = itertools.cycle(list_search_paths(args)), itertools.count()
    huge_filter = json.dumps({"q": "a", "filter": {"f" * 100_000: [1] * 100_000}})
    readers: collections.deque[socket.socket] = collections.deque()
    delays: list[float] = []
    samples: list[float] = []
    totals: list[float] = []

    def stall_reader() -> int:
        """Reads only a status line. The oldest reader disconnects, if there are too many."""
        if len(readers) == STALLED_READER_COUNT:
            readers.popleft().close()
        readers.append(socket.create_connection(("127.0.0.1", server.port), timeout=30))
        readers[-1].sendall(b"GET /get?id=soak-large HTTP/1.1\r\nHost: localhost\r\n\r\n")
        return int(readers[-1].recv(12, socket.MSG_WAITALL)[9:])

    def commit_and_find() -> int:
        term = f"soakterm{next(commit_numbers)}x"
        commit_document("soak-small", term)
        start_time = time.monotonic()
        while "soak-small" not in (response := server.send_request(f"/search?q={term}"))[1]:
            assert response[0] == 200 and time.monotonic() < start_time + 30, response
            time.sleep(0.01)
        delays.append(time.monotonic() - start_time)
        return response[0]

    def sample_memory() -> int:
        totals.append(server.get_megabytes("RssAnon"))
        samples.append(totals[-1] - server.get_metric("tfidf_pending_bytes") / 1e6)
        return server.send_request("/health")[0]

    def get_status(path: str, body: str | None = None, **headers: str) -> int:
        return server.send_request(path, body, headers)[0]

    # The name, action, interval in seconds and expected statuses of each client.
    clients: list[tuple[str, Callable[[], int], float, set[int]]] = [
        ("search", lambda: get_status(next(paths)), 0.002, {200}),
        ("stalled reader", stall_reader, 0.15, {200, 503}),
        ("5 MB body", lambda: get_status("/search", " " * 5_000_000), 0.2, {413}),
        ("100 kB header", lambda: get_status("/health", padding="x" * 100_000), 0.2, {431}),
        ("300 kB filter", lambda: get_status("/search", huge_filter), 0.2, {400}),
        ("commit", commit_and_find, 1, {200}),
        ("health", sample_memory, 0.25, {200}),
    ]

    def repeat_action(action: Callable[[], int], interval: float) -> collections.Counter[int]:
        statuses: collections.Counter[int] = collections.Counter()
        while time.monotonic() < end_time:
            statuses[action()] += 1
            time.sleep(interval)
        return statuses

    launcher = ["prlimit", f"--as={ADDRESS_SPACE_BYTES}", str(args.tfidf)]
    with start_server(launcher, index) as server, ThreadPoolExecutor(len(clients)) as pool:
        end_time = time.monotonic() + (args.seconds or 60)
        futures = [
            pool.submit(repeat_action, action, interval) for _, action, interval, _ in clients
        ]
        results = [future.result() for future in futures]
        for reader in readers:
            reader.close()

    has_failed = False
    for (name, _, _, expected), statuses in zip(clients, results, strict=True):
        print(f"{name}: requests by status {dict(statuses)}")
        has_failed |= not set(statuses) <= expected
    size = len(samples) // 4
    for name, values in {"anonymous MB": totals, "outside pending responses": samples}.items():
        medians = [statistics.median(values[n * size : (n + 1) * size]) for n in range(4)]
        rounded = " ".join(f"{median:.0f}" for median in medians)
        print(f"{name}: median of each quarter {rounded}, maximum {max(values):.0f}")
        has_failed |= medians[3] > medians[1] + MAX_GROWTH_MEGABYTES
    print(f"commit delay: median {statistics.median(delays):.2f} s, maximum {max(delays):.2f} s")
    if has_failed:
        sys.exit("the soak failed")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--soak", action="store_true")
    for name in ["tfidf", "index", "queries"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument(
        "--seconds", type=int, help="the duration (default: 16, or 60 for the soak)"
    )
    parser.add_argument("--extra", default="", help="more parameters, such as '&snippets'")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmark = run_soak if arguments.soak else measure_throughput
        run_benchmark(arguments, Path(temporary_directory))
