"""A PyTerrier transformer over an `Index`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

try:
    import pyterrier as pt
except ModuleNotFoundError as error:
    raise ImportError("this needs PyTerrier: pip install 'tfidf-index[pyterrier]'") from error

from tfidf_index import Index, SearchOptions

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Retriever"]


class Retriever(pt.Transformer):
    """Retrieves `num_results` documents for each query, or reranks an input that has `docno`.

    The other keywords are those of `Index.search_table`.
    """

    def __init__(
        self,
        index: Index,
        num_results: int = 1000,
        threads: int | None = None,
        **search_options: Unpack[SearchOptions],
    ) -> None:
        self.index, self.num_results, self.threads = index, num_results, threads
        self.search_options = search_options

    def transform(self, inp: Any) -> Any:
        """Adds `docno`, `score` and `rank`, from 0, to a frame of `qid` and `query`."""
        with pt.validate.any(inp) as validator:
            validator.query_frame(extra_columns=["query"], mode="retrieve")
            validator.result_frame(extra_columns=["query"], mode="rerank")
        return self._rerank(inp) if validator.mode == "rerank" else self._retrieve(inp)

    def _retrieve(self, queries: Any) -> Any:
        hits = self.index.search_table(
            queries["query"], self.num_results, threads=self.threads, **self.search_options
        )
        results = queries.iloc[hits["query_id"].to_numpy()].reset_index(drop=True)
        return results.assign(
            docno=hits["id"].cast("string").to_pandas(),
            score=hits["score"].to_numpy(),
            rank=hits["rank"].to_numpy() - 1,
        )

    def _rerank(self, results: Any) -> Any:
        results = results.reset_index(drop=True).assign(score=0.0)
        for query, rows in results.groupby("query", sort=False):
            scores = self.index.scores(query, rows["docno"], **self.search_options)
            results.loc[rows.index, "score"] = scores
        return pt.model.add_ranks(results).sort_values(["qid", "rank"], ignore_index=True)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.search_options.items())
        return f"TfidfRetriever(num_results={self.num_results}{options})"
