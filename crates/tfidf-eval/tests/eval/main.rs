//! Evaluation files, measures and fusion, through the public interface.

mod files;
mod measures;

#[track_caller]
fn assert_error<T: std::fmt::Debug>(result: Result<T, tfidf_eval::Error>, phrases: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?} in {message:?}");
}
