//! Parses Lucene's classic query syntax, by recursive descent.
//!
//! ```text
//! query  = group (OR? group)*
//! group  = clause (AND clause)*
//! clause = (+ | - | NOT)? (field :)? atom (^ number)?
//! atom   = ( query ) | "phrase" (~ slop)? | [ low TO high ] | word (~ edits)?
//! ```

use std::ops::Bound;

use tfidf_core::{
    Error, QueryError, Result,
    limits::{QUERY_CLAUSES, QUERY_NESTING},
};

use crate::tree::{Occur, PatternPart, QueryNode};

/// The characters that end a word unless they are escaped.
const DELIMITERS: &str = "()[]{}\"^~";
const AND: [&str; 2] = ["AND", "&&"];
const OR: [&str; 2] = ["OR", "||"];
const MAX_BOOST: f64 = 1e6;

/// Parses `text`. With `implicit_and`, adjacent clauses are joined by `AND` instead of `OR`.
pub fn parse_query(text: &str, implicit_and: bool) -> Result<QueryNode> {
    let mut parser = Parser { text, rest: text, implicit_and, depth: 0, clause_count: 0 };
    let tree = parser.parse_disjunction()?;
    if parser.rest.is_empty() { Ok(tree) } else { Err(parser.error("a ( before this )")) }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    implicit_and: bool,
    depth: u64,
    clause_count: u64,
}

impl<'a> Parser<'a> {
    fn parse_disjunction(&mut self) -> Result<QueryNode> {
        let mut clauses = Vec::new();
        while !self.is_at_group_end() {
            if !clauses.is_empty() {
                self.consume_keyword(&OR);
            }
            let mut group = self.parse_conjunction()?;
            if group.len() == 1 || group.iter().all(|(occur, _)| *occur == Occur::MustNot) {
                clauses.append(&mut group);
                continue;
            }
            let is_required = group.iter().any(|(occur, _)| *occur == Occur::Must);
            for (occur, _) in group.iter_mut().filter(|(occur, _)| *occur == Occur::Should) {
                *occur = Occur::Must;
            }
            let occur = if is_required { Occur::Must } else { Occur::Should };
            clauses.push((occur, QueryNode::Boolean(group)));
        }
        Ok(QueryNode::Boolean(clauses))
    }

    fn parse_conjunction(&mut self) -> Result<Vec<(Occur, QueryNode)>> {
        let mut clauses = vec![self.parse_clause()?];
        while self.consume_keyword(&AND)
            || self.implicit_and && !self.is_at_group_end() && self.find_keyword(&OR).is_none()
        {
            clauses.push(self.parse_clause()?);
        }
        Ok(clauses)
    }

    fn parse_clause(&mut self) -> Result<(Occur, QueryNode)> {
        self.clause_count += 1;
        QUERY_CLAUSES.check(self.clause_count)?;
        let occur = self.parse_occur();
        if self.find_keyword(&[AND, OR, ["NOT"; 2]].concat()).is_some() {
            return Err(self.error("a word, a phrase or a group before this operator"));
        }
        let start = self.rest;
        let mut node = match self.parse_pattern(Some(':'))? {
            name if !name.is_empty() && self.consume(":") => {
                self.skip_whitespace();
                let node = self.parse_comparison()?.map_or_else(|| self.parse_atom(), Ok)?;
                match (&name[..], node) {
                    ([PatternPart::AnyString], node) => node,
                    ([PatternPart::Literal(name)], node) => {
                        QueryNode::Field { name: name.clone(), node: node.into() }
                    }
                    _ => return Err(self.error_at(start, "a field name without wildcards")),
                }
            }
            _ => {
                self.rest = start;
                self.parse_atom()?
            }
        };
        if self.consume("^") {
            let is_valid = |factor: &f64| (0.0..=MAX_BOOST).contains(factor);
            let factor = self.parse_number(is_valid, "a boost from 0 to 1000000")?;
            node = QueryNode::Boost { factor, node: node.into() };
        }
        Ok((occur, node))
    }

