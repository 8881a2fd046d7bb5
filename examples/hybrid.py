"""Hybrid retrieval: fuses the index's lexical ranking with a dense one.

BM25 scores have no upper bound and cosines lie in a narrow band, so adding them would let one side
decide alone. Reciprocal rank fusion uses only the ranks, and is therefore right for any weighting.
"""

from tempfile import TemporaryDirectory

from tfidf_index import Index, fuse

DOCUMENTS = {
    "repair": "Mending a puncture in a bicycle tyre",
    "tyre-code": "What the code 700x28 on a tyre means",
    "flat": "Renting a flat in the city",
    "chain": "Oiling a bicycle chain",
    "patch": "Patching an inner tube",
}
QUERY = "fix a flat 700x28 tyre"
# In your program, these are the best (id, cosine) pairs of an embedding model or a vector database.
DENSE_HITS = [("repair", 0.82), ("patch", 0.79), ("chain", 0.45), ("tyre-code", 0.40)]

with TemporaryDirectory() as index_directory:
    index = Index.build(index_directory, DOCUMENTS.items(), language="english", weighting="bm25")
    lexical_hits = [(hit.id, hit.score) for hit in index.search(QUERY, k=100)]

for rank, (document_id, _) in enumerate(fuse([DENSE_HITS, lexical_hits]), start=1):
    print(f"{rank}. {document_id}")
