"""The command's CIFF and Parquet support, checked against ciff-toolkit and PyArrow."""

import itertools
import subprocess
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from server_process import build_executable, run_command

TEXTS = {"a": "moon moon tide", "b": "", "c": "sun tide"}


def test_ciff_toolkit_reads_an_export_and_writes_an_import(tmp_path: Path) -> None:
    read = pytest.importorskip("ciff_toolkit.read")
    write = pytest.importorskip("ciff_toolkit.write")
    records = [{"id": doc_id, "text": text} for doc_id, text in TEXTS.items()]
    run_command("build", tmp_path / "index", "-", records=records)
    run_command("export", tmp_path / "index", tmp_path / "exported.ciff")
    with read.CiffReader(tmp_path / "exported.ciff") as reader:
        header = reader.header
        postings_lists = list(reader.read_postings_lists())
        documents = list(reader.read_documents())

    counts: dict[str, dict[str, int]] = {doc_id: {} for doc_id in TEXTS}
    for postings_list in postings_lists:
        docs = itertools.accumulate(posting.docid for posting in postings_list.postings)
        for doc, posting in zip(docs, postings_list.postings, strict=True):
            counts[documents[doc].collection_docid][postings_list.term] = posting.tf
    assert counts == {doc_id: Counter(text.split()) for doc_id, text in TEXTS.items()}
    assert [document.doclength for document in documents] == [3, 0, 2]
    assert (header.num_docs, header.total_terms_in_collection) == (3, 5)

    with write.CiffWriter(tmp_path / "written.ciff") as writer:
        writer.write_header(header)
        writer.write_postings_lists(postings_lists)
        writer.write_documents(documents)
    run_command("build", tmp_path / "imported", tmp_path / "written.ciff")
    assert {row["id"]: row["terms"] for row in run_command("dump", tmp_path / "imported")} == counts


def test_a_parquet_page_with_a_wrong_checksum_is_an_error(tmp_path: Path) -> None:
    path = tmp_path / "rows.parquet"
    table = pa.table({"text": ["moon"]})
    pq.write_table(table, path, compression="none", write_page_checksum=True)
    assert len(run_command("rank", "moon", path)) == 1

    path.write_bytes(path.read_bytes().replace(b"moon", b"noon"))
    result = subprocess.run([build_executable(), "rank", "noon", path], capture_output=True)
    assert result.returncode == 1
    assert b"checksum mismatch" in result.stderr