    fn parse_occur(&mut self) -> Occur {
        if self.consume_keyword(&["NOT"]) {
            return Occur::MustNot;
        }
        // As in Lucene, a sign that stands alone is punctuation and not an operator.
        match self.rest.split_at_checked(1) {
            Some((sign @ ("+" | "-" | "!"), rest))
                if rest.starts_with(|c: char| !c.is_whitespace()) =>
            {
                self.rest = rest;
                if sign == "+" { Occur::Must } else { Occur::MustNot }
            }
            _ => Occur::Should,
        }
    }

    fn parse_atom(&mut self) -> Result<QueryNode> {
        let start = self.rest;
        if self.consume("(") {
            self.depth += 1;
            QUERY_NESTING.check(self.depth)?;
            let node = self.parse_disjunction()?;
            self.depth -= 1;
            let is_closed = self.consume(")");
            is_closed.then_some(node).ok_or_else(|| self.error_at(start, "a ) to close this ("))
        } else if let Some(text) = self.parse_quoted()? {
            let slop = self.consume("~").then(|| self.parse_number(|_| true, "an integer slop"));
            Ok(QueryNode::Phrase { text, slop: slop.transpose()?.unwrap_or(0) })
        } else if self.consume("[") || self.consume("{") {
            self.parse_range(start.starts_with('['))
        } else {
            self.parse_word()
        }
    }

    fn parse_word(&mut self) -> Result<QueryNode> {
        let mut pattern = self.parse_pattern(None)?;
        match &mut pattern[..] {
            [] => Err(self.error("a word, a phrase or a group")),
            [PatternPart::AnyString] => Ok(QueryNode::All),
            [PatternPart::Literal(word)] if self.consume("~") => {
                let max_edits = match self.rest.starts_with(|c: char| c.is_ascii_digit()) {
                    true => self.parse_number(|&edits| edits <= 2, "0, 1 or 2 edits")?,
                    false => 2,
                };
                Ok(QueryNode::Fuzzy { word: std::mem::take(word), max_edits })
            }
            [PatternPart::Literal(word)] => {
                Ok(QueryNode::Word { text: std::mem::take(word), is_last: self.rest.is_empty() })
            }
            _ => Ok(QueryNode::Wildcard(pattern)),
        }
    }

    /// Reads up to the next delimiter, whitespace or `terminator`; nothing if one is next.
    fn parse_pattern(&mut self, terminator: Option<char>) -> Result<Vec<PatternPart>> {
        let mut parts = Vec::new();
        while let Some((c, is_escaped)) = self
            .next_char(|c| c.is_whitespace() || DELIMITERS.contains(c) || Some(c) == terminator)?
        {
            match (c, is_escaped, parts.last_mut()) {
                ('*', false, Some(PatternPart::AnyString)) => {}
                ('*', false, _) => parts.push(PatternPart::AnyString),
                ('?', false, _) => parts.push(PatternPart::AnyChar),
                (_, _, Some(PatternPart::Literal(text))) => text.push(c),
                _ => parts.push(PatternPart::Literal(c.into())),
            }
        }
        Ok(parts)
    }

    /// Reads a quoted string, if one is next. Typographic quotation marks count too.
    fn parse_quoted(&mut self) -> Result<Option<String>> {
        let start = self.rest;
        if !self.consume("\"") && !self.consume("“") {
            return Ok(None);
        }
        let text = self.read_until(|c| matches!(c, '"' | '”'))?;
        let is_closed = self.consume("\"") || self.consume("”");
        is_closed
            .then_some(Some(text))
            .ok_or_else(|| self.error_at(start, "a \" to close this phrase"))
    }

    /// Reads `low TO high]`, after the opening bracket.
    fn parse_range(&mut self, includes_lower: bool) -> Result<QueryNode> {
        let lower = self.parse_range_end()?;
        if !self.consume_keyword(&["TO"]) {
            return Err(self.error("TO"));
        }
        let upper = self.parse_range_end()?;
        self.skip_whitespace();
        let includes_upper = self.consume("]");
        if !includes_upper && !self.consume("}") {
            return Err(self.error("] or }"));
        }
        Ok(QueryNode::Range {
            lower: to_bound(lower, includes_lower),
            upper: to_bound(upper, includes_upper),
        })
    }

