//! The title and the visible text of an HTML page.
//!
//! html5gum tokenizes the page. The emitter here ignores attributes and comments, allocates nothing
//! for a token, and collapses white space as a browser does.

use std::convert::Infallible;
use std::ops::Range;

use html5gum::{Emitter, State, Tokenizer};

/// A parsed page. Its buffers can be reused for the next one.
#[derive(Default)]
pub(crate) struct Page {
    pub title: Vec<u8>,
    pub text: Vec<u8>,
    /// The byte ranges of `<h1>` to `<h6>` in `text`.
    pub headings: Vec<Range<usize>>,
}

impl Page {
    pub fn parse(&mut self, html: &str) {
        self.title.clear();
        self.text.clear();
        self.headings.clear();
        let emitter = TextEmitter { page: self, state: EmitterState::default() };
        let Ok(()) = Tokenizer::new_with_emitter(html, emitter).finish();
        for text in [&mut self.title, &mut self.text] {
            text.truncate(text.trim_ascii_end().len());
        }
    }
}

/// How an element affects the text.
enum Element {
    /// Continues the word, as `<b>` does.
    Inline,
    /// Separates words, as `<td>` does.
    Cell,
    Line,
    Paragraph,
    Heading,
    Preformatted,
    Title,
    Template,
    /// Has invisible content, which is tokenized in this state.
    Hidden(State),
    /// Has visible content in which tags are text.
    Literal(State),
}

fn classify_element(name: &[u8]) -> Element {
    match name {
        b"a" | b"span" | b"code" | b"b" | b"i" | b"em" | b"strong" | b"u" | b"s" | b"wbr"
        | b"abbr" | b"acronym" | b"bdi" | b"bdo" | b"big" | b"cite" | b"data" | b"del" | b"dfn"
        | b"font" | b"ins" | b"kbd" | b"mark" | b"nobr" | b"ruby" | b"samp" | b"small"
        | b"strike" | b"sub" | b"time" | b"tt" | b"var" => Element::Inline,
        b"br" | b"div" | b"li" | b"tr" | b"dt" | b"dd" | b"option" | b"summary" | b"caption"
        | b"figcaption" => Element::Line,
        b"p" | b"ul" | b"ol" | b"dl" | b"table" | b"blockquote" | b"section" | b"article"
        | b"aside" | b"nav" | b"header" | b"footer" | b"main" | b"figure" | b"details"
        | b"form" | b"hr" => Element::Paragraph,
        [b'h', b'1'..=b'6'] => Element::Heading,
        b"pre" => Element::Preformatted,
        b"title" => Element::Title,
        b"template" => Element::Template,
        b"script" => Element::Hidden(State::ScriptData),
        b"style" | b"noscript" | b"iframe" | b"noembed" | b"noframes" => {
            Element::Hidden(State::RawText)
        }
        b"textarea" => Element::Literal(State::RcData),
        b"xmp" => Element::Literal(State::RawText),
        _ => Element::Cell,
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Destination {
    #[default]
    Text,
    Title,
    Discard,
}

#[derive(Default)]
struct EmitterState {
    tag_name: Vec<u8>,
    is_end_tag: bool,
    is_self_closing: bool,
    /// The element whose end tag ends the current raw text.
    raw_text_element: Vec<u8>,
    destination: Destination,
    template_depth: usize,
    is_preformatted: bool,
    heading_start: Option<usize>,
}

struct TextEmitter<'a> {
    page: &'a mut Page,
    state: EmitterState,
}

impl TextEmitter<'_> {
    /// Ends the text with `separator`, unless it is empty or already has as strong a separator.
    fn separate(&mut self, separator: &[u8]) {
        let text = &mut self.page.text;
        if text.last() == Some(&b' ') {
            text.pop();
        }
        let line_break_count = text.iter().rev().take(2).take_while(|&&byte| byte == b'\n').count();
        if !text.is_empty() {
            text.extend(separator.get(line_break_count..).unwrap_or_default());
        }
    }

    fn start_tag(&mut self, is_end_tag: bool) {
        self.state.tag_name.clear();
        (self.state.is_end_tag, self.state.is_self_closing) = (is_end_tag, false);
    }

    /// Starts or ends an element whose content is not markup.
    fn switch_raw_text(&mut self, destination: Destination, next: State) -> Option<State> {
        let state = &mut self.state;
        state.raw_text_element.clear();
        if state.is_end_tag || state.is_self_closing {
            state.destination = Destination::Text;
            return None;
        }
        state.raw_text_element.extend(&state.tag_name);
        state.destination = destination;
        Some(next)
    }
}

