"""A LangChain retriever over an `Index`."""

from __future__ import annotations

from typing import Any

try:
    from langchain_core.callbacks import (
        AsyncCallbackManagerForRetrieverRun,
        CallbackManagerForRetrieverRun,
    )
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
    from pydantic import ConfigDict, Field
except ModuleNotFoundError as error:
    raise ImportError("this needs LangChain: pip install 'tfidf-index[langchain]'") from error

from tfidf_index import Index
from tfidf_index._retrieval import read_passage

__all__ = ["TfidfRetriever"]


class TfidfRetriever(BaseRetriever):
    """Returns the best `k` hits as documents, whose metadata has their fields and `score`.

    `search_options` contains keywords of `Index.search`. Keywords of `invoke` override them:

        retriever = TfidfRetriever(index=Index("kb.idx"), search_options={"weighting": "bm25"})
        retriever.invoke("reset a password", k=2, filter={"lang": "en"})
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    index: Index
    k: int = 4
    search_options: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        options = {"k": self.k, **self.search_options, **options}
        # LangChain passes its own keyword `verbose` on to retrievers.
        options.pop("verbose", None)
        documents = []
        for hit in self.index.search(query, **options):
            text, fields = read_passage(hit)
            documents.append(Document(text, id=hit.id, metadata={**fields, "score": hit.score}))
        return documents

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        search = self._get_relevant_documents
        return await run_in_executor(
            None, search, query, run_manager=run_manager.get_sync(), **options
        )
