//! An analyzer as one line of text, which an index stores so that queries are analyzed identically.

use std::fmt;
use std::sync::Arc;

use crate::stop_words::StopWords;
use crate::{Analyzer, Error, VERSION};

impl Analyzer {
    /// A record of this analyzer and of the version of its rules. Analyzers with equal records
    /// give the same terms.
    ///
    /// ```
    /// # use tfidf_text::Analyzer;
    /// let analyzer = Analyzer::default().with_stop_words(["The", "a"]);
    /// assert_eq!(analyzer.describe(), "v2 standard language=none ngrams=1 stop-words a the");
    /// assert_eq!(Analyzer::from_description(&analyzer.describe()), Ok(analyzer));
    /// ```
    pub fn describe(&self) -> String {
        let Self { version, tokenizer, ngrams, .. } = self;
        let language = self.language.map_or("none", |language| language.name());
        let mut record = format!("v{version} {tokenizer} language={language} ngrams={ngrams}");
        if let Some((min, max)) = self.char_grams {
            record.push_str(&format!(" char-grams={min}-{max}"));
        }
        if let StopWords::Custom(words) = &self.stop_words {
            record.push_str(" stop-words");
            // No tokenizer leaves a space in a word.
            record.extend(words.iter().flat_map(|word| [" ", word]));
        }
        record
    }

    /// The analyzer that [`describe`](Self::describe) recorded.
    pub fn from_description(description: &str) -> Result<Self, Error> {
        let malformed = || Error::Description(description.chars().take(100).collect());
        let mut parts = description.split(' ').peekable();
        let mut field =
            |name| parts.next().and_then(|part| part.strip_prefix(name)).ok_or_else(malformed);

        let found = field("v")?.parse().map_err(|_| malformed())?;
        if !(1..=VERSION).contains(&found) {
            return Err(Error::Version { found, supported: VERSION });
        }
        let mut analyzer = Self { version: found, ..Self::new(field("")?.parse()?) };
        match field("language=")? {
            "none" => {}
            name => analyzer = analyzer.with_language(name.parse()?),
        }
        analyzer = analyzer.with_ngrams(field("ngrams=")?.parse().map_err(|_| malformed())?)?;
        if let Some(part) = parts.next_if(|part| part.starts_with("char-grams=")) {
            let mut lengths = part.split(['=', '-']).filter_map(|length| length.parse().ok());
            let (min, max) = lengths.next().zip(lengths.next()).ok_or_else(malformed)?;
            analyzer = analyzer.with_char_grams(min, max)?;
        }
        match parts.next() {
            None => {}
            Some("stop-words") => {
                analyzer.stop_words =
                    StopWords::Custom(Arc::new(parts.map(str::to_owned).collect()));
            }
            Some(_) => return Err(malformed()),
        }
        Ok(analyzer)
    }
}

/// A human-readable summary, such as `standard, english, 33 stop words`.
impl fmt::Display for Analyzer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.tokenizer)?;
        if let Some(language) = self.language {
            write!(f, ", {language}")?;
        }
        match self.stop_words().count() {
            0 => {}
            1 => write!(f, ", 1 stop word")?,
            count => write!(f, ", {count} stop words")?,
        }
        if self.ngrams > 1 {
            write!(f, ", n-grams of up to {} words", self.ngrams)?;
        }
        match self.char_grams {
            Some((min, max)) if min == max => write!(f, ", character {min}-grams"),
            Some((min, max)) => write!(f, ", n-grams of {min} to {max} characters"),
            None => Ok(()),
        }
    }
}
