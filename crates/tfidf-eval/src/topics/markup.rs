//! Topics in TREC's SGML and in XML.
//!
//! TREC seldom closes a field, so the text of a field extends to the next tag. The attributes of a
//! topic are fields too.

use quick_xml::Reader;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesStart, Event};
use tfidf_io::Location;

use super::TopicRecord;
use crate::{Error, FileErrorKind};

/// The first of these elements to occur in a file delimits its topics.
const TOPIC_ELEMENTS: &[&str] = &["top", "topic", "inex_topic", "query", "doc"];

/// Field names in order of preference. The empty name is the text outside any field.
const ID_FIELDS: &[&str] = &["num", "number", "qid", "id", "topic_id", "identifier", "docno"];
const TEXT_FIELDS: &[&str] =
    &["title", "query", "question", "content", "text", "summary", "desc", "description", ""];

/// TREC repeats the name of a field at the start of its text.
const LABELS: [&str; 3] = ["Number:", "Topic:", "Description:"];

struct TopicElement {
    line: u64,
    /// Lower-case names, with their texts.
    fields: Vec<(String, String)>,
}

pub(super) fn parse_markup(markup: &str, file: &str) -> Result<Vec<TopicRecord>, Error> {
    let (mut topics, mut line) = (Vec::new(), 1);
    parse_elements(&escape_stray_brackets(markup), &mut topics, &mut line)
        .map_err(|error| FileErrorKind::from(error).at(Location::line(file, line)))?;
    if topics.is_empty() {
        return Err(FileErrorKind::InvalidTopics.at(Location::file(file)));
    }
    let create_record = |topic: &TopicElement| {
        let location = Location::line(file, topic.line);
        let (Some((id_field, id)), Some((_, text))) =
            (topic.find_field(ID_FIELDS), topic.find_field(TEXT_FIELDS))
        else {
            return Err(FileErrorKind::IncompleteTopic.at(location));
        };
        // The early TREC topics are numbered 051 and so on, and are judged as 51.
        let number = id.parse::<u64>().ok().filter(|_| id_field == "num");
        Ok((number.map_or(id, |number| number.to_string()), text, location))
    };
    topics.iter().map(create_record).collect()
}

/// SGML allows a `<` that starts no tag, as in "<5%". XML does not.
fn escape_stray_brackets(markup: &str) -> String {
    let mut parts = markup.split('<');
    let mut escaped = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let starts_tag = part.starts_with(|c: char| c.is_ascii_alphabetic() || "/!?_".contains(c));
        escaped.extend([if starts_tag { "<" } else { "&lt;" }, part]);
    }
    escaped
}

/// Appends to `topics`, and keeps `line` at the line of the current event.
fn parse_elements(
    markup: &str,
    topics: &mut Vec<TopicElement>,
    line: &mut u64,
) -> quick_xml::Result<()> {
    let mut reader = Reader::from_str(markup);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends) = (false, true);
    (config.allow_dangling_amp, config.expand_empty_elements) = (true, true);
    let (mut topic_name, mut is_in_topic, mut offset) = (None, false, 0);
    loop {
        let position = reader.buffer_position() as usize;
        *line += markup.as_bytes()[offset..position].iter().filter(|&&byte| byte == b'\n').count()
            as u64;
        offset = position;
        let (next_field, text) = match reader.read_event()? {
            Event::Eof => return Ok(()),
            Event::Start(tag) => {
                let name = normalize_name(tag.local_name().as_ref());
                if TOPIC_ELEMENTS.contains(&&*name)
                    && *topic_name.get_or_insert_with(|| name.clone()) == name
                {
                    topics.push(TopicElement { line: *line, fields: list_attributes(&tag) });
                    is_in_topic = true;
                    (Some(String::new()), String::new())
                } else {
                    (Some(name), String::new())
                }
            }
            Event::End(tag) => {
                is_in_topic &= topic_name != Some(normalize_name(tag.local_name().as_ref()));
                (Some(String::new()), String::new())
            }
            Event::Text(text) => (None, text.to_string()),
            Event::CData(text) => (None, text.replace("&lt;", "<")),
            Event::GeneralRef(entity) => {
                let character = entity.resolve_char_ref()?.map(String::from);
                (
                    None,
                    character.unwrap_or_else(|| {
                        resolve_predefined_entity(&entity).unwrap_or(" ").into()
                    }),
                )
            }
            _ => continue,
        };
        if let Some(topic) = topics.last_mut().filter(|_| is_in_topic) {
            topic.fields.extend(next_field.map(|name| (name, String::new())));
            topic.fields.last_mut().into_iter().for_each(|(_, value)| value.push_str(&text));
        }
    }
}

/// Lower-cases `name`, and removes CLEF's language prefix, as in `EN-title`.
fn normalize_name(name: &str) -> String {
    let unprefixed = name.split_once('-').filter(|(language, _)| language.len() <= 2);
    unprefixed.map_or(name, |(_, name)| name).to_ascii_lowercase()
}

fn list_attributes(tag: &BytesStart<'_>) -> Vec<(String, String)> {
    let attributes = tag.html_attributes().map_while(Result::ok);
    attributes
        .map(|attribute| (normalize_name(attribute.key.as_ref()), attribute.value.into_owned()))
        .collect()
}

impl TopicElement {
    /// The first of `names` that has any text, and that text with its white space collapsed.
    fn find_field(&self, names: &[&'static str]) -> Option<(&'static str, String)> {
        names.iter().find_map(|&name| {
            let values = self
                .fields
                .iter()
                .filter(|(field, _)| field == name)
                .map(|(_, value)| value.trim());
            let mut unlabelled = values.map(|value| {
                LABELS.iter().find_map(|label| value.strip_prefix(label)).unwrap_or(value)
            });
            let value = unlabelled.find(|value| !value.is_empty())?;
            Some((name, Vec::from_iter(value.split_whitespace()).join(" ")))
        })
    }
}
