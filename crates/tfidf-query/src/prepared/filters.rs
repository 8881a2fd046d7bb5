//! Turns a request's filters, exclusions and document sets into matchers.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
    rc::Rc,
};

use tfidf_core::{
    DocId, Error, FieldType, FieldValue, QueryError, Result, Schema, ValueField,
    list_keyword_spellings,
};
use tfidf_format::dictionary;
use tfidf_text::{compose_text, decompose_text};

use super::{Compiler, PreparedQuery};
use crate::{
    Query,
    matcher::{Matcher, ValueCondition, ValuePredicate},
    query::QueryKind,
    request::{Comparison, Filter},
};

/// The conditions that a match must satisfy besides the query itself.
pub fn compile_filters<'a>(
    prepared: &mut PreparedQuery<'a>,
    query: &'a Query<'_>,
) -> Result<Vec<Matcher<'a>>> {
    let (options, mut clauses) = (prepared.options, Vec::new());
    let mut filters_by_field = BTreeMap::<&str, Vec<&Filter>>::new();
    options
        .filter
        .iter()
        .for_each(|filter| filters_by_field.entry(&filter.field).or_default().push(filter));
    for (name, filters) in filters_by_field {
        clauses.push(NamedField::find(prepared, name)?.compile_filters(&filters)?);
    }
    for words in &options.without {
        clauses.push(Compiler::compile_any_word(prepared, words)?.negate());
    }
    if let Some(set) = query.within {
        set.check_snapshot(prepared.searcher.snapshot())?;
        clauses.push(Matcher::Within(set));
    }
    if let Some(ids) = &options.within {
        clauses.push(find_docs(prepared, ids)?);
    }
    if !options.exclude.is_empty() {
        clauses.push(find_docs(prepared, &options.exclude)?.negate());
    }
    if let QueryKind::Like(doc) = query.kind {
        clauses.push(Matcher::Docs(vec![doc]).negate());
    }
    Ok(clauses)
}

/// Matches the documents with these ids. An id that the index lacks matches nothing.
fn find_docs<'a>(prepared: &PreparedQuery<'_>, ids: &[String]) -> Result<Matcher<'a>> {
    let mut docs: Vec<DocId> = Vec::with_capacity(ids.len());
    for id in ids {
        prepared.cancellation.check()?;
        docs.extend(prepared.searcher.snapshot().find(id)?);
    }
    docs.sort_unstable();
    docs.dedup();
    Ok(Matcher::Docs(docs))
}

/// The keyword, number or date field with this name.
pub fn find_value_field(schema: &Schema, name: &str) -> Result<ValueField> {
    schema.find_value_field(name).ok_or_else(|| Error::UnknownField {
        role: "filter field",
        name: name.chars().take(100).collect(),
        known: schema.value_fields().map(|(_, name)| name.to_owned()).collect(),
    })
}

/// Compiles conditions on one keyword, number or date field.
pub struct NamedField<'q, 'a> {
    query: &'q PreparedQuery<'a>,
    name: &'q str,
    field: ValueField,
}

impl<'q, 'a> NamedField<'q, 'a> {
    pub fn find(query: &'q PreparedQuery<'a>, name: &'q str) -> Result<Self> {
        Ok(Self { query, name, field: find_value_field(query.searcher.snapshot().schema(), name)? })
    }