    /// Reads an open range such as `>=10`, if one is next.
    fn parse_comparison(&mut self) -> Result<Option<QueryNode>> {
        let is_lower = self.consume(">");
        if !is_lower && !self.consume("<") {
            return Ok(None);
        }
        let is_inclusive = self.consume("=");
        let bound = to_bound(self.parse_range_end()?, is_inclusive);
        let (lower, upper) =
            if is_lower { (bound, Bound::Unbounded) } else { (Bound::Unbounded, bound) };
        Ok(Some(QueryNode::Range { lower, upper }))
    }

    /// Reads a value, or `*` for none.
    fn parse_range_end(&mut self) -> Result<Option<String>> {
        self.skip_whitespace();
        if let Some(quoted) = self.parse_quoted()? {
            return Ok(Some(quoted));
        }
        match self.read_until(|c| c.is_whitespace() || "]})^".contains(c))? {
            value if value.is_empty() => Err(self.error("a value or *")),
            value => Ok((value != "*").then_some(value)),
        }
    }

    fn parse_number<T: std::str::FromStr>(
        &mut self,
        is_valid: impl Fn(&T) -> bool,
        expected: &'static str,
    ) -> Result<T> {
        let start = self.rest;
        let digits = self.read_until(|c| c.is_whitespace() || DELIMITERS.contains(c))?;
        digits.parse().ok().filter(is_valid).ok_or_else(|| self.error_at(start, expected))
    }

    fn read_until(&mut self, is_end: impl Fn(char) -> bool) -> Result<String> {
        std::iter::from_fn(|| self.next_char(&is_end).transpose()).map(|next| Ok(next?.0)).collect()
    }

    /// Consumes a character and tells whether it was escaped, unless it is an unescaped end.
    fn next_char(&mut self, is_end: impl Fn(char) -> bool) -> Result<Option<(char, bool)>> {
        let mut chars = self.rest.chars();
        let next = match chars.next() {
            Some('\\') => {
                (chars.next().ok_or_else(|| self.error("a character after this \\"))?, true)
            }
            Some(c) if !is_end(c) => (c, false),
            _ => return Ok(None),
        };
        self.rest = chars.as_str();
        Ok(Some(next))
    }

    fn skip_whitespace(&mut self) {
        self.rest = self.rest.trim_start();
    }

    fn is_at_group_end(&mut self) -> bool {
        self.skip_whitespace();
        self.rest.is_empty() || self.rest.starts_with(')')
    }

    fn consume(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// The text after one of `keywords`, if that is the next whole word.
    fn find_keyword(&self, keywords: &[&str]) -> Option<&'a str> {
        let is_inside_word = |c: char| !c.is_whitespace() && !"()\"".contains(c);
        let mut rests =
            keywords.iter().filter_map(|word| self.rest.trim_start().strip_prefix(word));
        rests.find(|rest| !rest.starts_with(is_inside_word))
    }

    /// Consumes one of `keywords` if it is next, and any whitespace.
    fn consume_keyword(&mut self, keywords: &[&str]) -> bool {
        let rest = self.find_keyword(keywords);
        self.rest = rest.unwrap_or(self.rest).trim_start();
        rest.is_some()
    }

    fn error(&self, expected: &'static str) -> Error {
        self.error_at(self.rest, expected)
    }

    /// A syntax error at the start of `rest`, which is a suffix of the query.
    fn error_at(&self, rest: &str, expected: &'static str) -> Error {
        let column = self.text[..self.text.len() - rest.len()].chars().count() + 1;
        QueryError::Syntax { column, expected }.into()
    }
}

fn to_bound(value: Option<String>, is_inclusive: bool) -> Bound<String> {
    value.map_or(Bound::Unbounded, if is_inclusive { Bound::Included } else { Bound::Excluded })
}
