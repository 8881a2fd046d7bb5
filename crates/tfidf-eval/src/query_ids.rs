//! Matches query ids that topics and judgements spell differently.

use std::collections::{HashMap, HashSet};

/// For each of `judged_ids`, the index of the same query in `query_ids`.
///
/// Equal ids match. Otherwise ids match if they end in the same number, as `MB001`, `001` and `1`
/// do, and no other id on either side has that number. Two different prefixes never match.
pub fn match_query_ids(judged_ids: &[&str], query_ids: &[&str]) -> Vec<Option<usize>> {
    let indexes: HashMap<_, _> = query_ids.iter().copied().zip(0..).collect();
    let (judged_numbers, query_numbers) =
        (index_unique_numbers(judged_ids), index_unique_numbers(query_ids));
    let match_number = |judged_id| {
        let (prefix, number) = split_number(judged_id)?;
        let index = *query_numbers.get(number).filter(|_| judged_numbers.contains_key(number))?;
        let (query_prefix, _) = split_number(query_ids[index])?;
        (prefix.is_empty() || query_prefix.is_empty() || prefix == query_prefix).then_some(index)
    };
    judged_ids.iter().map(|&id| indexes.get(id).copied().or_else(|| match_number(id))).collect()
}

/// The prefix of `id`, which has no digit, and the number after it, without leading zeros.
fn split_number(id: &str) -> Option<(&str, &str)> {
    let (prefix, digits) = id.split_at(id.find(|c: char| c.is_ascii_digit())?);
    digits
        .bytes()
        .all(|byte| byte.is_ascii_digit())
        .then(|| (prefix, digits.trim_start_matches('0')))
}

/// Maps each number that exactly one of `ids` has to the index of that id.
fn index_unique_numbers<'a>(ids: &[&'a str]) -> HashMap<&'a str, usize> {
    let (mut indexes, mut repeated) = (HashMap::new(), HashSet::new());
    for (index, id) in ids.iter().enumerate() {
        if let Some((_, number)) = split_number(id)
            && indexes.insert(number, index).is_some()
        {
            repeated.insert(number);
        }
    }
    indexes.retain(|number, _| !repeated.contains(number));
    indexes
}