/// Appends `text` with each run of white space as one space, and none after a separator.
fn append_collapsed(output: &mut Vec<u8>, text: &[u8]) {
    let mut follows_space = output.last().is_none_or(u8::is_ascii_whitespace);
    let mut len = output.len();
    output.resize(len + text.len(), 0);
    for &byte in text {
        let is_space = byte <= b' ';
        output[len] = byte.max(b' ');
        len += usize::from(!(is_space && follows_space));
        follows_space = is_space;
    }
    output.truncate(len);
}

impl Emitter for TextEmitter<'_> {
    type Token = Infallible;

    #[inline]
    fn emit_string(&mut self, text: &[u8]) {
        match self.state.destination {
            _ if self.state.template_depth > 0 => {}
            Destination::Text if self.state.is_preformatted => self.page.text.extend(text),
            Destination::Text => append_collapsed(&mut self.page.text, text),
            Destination::Title => append_collapsed(&mut self.page.title, text),
            Destination::Discard => {}
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        let is_start = !self.state.is_end_tag;
        match classify_element(&self.state.tag_name) {
            Element::Inline => {}
            Element::Cell => self.separate(b" "),
            Element::Line => self.separate(b"\n"),
            Element::Paragraph => self.separate(b"\n\n"),
            Element::Heading => {
                let range = self
                    .state
                    .heading_start
                    .map(|start| start..self.page.text.trim_ascii_end().len());
                self.page.headings.extend(range.filter(|range| !range.is_empty()));
                self.separate(b"\n\n");
                self.state.heading_start = is_start.then_some(self.page.text.len());
            }
            Element::Preformatted => {
                self.separate(b"\n\n");
                self.state.is_preformatted = is_start;
            }
            Element::Template if self.state.is_self_closing => {}
            Element::Template if is_start => self.state.template_depth += 1,
            Element::Template => {
                self.state.template_depth = self.state.template_depth.saturating_sub(1);
            }
            // A later title belongs to an SVG image.
            Element::Title if self.page.title.is_empty() => {
                return self.switch_raw_text(Destination::Title, State::RcData);
            }
            Element::Title => return self.switch_raw_text(Destination::Discard, State::RcData),
            Element::Hidden(next) => return self.switch_raw_text(Destination::Discard, next),
            Element::Literal(next) => {
                self.separate(b"\n");
                return self.switch_raw_text(Destination::Text, next);
            }
        }
        None
    }

    #[inline]
    fn init_start_tag(&mut self) {
        self.start_tag(false);
    }

    #[inline]
    fn init_end_tag(&mut self) {
        self.start_tag(true);
    }

    #[inline]
    fn push_tag_name(&mut self, name: &[u8]) {
        self.state.tag_name.extend(name);
    }

    fn set_self_closing(&mut self) {
        self.state.is_self_closing = true;
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.state.is_end_tag && self.state.tag_name == self.state.raw_text_element
    }

    #[inline]
    fn should_emit_errors(&mut self) -> bool {
        false
    }

    #[inline]
    fn pop_token(&mut self) -> Option<Infallible> {
        None
    }

    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
    fn emit_eof(&mut self) {}
    fn emit_error(&mut self, _: html5gum::Error) {}
    fn init_attribute(&mut self) {}
    fn push_attribute_name(&mut self, _: &[u8]) {}
    fn push_attribute_value(&mut self, _: &[u8]) {}
    fn init_comment(&mut self) {}
    fn push_comment(&mut self, _: &[u8]) {}
    fn emit_current_comment(&mut self) {}
    fn init_doctype(&mut self) {}
    fn set_force_quirks(&mut self) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn emit_current_doctype(&mut self) {}
    fn init_processing_instruction(&mut self) {}
    fn push_processing_instruction_target(&mut self, _: &[u8]) {}
    fn push_processing_instruction_data(&mut self, _: &[u8]) {}
    fn emit_current_processing_instruction(&mut self) {}
}
