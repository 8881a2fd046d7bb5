"""A LlamaIndex retriever over an `Index`."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

try:
    from llama_index.core.base.base_retriever import BaseRetriever
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode
except ModuleNotFoundError as error:
    raise ImportError("this needs LlamaIndex: pip install 'tfidf-index[llama-index]'") from error

from tfidf_index import Index, SearchOptions
from tfidf_index._retrieval import read_passage

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["TfidfRetriever"]


class TfidfRetriever(BaseRetriever):
    """Returns the best `similarity_top_k` hits as nodes, whose metadata has their fields.

    The other keywords are those of `Index.search`.
    """

    def __init__(
        self,
        index: Index,
        similarity_top_k: int = 2,
        callback_manager: CallbackManager | None = None,
        **search_options: Unpack[SearchOptions],
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self.index, self.similarity_top_k = index, similarity_top_k
        self.search_options = search_options

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self.index.search(
            query_bundle.query_str, self.similarity_top_k, **self.search_options
        )
        nodes = []
        for hit in hits:
            text, fields = read_passage(hit)
            node = TextNode(id_=hit.id, text=text, metadata=fields)
            nodes.append(NodeWithScore(node=node, score=hit.score))
        return nodes

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)
