//! Turns a query's text or tree into scoring terms and a matcher.

mod words;

use tfidf_core::{
    Error, FieldType, QueryError, Result,
    limits::{QUERY_CLAUSES, QUERY_PATTERNS},
};
use tfidf_text::{Analyzer, TokenKind, Word};

use self::words::apply_corrections;
use super::{PreparedQuery, filters::NamedField};
use crate::{
    expansion::Pattern,
    matcher::{Matcher, Phrase},
    parser::parse_query,
    term_table::TermSource,
    tree::{Occur, PatternPart, QueryNode},
};

/// What a node inherits from its ancestors.
#[derive(Clone, Copy)]
struct Context<'t> {
    field: Field<'t>,
    /// The factor on query weights; `None` under a negation, where words do not score.
    boost: Option<f64>,
}

#[derive(Clone, Copy)]
enum Field<'t> {
    AnyText,
    /// The text field with this index.
    Text(usize),
    /// The keyword, number or date field with this name.
    Values(&'t str),
}

impl Context<'_> {
    const ROOT: Self = Self { field: Field::AnyText, boost: Some(1.0) };

    fn text_field(self) -> Option<usize> {
        if let Field::Text(index) = self.field { Some(index) } else { None }
    }
}

pub struct Compiler<'q, 'a> {
    query: &'q mut PreparedQuery<'a>,
    analyzer: &'a Analyzer,
    needs_scores: bool,
    pattern_count: u64,
    synonym_count: u64,
    /// Each misspelt word with its likeliest correction, in the order of the query.
    corrections: Vec<(String, String)>,
}

impl<'q, 'a> Compiler<'q, 'a> {
    fn new(query: &'q mut PreparedQuery<'a>, needs_scores: bool) -> Self {
        let analyzer = query.searcher.analyzer();
        Self {
            query,
            analyzer,
            needs_scores,
            pattern_count: 0,
            synonym_count: 0,
            corrections: Vec::new(),
        }
    }

