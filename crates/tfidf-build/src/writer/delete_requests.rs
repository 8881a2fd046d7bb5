//! The ids that a writer has been asked to delete.

use std::collections::HashMap;

/// All the requests to delete one id. A request applies to the documents that the writer had been
/// given before it, so its limit is the number of those.
pub struct DeleteRequest {
    /// The id's index in the order of first requests.
    index: usize,
    pub first_doc_limit: u32,
    pub last_doc_limit: u32,
}

/// One entry for each distinct id, so that a commit looks an id up once however often it is deleted.
#[derive(Default)]
pub struct DeleteRequests(HashMap<String, DeleteRequest>);

impl DeleteRequests {
    pub fn insert(&mut self, id: String, doc_limit: u32) {
        let index = self.0.len();
        let first = DeleteRequest { index, first_doc_limit: doc_limit, last_doc_limit: doc_limit };
        self.0.entry(id).or_insert(first).last_doc_limit = doc_limit;
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn list_in_order(&self) -> Vec<(&str, &DeleteRequest)> {
        let mut requests: Vec<_> = self.0.iter().map(|(id, request)| (&id[..], request)).collect();
        requests.sort_unstable_by_key(|(_, request)| request.index);
        requests
    }
}
