"""Groups texts with k-means, and names each group by the largest terms of its centroid."""

from sklearn.cluster import KMeans

from tfidf_index import TfidfVectorizer

TEXTS = [
    "Knead the dough, then let the dough rise overnight",
    "Wet dough and a hot oven give bread an open crumb",
    "Shape the dough and bake the bread in the oven",
    "A telescope shows the rings of the planet Saturn",
    "The planet's orbit was measured with a telescope",
    "Each moon keeps its own orbit around the planet",
    "The striker scored a late goal to win the match",
    "A penalty in the final match gave the only goal",
    "The keeper saved a penalty but let in one goal",
]

vectorizer = TfidfVectorizer(stop_words="english", min_df=2)
matrix = vectorizer.fit_transform(TEXTS)
clusters = KMeans(n_clusters=3, n_init=10, random_state=0).fit(matrix)

terms = vectorizer.get_feature_names_out()
for number, centroid in enumerate(clusters.cluster_centers_):
    size = (clusters.labels_ == number).sum()
    print(f"{size} texts about {', '.join(terms[(-centroid).argsort()[:3]])}")
