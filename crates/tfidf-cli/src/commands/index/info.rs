//! The commands that describe or check a whole index.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use tfidf_index::{FieldType, Index, TextField, Weighting};

use crate::flags::IndexArgs;
use crate::output::Output;

/// Print what an index contains
#[derive(Args)]
#[command(after_help = "Examples:\n  tfidf info books.idx --json")]
pub struct Info {
    #[command(flatten)]
    index: IndexArgs,
}

impl Info {
    pub fn run(self, output: &mut Output) -> Result<()> {
        let index = self.index.open()?;
        let (info, analyzer) = (index.info()?, index.analyzer());
        let weightings: Vec<_> =
            index.stored_weightings()?.iter().map(Weighting::to_string).collect();
        let (schema, mapping) = (index.schema(), &index.schema().mapping);
        let text_fields: Vec<_> = (schema.fields_of(FieldType::Text))
            .map(|field| TextField { name: field.name.clone(), weight: field.weight }.to_string())
            .collect();
        let properties = [
            ("label", json!(schema.label)),
            ("documents", json!(info.documents)),
            ("deleted", json!(info.deleted)),
            ("terms", json!(info.terms)),
            ("postings", json!(info.postings)),
            ("segments", json!(info.segments)),
            ("bytes", json!(info.bytes)),
            ("weightings", json!(weightings)),
            ("analyzer", json!(analyzer.tokenizer().name())),
            ("language", json!(analyzer.language().map(|language| language.name()))),
            ("stop_words", json!(analyzer.stop_words().count())),
            ("ngrams", json!(analyzer.ngrams())),
            ("char_grams", json!(analyzer.char_grams())),
            ("positions", json!(schema.has_positions)),
            ("stores_text", json!(index.stores_text())),
            ("id_field", json!(mapping.id_field)),
            ("text_fields", json!(text_fields)),
            ("terms_field", json!(mapping.terms_field)),
            ("terms_scale", json!(mapping.terms_scale)),
            ("filter_fields", json!(index.filter_fields())),
            ("stored_fields", json!(index.stored_fields())),
            ("number_fields", json!(schema.field_names(FieldType::Number))),
            ("decimal_separator", json!(schema.decimal_separator)),
            ("date_fields", json!(schema.field_names(FieldType::Date))),
            ("date_format", json!(schema.date_format)),
            ("chunk_words", json!(mapping.chunking.map(|chunking| chunking.words))),
            ("chunk_overlap", json!(mapping.chunking.map(|chunking| chunking.overlap))),
            ("include", json!(mapping.files.include)),
            ("exclude", json!(mapping.files.exclude)),
            ("gitignore", json!(mapping.files.gitignore)),
            ("follow_links", json!(mapping.files.follow_links)),
            ("adopted_documents", json!(info.adopted_documents)),
            ("generation", json!(info.generation)),
            ("format_version", json!(info.format_version)),
        ];
        if output.json {
            return Ok(output.write_result(&Value::from_iter(properties), "")?);
        }
        for (name, value) in properties {
            output.write_line(format_args!(
                "{:17}  {}",
                name.replace('_', " "),
                format_value(&value)
            ))?;
        }
        Ok(())
    }
}

fn format_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(format_value).collect::<Vec<_>>().join("  ")
        }
        Value::Array(_) | Value::Null => "none".into(),
        number_or_bool => number_or_bool.to_string(),
    }
}

/// Check every byte and invariant of an index
#[derive(Args)]
#[command(
    after_help = "Corruption is an error that names the file.\n\nExamples:\n  tfidf verify books.idx"
)]
pub struct Verify {
    /// The directory of the index
    index: PathBuf,
}

impl Verify {
    pub fn run(self, output: &mut Output) -> Result<()> {
        Index::verify(&self.index)?;
        Ok(output.write_result(
            &json!({ "sound": true }),
            format_args!("{} is sound", self.index.display()),
        )?)
    }
}