    /// Adds the scoring terms of a query's text, and returns its matcher.
    pub fn compile_query(
        query: &'q mut PreparedQuery<'a>,
        text: &str,
        needs_scores: bool,
    ) -> Result<Matcher<'a>> {
        let options = query.options;
        let mut compiler = Self::new(query, needs_scores);
        let matcher = if options.syntax {
            compiler
                .compile_node(&parse_query(text, options.all)?, Context::ROOT)?
                .unwrap_or(Matcher::NONE)
        } else {
            compiler.compile_plain_text(text)?
        };
        compiler.query.correction = apply_corrections(text, &compiler.corrections);
        Ok(matcher)
    }

    /// Matches the documents that contain any word of `text`, which does not score.
    pub fn compile_any_word(query: &'q mut PreparedQuery<'a>, text: &str) -> Result<Matcher<'a>> {
        query.cancellation.check()?;
        let mut compiler = Self::new(query, false);
        let words = compiler.analyzer.split_words(text);
        Ok(Matcher::or(words.iter().map(|word| compiler.match_word(word, None))))
    }

    fn compile_plain_text(&mut self, text: &str) -> Result<Matcher<'a>> {
        let options = self.query.options;
        if !(options.all || options.prefix || options.typos || options.synonyms.is_some()) {
            self.add_scoring_words(text, Context::ROOT);
            return Ok(Matcher::AnyScoringTerm);
        }
        let words = self.compile_words(text, Context::ROOT, options.prefix)?;
        if options.all && !words.is_empty() {
            let is_literal = words.iter().all(|word| matches!(word, Matcher::Term(_)));
            return Ok(Matcher::and(
                words.into_iter().chain(is_literal.then_some(Matcher::AnyScoringTerm)),
            ));
        }
        // An expansion also matches through its terms that do not score.
        let Matcher::Or(mut clauses) =
            Matcher::or(words.into_iter().chain([Matcher::AnyScoringTerm]))
        else {
            return Ok(Matcher::AnyScoringTerm);
        };
        clauses
            .retain(|clause| matches!(clause, Matcher::Expansion { .. } | Matcher::AnyScoringTerm));
        Ok(Matcher::or(clauses))
    }

    /// Returns `None` for a node with no terms, such as a stop word, which its parent ignores.
    fn compile_node(
        &mut self,
        node: &QueryNode,
        context: Context<'_>,
    ) -> Result<Option<Matcher<'a>>> {
        let matcher = match (node, context.field) {
            (QueryNode::Boolean(clauses), _) => return self.compile_boolean(clauses, context),
            (QueryNode::Boost { factor, node }, _) => {
                let boost = context.boost.map(|boost| (boost * factor).min(super::MAX_WEIGHT));
                return self.compile_node(node, Context { boost, ..context });
            }
            (QueryNode::Field { name, node }, _) => {
                return self
                    .compile_node(node, Context { field: self.find_field(name)?, ..context });
            }
            (leaf, Field::Values(name)) => self.compile_value_leaf(leaf, name)?,
            (QueryNode::All, Field::AnyText) => Matcher::ALL,
            (QueryNode::All, Field::Text(_)) => {
                let pattern = Pattern::from_parts(&[PatternPart::AnyString])?;
                self.compile_pattern(
                    pattern,
                    "*",
                    TermSource::Wildcard,
                    Context { boost: None, ..context },
                )?
            }
            (QueryNode::Word { text, is_last }, _) => {
                let words =
                    self.compile_words(text, context, *is_last && self.query.options.prefix)?;
                return Ok((!words.is_empty()).then(|| Matcher::and(words)));
            }
            (QueryNode::Phrase { text, slop }, _) => {
                return self.compile_phrase(text, *slop, context);
            }
            (QueryNode::Wildcard(parts), _) => {
                let normalize = |part: &PatternPart| match part {
                    PatternPart::Literal(text) => {
                        PatternPart::Literal(self.analyzer.normalize_word(text))
                    }
                    wildcard => wildcard.clone(),
                };
                let pattern =
                    Pattern::from_parts(&parts.iter().map(normalize).collect::<Vec<_>>())?;
                let text: String = parts.iter().map(PatternPart::as_str).collect();
                self.compile_pattern(pattern, &text, TermSource::Wildcard, context)?
            }
            (QueryNode::Fuzzy { word, max_edits }, _) => {
                let pattern = Pattern::fuzzy(&self.analyzer.normalize_word(word), *max_edits)?;
                self.compile_pattern(pattern, word, TermSource::Typo, context)?
            }
            (QueryNode::Range { .. }, _) => return Err(QueryError::RangeOnText.into()),
        };
        Ok(Some(matcher))
    }

    fn compile_boolean(
        &mut self,
        clauses: &[(Occur, QueryNode)],
        context: Context<'_>,
    ) -> Result<Option<Matcher<'a>>> {
        let [mut optional, mut required, mut prohibited] = [Vec::new(), Vec::new(), Vec::new()];
        for (occur, node) in clauses {
            match occur {
                Occur::Should => optional.extend(self.compile_node(node, context)?),
                Occur::Must => required.extend(self.compile_node(node, context)?),
                Occur::MustNot => {
                    prohibited.extend(self.compile_node(node, Context { boost: None, ..context })?)
                }
            }
        }
        if required.is_empty() {
            if optional.is_empty() && prohibited.is_empty() {
                return Ok(None);
            }
            required.push(Matcher::or(optional));
        }
        Ok(Some(Matcher::and(
            required.into_iter().chain(prohibited.into_iter().map(Matcher::negate)),
        )))
    }

    /// A text field takes precedence over another field of the same name.
    fn find_field<'t>(&self, name: &'t str) -> Result<Field<'t>> {
        let schema = self.query.searcher.snapshot().schema();
        if let Some(index) = schema.find_field(name, FieldType::Text) {
            return Ok(Field::Text(index));
        }
        schema.find_value_field(name).map(|_| Field::Values(name)).ok_or_else(|| {
            let searchable =
                schema.fields.iter().filter(|field| field.field_type != FieldType::Stored);
            let known = searchable.map(|field| field.name.clone()).collect();
            Error::UnknownField {
                role: "searchable field",
                name: name.chars().take(100).collect(),
                known,
            }
        })
    }

    fn compile_value_leaf(&mut self, leaf: &QueryNode, name: &str) -> Result<Matcher<'a>> {
        let field = NamedField::find(self.query, name)?;
        match leaf {
            QueryNode::Word { text, .. } | QueryNode::Phrase { text, .. } => {
                field.match_any(vec![text])
            }
            QueryNode::Wildcard(parts) => field.match_pattern(Pattern::from_parts(parts)?),
            QueryNode::Fuzzy { word, max_edits } => {
                field.match_pattern(Pattern::fuzzy(word, *max_edits)?)
            }
            QueryNode::Range { lower, upper } => field.match_intervals(&[(
                lower.as_ref().map(String::as_str),
                upper.as_ref().map(String::as_str),
            )]),
            _ => field.match_intervals(&[]),
        }
    }

    fn compile_phrase(
        &mut self,
        text: &str,
        slop: u32,
        context: Context<'_>,
    ) -> Result<Option<Matcher<'a>>> {
        self.add_scoring_words(text, context);
        let mut terms = Vec::new();
        self.analyzer.for_each_token(text, |token| {
            terms.extend(
                (token.kind == TokenKind::Primary).then(|| (token.position, token.term.to_owned())),
            );
        });
        QUERY_CLAUSES.check(terms.len() as u64)?;
        if terms.len() > 1 && !self.has_positions() {
            return Err(QueryError::NO_POSITIONS.into());
        }
        Ok((!terms.is_empty()).then(|| self.match_sequence(&terms, slop, context.text_field())))
    }

    fn add_scoring_words(&mut self, text: &str, context: Context<'_>) {
        if let Some(boost) = context.boost {
            self.analyzer.for_each_term(text, |term, _| {
                _ = self.query.terms.add_occurrences(term, 1.0, boost)
            });
        }
    }

    fn compile_pattern(
        &mut self,
        pattern: Pattern,
        text: &str,
        source: TermSource,
        context: Context<'_>,
    ) -> Result<Matcher<'a>> {
        self.pattern_count += 1;
        QUERY_PATTERNS.check(self.pattern_count)?;
        Ok(self.expand(pattern, text, source, context, false)?.0)
    }

    fn match_word(&mut self, word: &Word, field: Option<usize>) -> Matcher<'a> {
        match &word.spellings[..] {
            [spelling] => self.match_sequence(spelling, 0, field),
            spellings => Matcher::or(
                spellings.iter().map(|spelling| self.match_sequence(spelling, 0, field)),
            ),
        }
    }

    /// Matches all of some terms and, if the index has positions, only at these offsets.
    fn match_sequence(
        &mut self,
        terms: &[(u32, String)],
        slop: u32,
        field: Option<usize>,
    ) -> Matcher<'a> {
        if let [(_, text)] = terms {
            let term = self.query.terms.intern(text);
            return field.map_or(Matcher::Term(term), |field| Matcher::FieldTerm { field, term });
        }
        let mut terms: Vec<_> =
            terms.iter().map(|(offset, text)| (*offset, self.query.terms.intern(text))).collect();
        let mut clauses: Vec<_> = terms
            .iter()
            .map(|&(_, term)| match field {
                Some(field) if !self.has_positions() => Matcher::FieldTerm { field, term },
                _ => Matcher::Term(term),
            })
            .collect();
        terms.truncate(QUERY_CLAUSES.maximum as usize);
        clauses.extend(self.has_positions().then_some(Matcher::Positions(Phrase {
            terms,
            slop,
            field,
        })));
        Matcher::And(clauses)
    }

    fn has_positions(&self) -> bool {
        self.query.searcher.snapshot().schema().has_positions
    }
}
