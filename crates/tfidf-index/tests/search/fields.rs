//! Filters on typed fields, and requests as JSON.

use serde_json::{Value, json};
use tfidf_index::{CancellationToken, Error, SearchRequest};

use super::*;

fn build_shop() -> (Index, TempDir) {
    let rows = [
        ("a", "sony", "9007199254740993", "2020-01-01"),
        ("b", "sony", "9007199254740992.0", "2020-06-30T23:00:00-02:00"),
        ("c", "acme", "399.0", "1999-12-31"),
        ("d", "399.0", "-0.5", ""),
    ];
    let documents = rows.map(|(id, brand, price, day)| {
        Document::new(id, "radio").field("brand", brand).field("price", price).field("day", day)
    });
    build_index(
        &IndexBuilder::new().filter_field("brand").number_field("price").date_field("day"),
        documents,
    )
}

fn execute(index: &Index, request: Value) -> Result<Value, String> {
    let request: SearchRequest =
        serde_json::from_value(request).map_err(|error| error.to_string())?;
    Ok(json!(index.execute(&request).map_err(|error| error.to_string())?))
}

#[test]
fn comparisons_are_exact_in_every_spelling_of_a_filter() {
    let (index, _directory) = build_shop();
    for (filter, expected) in [
        (json!("price>9007199254740992"), "a"),
        (json!("price = 399"), "c"),
        (json!(["price>=-0.5", "price<399"]), "d"),
        (json!({"price": {">": 0, "!=": 399}}), "ab"),
        (json!({"price": [399, -0.5], "brand": "acme"}), "c"),
        (json!({"brand": []}), ""),
        (json!(["brand=acme", "brand=399"]), "cd"),
        (json!("brand!=sony"), "cd"),
        (json!("day>=2020-07-01"), "b"),
        (json!("day!=2020-01-01"), "bcd"),
    ] {
        let response = execute(&index, json!({"q": "radio", "filter": filter})).unwrap();
        let ids: String = response["hits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| hit["id"].as_str().unwrap())
            .collect();
        assert_eq!(ids, expected, "{filter}");
    }
    for (query, expected) in [
        ("day:[2020-01-01 TO *]", "ab"),
        ("day:{2020-01-01T00:00:00Z TO *}", "b"),
        ("day:2020-07-01T01:00:00Z", "b"),
        ("price:-0.5", "d"),
        ("price:<0", "d"),
        ("brand:so*", "ab"),
        ("* -day:*", "d"),
    ] {
        assert_eq!(list_matches(&index, &Query::syntax(query)).concat(), expected, "{query}");
    }
}

#[test]
fn a_request_that_cannot_be_answered_names_the_cause() {
    let (index, _directory) = build_shop();
    let words: Vec<_> = (0..300).map(|number| format!("w{number}")).collect();
    for (request, cause) in [
        (json!({"q": "radio", "filter": "brand>a"}), "needs a number or date field"),
        (json!({"q": "radio", "filter": "price>1,5"}), "expected a number"),
        (json!({"q": "radio", "filter": "day>31.12.2020"}), "ISO 8601"),
        (json!({"q": "radio", "filter": "colour=red"}), "\"colour\""),
        (json!({"q": "radio", "filter": {"price": {"~": 1}}}), "invalid operator"),
        (json!({"q": "radio", "filter": {"brand": {}}}), "expected a string or a number"),
        (json!({"q": words.join(" "), "synonyms": words.join(",")}), "synonyms of a query"),
        (json!({"q": "absent", "sort": "colour"}), "\"colour\""),
        (json!({"q": "absent", "facet": "colour"}), "\"colour\""),
        (json!({"q": "absent", "collapse": "colour"}), "\"colour\""),
        (json!({"q": "absent", "boost": {"colour": 2}}), "\"colour\""),
        (json!({"q": "radio", "filters": "brand=sony"}), "unknown field `filters`"),
        (json!({"q": "radio", "id": "a"}), "either q or id"),
    ] {
        let message = execute(&index, request).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_response_has_numbers_as_numbers_and_complete_facets() {
    let (index, _directory) = build_shop();
    let request = json!({"q": "*", "syntax": true, "k": 1, "sort": "day", "exclude": "d", "facet": "brand", "text": true});
    let hit = json!({"id": "c", "score": 0.0, "text": "radio", "fields": {"price": [399], "day": ["1999-12-31T00:00:00Z"]}});
    let facet = json!({"field": "brand", "values": [{"value": "sony", "count": 2}, {"value": "acme", "count": 1}]});
    assert_eq!(
        execute(&index, request).unwrap(),
        json!({"hits": [hit], "count": 3, "facets": [facet]})
    );
}

#[test]
fn a_search_stops_at_its_token_and_at_its_response_limit() {
    let (index, _directory) = build_shop();
    let token = CancellationToken::new();
    let query = Query::text("radio").cancellation(token.clone());
    assert!(matches!(
        index.respond(&query.clone().max_response_bytes(10)),
        Err(Error::Limit { .. })
    ));
    assert_eq!(index.respond(&query).unwrap().hits.len(), 4);
    token.cancel();
    assert!(matches!(index.respond(&query), Err(Error::Cancelled)));
    assert!(matches!(index.suggest_with("rad", 1, &token), Err(Error::Cancelled)));
}

#[test]
fn a_keyword_matches_with_its_accents_composed_or_not() {
    let cities = ["Z\u{fc}rich", "Zu\u{308}rich", "Zurich"];
    let documents = cities.map(|city| Document::new(city, "lake").field("city", city));
    let (index, _directory) = build_index(&IndexBuilder::new().filter_field("city"), documents);
    for city in &cities[..2] {
        assert_eq!(list_matches(&index, &Query::text("lake").filter("city", *city)), cities[..2]);
    }
}