    fn compile_filters(&self, filters: &[&Filter]) -> Result<Matcher<'a>> {
        let (mut included, mut excluded, mut intervals) =
            (None::<Vec<&str>>, Vec::new(), Vec::new());
        for filter in filters {
            let operands = filter.values.iter().map(String::as_str);
            match filter.comparison {
                Comparison::Equal => included.get_or_insert_default().extend(operands),
                Comparison::NotEqual => excluded.extend(operands),
                Comparison::Less => {
                    intervals.extend(operands.map(|x| (Bound::Unbounded, Bound::Excluded(x))))
                }
                Comparison::LessOrEqual => {
                    intervals.extend(operands.map(|x| (Bound::Unbounded, Bound::Included(x))))
                }
                Comparison::Greater => {
                    intervals.extend(operands.map(|x| (Bound::Excluded(x), Bound::Unbounded)))
                }
                Comparison::GreaterOrEqual => {
                    intervals.extend(operands.map(|x| (Bound::Included(x), Bound::Unbounded)))
                }
            }
        }
        let clauses = [
            included.map(|operands| self.match_any(operands)),
            (!excluded.is_empty()).then(|| self.match_any(excluded).map(Matcher::negate)),
            (!intervals.is_empty()).then(|| self.match_intervals(&intervals)),
        ];
        Ok(Matcher::and(clauses.into_iter().flatten().collect::<Result<Vec<_>>>()?))
    }

    /// Matches the documents that have one of these values.
    pub fn match_any(&self, mut operands: Vec<&str>) -> Result<Matcher<'a>> {
        operands.sort_unstable();
        operands.dedup();
        if self.field.field_type != FieldType::Keyword {
            let values = operands.into_iter().map(|operand| self.parse_operand(operand));
            return Ok(self.match_predicate(ValuePredicate::AnyOf(values.collect::<Result<_>>()?)));
        }
        // A keyword has postings, whose length sets the cost.
        let (mut postings, mut term) =
            (vec![Vec::new(); self.query.searcher.segments().len()], Vec::new());
        let forms = operands.into_iter().flat_map(|operand| {
            BTreeSet::from([operand.into(), compose_text(operand), decompose_text(operand)])
        });
        for spelling in forms.flat_map(|form| list_keyword_spellings(&form)) {
            self.query.cancellation.check()?;
            dictionary::filter_term(self.field.index, &spelling, &mut term);
            for (postings, segment) in postings.iter_mut().zip(self.query.searcher.segments()) {
                postings.extend(segment.lexicon().find(&term)?);
            }
        }
        Ok(Matcher::Keywords(self.field, postings))
    }

    /// Matches the documents that have a value in all these intervals.
    pub fn match_intervals(&self, intervals: &[(Bound<&str>, Bound<&str>)]) -> Result<Matcher<'a>> {
        let parse = |bound| match bound {
            Bound::Included(operand) => self.parse_operand(operand).map(Bound::Included),
            Bound::Excluded(operand) => self.parse_operand(operand).map(Bound::Excluded),
            Bound::Unbounded => Ok(Bound::Unbounded),
        };
        let intervals = intervals.iter().map(|&(lower, upper)| Ok((parse(lower)?, parse(upper)?)));
        Ok(self.match_predicate(ValuePredicate::InAll(intervals.collect::<Result<_>>()?)))
    }

    /// Matches the documents that have a keyword that matches `pattern`.
    pub fn match_pattern(&self, pattern: crate::expansion::Pattern) -> Result<Matcher<'a>> {
        match self.field.field_type {
            FieldType::Keyword => Ok(self.match_predicate(ValuePredicate::Matches(pattern))),
            _ => Err(self.unsupported("a wildcard or a fuzzy word", "a text or keyword field")),
        }
    }

    fn match_predicate(&self, predicate: ValuePredicate) -> Matcher<'a> {
        Matcher::Values(Rc::new(ValueCondition { field: self.field, predicate }))
    }

    fn parse_operand(&self, operand: &str) -> Result<FieldValue> {
        let (value, expected) = match self.field.field_type {
            FieldType::Number => (FieldValue::parse_number(operand), "a number, such as 1299.5"),
            FieldType::Date => {
                (FieldValue::parse_date(operand), "an ISO 8601 date, such as 2020-12-31")
            }
            _ => return Err(self.unsupported("a comparison", "a number or date field")),
        };
        let invalid = || {
            QueryError::option(
                "operand",
                operand,
                format!("{expected}, for the field {:?}", self.name),
            )
        };
        Ok(value.ok_or_else(invalid)?)
    }

    fn unsupported(&self, operation: &'static str, required: &'static str) -> Error {
        QueryError::FieldType { field: self.name.into(), operation, required }.into()
    }
}
