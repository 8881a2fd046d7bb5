"""The retrievers, in the real frameworks and under their own test suites."""

import asyncio
import tempfile
from datetime import date

import pandas as pd
import pyterrier as pt
import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever
from pyterrier import testing

from tfidf_index import Index, InputError, langchain, llama_index, pyterrier

DOCUMENTS = [
    {"id": number, "text": text, "topic": topic, "day": date(2020, 1, number)}
    for number, text, topic in [
        (1, "the cat sat", "pets"),
        (2, "a cat and a dog", "pets"),
        (3, "the cat nebula is far from the moon", "space"),
        (4, "the moon", "space"),
    ]
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    fields = {"filter_fields": "topic", "store_fields": "topic", "date_fields": "day"}
    return Index.build(tmp_path_factory.mktemp("index"), DOCUMENTS, **fields)


class TestLangChainSuite(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def _set_index(self, index):
        self.index = index

    @property
    def retriever_constructor(self):
        return langchain.TfidfRetriever

    @property
    def retriever_constructor_params(self):
        return {"index": self.index, "k": 2}

    @property
    def retriever_query_example(self):
        return "cat"


def test_langchain_documents_are_the_hits(index):
    retriever = langchain.TfidfRetriever(index=index, search_options={"weighting": "bm25"})
    [hit] = index.search("cat", weighting="bm25", filter="topic=space")
    [document] = retriever.invoke("cat", filter="topic=space")
    assert (document.id, document.page_content) == (hit.id, hit.text)
    metadata = {"topic": "space", "day": "2020-01-03T00:00:00+00:00", "score": hit.score}
    assert document.metadata == metadata
    assert asyncio.run(retriever.ainvoke("cat", filter="topic=space")) == [document]
    assert (retriever | len).batch(["cat", "moon"]) == [3, 2]


def test_a_retriever_needs_stored_text(tmp_path):
    retriever = langchain.TfidfRetriever(index=Index.build(tmp_path, ["cat"], store_text=False))
    with pytest.raises(InputError, match="store_text=False"):
        retriever.invoke("cat")


def test_llama_index_nodes_are_the_hits(index):
    retriever = llama_index.TfidfRetriever(index=index, similarity_top_k=3, weighting="bm25")
    nodes = retriever.retrieve("cat")
    expected = [(hit.id, hit.score, hit.text) for hit in index.search("cat", weighting="bm25")]
    assert [(node.node_id, node.score, node.text) for node in nodes] == expected
    assert nodes[0].metadata["topic"] == "pets"
    assert asyncio.run(retriever.aretrieve("cat")) == nodes

    space = llama_index.TfidfRetriever(index=index, filter="topic=space")
    fusion = QueryFusionRetriever(
        [retriever, space], MockLLM(), mode="reciprocal_rerank", num_queries=1, use_async=False
    )
    assert fusion.retrieve("cat")[0].node_id == "3"


@pytest.mark.filterwarnings("ignore::UserWarning")
class TestPyTerrierSuite(testing.TransformerTestCase):
    @pytest.fixture(autouse=True)
    def _disable_documentation_download(self, monkeypatch):
        monkeypatch.setattr(pt.documentation, "url_for_class", lambda _: None)

    @classmethod
    def get_transformer(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        return pyterrier.Retriever(index=Index.build(directory.name, DOCUMENTS))


TOPICS = pd.DataFrame({"qid": ["q1", "q2"], "query": ["cat", "moon"], "note": ["x", "y"]})


def test_pyterrier_retrieves_and_reranks(index):
    tfidf, bm25 = pyterrier.Retriever(index=index), pyterrier.Retriever(index, weighting="bm25")
    expected = [
        (qid, query, note, hit.id, hit.score, rank)
        for qid, query, note in TOPICS.itertuples(index=False)
        for rank, hit in enumerate(index.search(query, weighting="bm25"))
    ]
    for pipeline in [bm25, tfidf >> bm25]:
        results = pipeline(TOPICS)[["qid", "query", "note", "docno", "score", "rank"]]
        assert list(results.itertuples(index=False, name=None)) == expected


def test_pyterrier_experiment(index):
    qrels = pd.DataFrame({"qid": ["q1", "q2"], "docno": ["1", "3"], "label": [1, 1]})
    results = pt.Experiment([pyterrier.Retriever(index=index)], TOPICS, qrels, ["recip_rank"])
    assert results["recip_rank"].tolist() == [(1 + 1 / 2) / 2]
