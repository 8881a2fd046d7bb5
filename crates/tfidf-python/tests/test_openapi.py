"""Checks `tfidf serve` against its OpenAPI document, and with Prometheus's parser."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from server_process import SAMPLE_FLAGS, load_sample, run_command, start_server

LABEL = 'release "7" \\ café'
# The schema cannot list an index's field names and ids, so the server rejects some requests that
# match it. It also accepts more forms than the schema shows, such as "5" for 5.
EXCLUDED_CHECKS = "positive_data_acceptance,negative_data_rejection"


@pytest.fixture(scope="module")
def index(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("sample")
    run_command("build", path, "-", *SAMPLE_FLAGS, "--label", LABEL, records=load_sample())
    return path


def fetch_text(url: str) -> str:
    with build_opener(ProxyHandler({})).open(url) as response:
        return str(response.read().decode())


@pytest.fixture(scope="module")
def url(index: Path) -> Iterator[str]:
    with start_server(index) as url:
        yield url


def test_schemathesis_finds_no_failure(url: str, tmp_path: Path) -> None:
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}openapi.json"]
    command += ["--checks", "all", "--exclude-checks", EXCLUDED_CHECKS]
    command += ["--phases", "coverage,fuzzing", "--max-examples", "15", "--seed", "1"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_response_with_every_part_matches_its_schema(url: str) -> None:
    import schemathesis

    operation = schemathesis.openapi.from_url(f"{url}openapi.json")["/search"]["POST"]
    flags = dict.fromkeys(["typos", "count", "text", "snippets", "explain"], True)
    case = operation.Case(body={"q": "yaest bread", "facet": ["topic", "minutes", "day"], **flags})
    response = case.call()
    operation.validate_response(response)
    assert set(response.json()) == {"hits", "count", "facets", "correction", "micros"}


def test_prometheus_parses_the_metrics(url: str) -> None:
    fetch_text(f"{url}search?q=moon")
    families = text_string_to_metric_families(fetch_text(f"{url}metrics"))
    samples = {sample.name: sample for family in families for sample in family.samples}
    assert samples["tfidf_build_info"].labels["label"] == LABEL
    assert samples["tfidf_documents"].value == len(load_sample())
    assert {"tfidf_requests_total", "tfidf_request_seconds_bucket"} <= set(samples)


def test_flags_configure_synonyms_and_the_access_log(index: Path, tmp_path: Path) -> None:
    synonyms, log = tmp_path / "synonyms.txt", tmp_path / "access.log"
    synonyms.write_text("leaven => yeast\n")
    with start_server(index, "--synonyms", synonyms, "--access-log", log, "--log-queries") as url:
        hits = json.loads(fetch_text(f"{url}search?q=leaven"))["hits"]
    assert hits[0]["id"] == "yeast"
    assert json.loads(log.read_text())["q"] == "leaven"


def test_sigterm_right_after_start_up_exits_with_status_0(index: Path) -> None:
    for _ in range(20):
        with start_server(index) as url:
            assert url.startswith("http://127.0.0.1:")
