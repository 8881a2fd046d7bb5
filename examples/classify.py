"""Routes support messages with a scikit-learn pipeline. Only the vectorizer's import is new."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tfidf_index import TfidfVectorizer

TRAINING = [
    ("My card was charged the wrong amount", "billing"),
    ("Please send the invoice for March again", "billing"),
    ("I was charged after cancelling and want a refund", "billing"),
    ("The parcel has not arrived yet", "delivery"),
    ("The courier left my parcel at the wrong address", "delivery"),
    ("Tracking says delivered but nothing arrived", "delivery"),
    ("I forgot my password and cannot log in", "account"),
    ("How do I change the email on my account", "account"),
    ("The password reset link has expired", "account"),
]
NEW = ["I was charged twice", "Where is my parcel?", "Reset my password, please"]

texts, labels = zip(*TRAINING, strict=True)
model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LogisticRegression())
model.fit(texts, labels)

for text, label in zip(NEW, model.predict(NEW), strict=True):
    print(f"{label}: {text}")
