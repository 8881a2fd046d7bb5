"""Groups near-duplicate product listings with an exact similarity join. It needs PyArrow."""

from tempfile import TemporaryDirectory

from tfidf_index import Index

LISTINGS = {
    "p1": "Stainless steel kettle, 1.7 L, cordless",
    "p2": "Oak chopping board with juice groove",
    "p3": "Cordless kettle 1.7 L (stainless steel)",
    "p4": "Stainless steel whisk",
    "p5": "Chopping boards, oak, with juice grooves",
    "p6": "NEW stainless steel cordless kettle - 1.7 L",
}

with TemporaryDirectory() as directory:
    index = Index.build(directory, LISTINGS.items(), language="english")
    table = index.groups(min_score=0.8)

for group in table.group_by("group", use_threads=False).aggregate([("id", "list")]).to_pylist():
    print(", ".join(group["id_list"]))
