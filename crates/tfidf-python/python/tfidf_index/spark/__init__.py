"""Builds and searches the shards of one corpus, and matches tables, on PySpark.

Spark schedules, retries and shuffles. The driver handles only statistics and the names of
directories, on a file system that it and every executor mount at the same path.
"""

try:
    from tfidf_index.spark._build import build
    from tfidf_index.spark._directory import shards
    from tfidf_index.spark._match import match
    from tfidf_index.spark._search import search
except ModuleNotFoundError as error:
    raise ImportError("this needs PySpark and PyArrow: pip install 'tfidf-index[spark]'") from error

__all__ = ["build", "match", "search", "shards"]
