//! Compiles the words of a text with their synonyms, completions and corrections.

use std::{ops::Range, rc::Rc};

use tfidf_core::{Result, limits::Limit};
use tfidf_text::Word;

use super::{Compiler, Context};
use crate::{
    expansion::{
        Expansion, Origin, Pattern, TYPED_WORD_MARGIN, add_scoring_terms, choose_correction,
    },
    matcher::Matcher,
    prepared::PreparedQuery,
    synonyms::SynonymMatch,
    term_table::TermSource,
};

/// A rule of n words gives a query of those words n² alternatives.
const QUERY_SYNONYMS: Limit = Limit { name: "synonyms of a query's words", maximum: 1 << 16 };

impl<'a> Compiler<'_, 'a> {
    /// Adds the scoring terms of `text`, and returns a matcher for each word with its expansions. The
    /// words that a synonym rule matches count as one.
    pub(super) fn compile_words(
        &mut self,
        text: &str,
        context: Context<'_>,
        is_prefix: bool,
    ) -> Result<Vec<Matcher<'a>>> {
        let (mut matchers, mut offset) = (Vec::new(), 0);
        if let Some((synonyms, boost)) = self.query.options.synonyms.as_ref().zip(context.boost) {
            synonyms.for_each_match(self.analyzer, text, |found| {
                matchers.extend(self.compile_typed_words(
                    &text[offset..found.range.start],
                    context,
                    false,
                )?);
                offset = found.range.end;
                matchers.push(self.compile_synonyms(
                    &text[found.range.clone()],
                    &found,
                    boost,
                    context.text_field(),
                )?);
                Ok(())
            })?;
        }
        matchers.extend(self.compile_typed_words(&text[offset..], context, is_prefix)?);
        Ok(matchers)
    }

    /// Matches `original`, unless its rule replaces it, or an alternative. Together the terms of an
    /// alternative never outweigh those of the original.
    fn compile_synonyms(
        &mut self,
        original: &str,
        found: &SynonymMatch<'_>,
        boost: f64,
        field: Option<usize>,
    ) -> Result<Matcher<'a>> {
        self.synonym_count += found.alternatives.len() as u64;
        QUERY_SYNONYMS.check(self.synonym_count)?;
        let (analyzer, PreparedQuery { terms, cancellation, weighting, .. }) =
            (self.analyzer, &mut *self.query);
        let kept_terms = if found.keeps_original { analyzer.terms(original) } else { Vec::new() };
        let kept_ids: Vec<_> =
            kept_terms.iter().map(|term| terms.add_occurrences(term, 1.0, boost)).collect();
        for alternative in &found.alternatives {
            cancellation.check()?;
            let ids: Vec<_> =
                analyzer.terms(alternative).iter().map(|term| terms.intern(term)).collect();
            terms.resolve(cancellation)?;
            let [original_weight, weight] = [&kept_ids, &ids].map(|ids| {
                let dfs = ids.iter().map(|&id| terms[id].df).filter(|&df| df > 0);
                dfs.map(|df| terms.compute_idf_weight(df, *weighting)).sum::<f64>()
            });
            let factor = if original_weight > 0.0 {
                TYPED_WORD_MARGIN * (original_weight / weight).min(1.0)
            } else {
                1.0
            };
            ids.into_iter().for_each(|id| {
                terms.add_expansion(id, boost * factor, TermSource::Synonym, original)
            });
        }
        let texts =
            found.alternatives.iter().copied().chain(found.keeps_original.then_some(original));
        let spellings =
            texts.map(|text| analyzer.split_words(text)).filter(|words| !words.is_empty());
        let clauses: Vec<_> = spellings
            .map(|words| Matcher::and(words.iter().map(|word| self.match_word(word, field))))
            .collect();
        Ok(if clauses.is_empty() { Matcher::AnyScoringTerm } else { Matcher::or(clauses) })
    }

    /// [`Self::compile_words`] without synonyms.
    fn compile_typed_words(
        &mut self,
        text: &str,
        context: Context<'_>,
        is_prefix: bool,
    ) -> Result<Vec<Matcher<'a>>> {
        self.add_scoring_words(text, context);
        let (options, words) = (self.query.options, self.analyzer.split_words(text));
        let mut matchers: Vec<_> =
            words.iter().map(|word| self.match_word(word, context.text_field())).collect();
        if context.boost.is_none() {
            return Ok(matchers);
        }
        let mut is_completed = false;
        if is_prefix && let Some(last) = self.find_last_word(text) {
            let word_index = words.iter().rposition(|word| word.range.contains(&(last.end - 1)));
            let range = word_index.map_or(last.clone(), |index| words[index].range.clone());
            let completions;
            (completions, is_completed) = self.compile_completions(
                &text[range.start..last.end],
                // The dot of `.net` precedes its word's range.
                last.start.saturating_sub(range.start),
                context,
            )?;
            match word_index {
                Some(index) => add_alternative(&mut matchers[index], completions),
                // A stop word may be complete, so its completions are required only if it is alone.
                None if matchers.is_empty() || !options.all => matchers.push(completions),
                None => {}
            }
        }
        if options.typos {
            self.query.terms.resolve(&self.query.cancellation)?;
            let checked_count = words.len().saturating_sub(usize::from(
                is_completed
                    && words.last().is_some_and(|word| {
                        text[word.range.end..].chars().all(|c| !c.is_alphanumeric())
                    }),
            ));
            for (word, matcher) in words[..checked_count].iter().zip(&mut matchers) {
                let text = &text[word.range.clone()];
                if !self.is_known(word)
                    && let Some(pattern) = Pattern::for_typo(&self.analyzer.normalize_word(text))
                {
                    add_alternative(
                        matcher,
                        self.expand(pattern, text, TermSource::Typo, context, true)?.0,
                    );
                }
            }
        }
        Ok(matchers)
    }

    /// The bytes of the last word or part of a compound, even if it is a stop word.
    fn find_last_word(&self, text: &str) -> Option<Range<usize>> {
        let mut last = None;
        self.analyzer.tokenizer().for_each_word(text, |range| last = Some(range));
        last
    }

    /// Matches the completions of a word whose last part starts at `part_start`, and tells whether
    /// there are any. `PS-LX3` stands for `ps` with `lx3*`, and for `pslx3*`.
    fn compile_completions(
        &mut self,
        word: &str,
        part_start: usize,
        context: Context<'_>,
    ) -> Result<(Matcher<'a>, bool)> {
        let mut expand = |text: &str| {
            self.expand(
                Pattern::Prefix(self.analyzer.normalize_word(text)),
                text,
                TermSource::Prefix,
                context,
                false,
            )
        };
        let (whole, has_whole) = expand(word)?;
        if part_start == 0 {
            return Ok((whole, has_whole));
        }
        let (part, has_part) = expand(&word[part_start..])?;
        let leading_parts = self.analyzer.split_words(&word[..part_start]);
        let parts = leading_parts.iter().map(|word| self.match_word(word, context.text_field()));
        Ok((Matcher::or([whole, Matcher::and(parts.chain([part]))]), has_whole || has_part))
    }

    /// Matches the terms of `pattern`, which stands for `text`, and tells whether there are any.
    pub(super) fn expand(
        &mut self,
        pattern: Pattern,
        text: &str,
        source: TermSource,
        context: Context<'_>,
        is_misspelt: bool,
    ) -> Result<(Matcher<'a>, bool)> {
        let PreparedQuery { searcher, cancellation, terms, weighting, options, .. } =
            &mut *self.query;
        let expansion = Expansion::new(searcher, pattern, cancellation)?;
        let (mut scoring_terms, mut has_terms) = (Vec::new(), false);
        if let Some(boost) = context.boost.filter(|_| self.needs_scores || options.typos) {
            let candidates = expansion.find_scoring_terms(searcher, cancellation)?;
            let origin = Origin { text, source, boost, typed_terms: &self.analyzer.terms(text) };
            (scoring_terms, has_terms) = (
                add_scoring_terms(terms, &candidates, &origin, *weighting),
                !candidates.is_empty(),
            );
            let correction = choose_correction(&candidates).filter(|_| is_misspelt);
            self.corrections
                .extend(correction.map(|correction| (text.into(), correction.word.clone())));
        }
        Ok((
            Matcher::Expansion {
                expansion: Rc::new(expansion),
                field: context.text_field(),
                scoring_terms,
            },
            has_terms,
        ))
    }

    /// Whether the index has all the terms of some spelling of `word`.
    fn is_known(&self, word: &Word) -> bool {
        let terms = &self.query.terms;
        let is_indexed =
            |(_, term): &(u32, String)| terms.find(term).is_some_and(|id| terms[id].df > 0);
        word.spellings.iter().any(|spelling| spelling.iter().all(is_indexed))
    }
}

fn add_alternative<'a>(matcher: &mut Matcher<'a>, alternative: Matcher<'a>) {
    *matcher = Matcher::or([std::mem::replace(matcher, Matcher::NONE), alternative]);
}

/// Replaces each misspelt word of `text`, if there is any.
pub fn apply_corrections(text: &str, corrections: &[(String, String)]) -> Option<String> {
    let (mut corrected, mut rest) = (String::new(), text);
    for (word, correction) in corrections {
        let is_whole_word = |&(start, _): &(usize, &str)| {
            !rest[..start].ends_with(char::is_alphanumeric)
                && !rest[start + word.len()..].starts_with(char::is_alphanumeric)
        };
        if let Some((start, _)) = rest.match_indices(word).find(is_whole_word) {
            corrected.extend([&rest[..start], correction]);
            rest = &rest[start + word.len()..];
        }
    }
    (!corrected.is_empty()).then(|| corrected + rest)
}
