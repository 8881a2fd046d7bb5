//! Which fields of a record are read, and for what.
//!
//! Each use of a field is a role, and one field can have several: a title may be both searched and
//! stored. A parser looks up the roles of a name, and tags the field's values with them.

use std::borrow::Cow;

use tfidf_index::{FieldEntry, FieldType};

use crate::{Error, ErrorKind, Options};

/// A set of roles, one bit each.
pub(crate) type Roles = u128;

/// An id that is not a named field: a path, a `<DOCNO>`, a first column.
pub(crate) const BARE_ID: Roles = 1;
/// Text that is not a named field: a line, a file, a second column.
pub(crate) const BARE_TEXT: Roles = 2;
/// Pretokenized terms.
pub(crate) const TERMS: Roles = 4;

pub(crate) const TITLE_FIELD: &str = "title";
pub(crate) const BODY_FIELD: &str = "text";

/// The fields that each chunk gets.
pub(crate) const SOURCE_FIELD: &str = "source";
pub(crate) const HEADING_FIELD: &str = "heading";
pub(crate) const OFFSET_FIELD: &str = "offset";

/// The maximum number of fields that the options may name.
const MAX_FIELD_COUNT: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Role {
    /// The name as the options spell it.
    pub name: String,
    /// The name that keys are compared with: trimmed and in lower case.
    key: String,
    pub bit: Roles,
    pub weight: u8,
    /// The roles that take precedence in a record that has a value for one of them.
    pub shadowed_by: Roles,
    /// The schema's text field that receives the text.
    pub text_field: Option<String>,
    /// `Number` or `Date`, if the schema declares the field so.
    pub value_type: Option<FieldType>,
}

/// The roles of a key, and those of the keys nested under it.
#[derive(Clone, Copy, Default)]
pub(crate) struct KeyRoles {
    pub exact: Roles,
    pub nested: Roles,
    /// The length of the nested names' common prefix, with its dot.
    pub prefix_len: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Selection {
    roles: Vec<Role>,
    /// The id roles, in order of preference.
    pub ids: Roles,
    pub texts: Roles,
    /// The keyword, number, date and stored fields.
    pub fields: Roles,
    /// The roles that the options name explicitly.
    pub named: Roles,
    /// The roles that a key can match.
    keyed: Roles,
}

impl Selection {
    pub fn for_documents(options: &Options) -> Result<Self, Error> {
        let (mapping, entries) = (&options.mapping, &options.fields);
        let value_fields = entries.iter().filter(|entry| entry.field_type != FieldType::Text);
        let field_count = mapping.text_fields.len() + value_fields.clone().count();
        if field_count > MAX_FIELD_COUNT {
            let expected = format!("a supported number of fields (at most {MAX_FIELD_COUNT})");
            return Err(ErrorKind::invalid_option(field_count, expected));
        }
        let mut selection = Self::new(mapping.terms_field.as_deref());
        match &mapping.id_field {
            Some(name) => selection.ids |= selection.add_named(name, 1),
            None => selection.ids |= selection.add_alternatives(&["id", "_id", "docid"]),
        }
        for field in &mapping.text_fields {
            let role = selection.add_named(&field.name, field.weight);
            selection.add_texts(role, &field.name, entries);
        }
        if mapping.text_fields.is_empty() {
            let title = selection.add_alternatives(&[TITLE_FIELD]);
            selection.add_texts(title, TITLE_FIELD, entries);
            let body = selection.add_alternatives(&[BODY_FIELD, "contents"]);
            selection.add_texts(body | BARE_TEXT, BODY_FIELD, entries);
        }
        for entry in value_fields {
            let bit = selection.find_field(&entry.name);
            let bit = if bit == 0 { selection.add_named(&entry.name, 1) } else { bit };
            selection.fields |= bit;
            if matches!(entry.field_type, FieldType::Number | FieldType::Date) {
                selection.roles[bit.trailing_zeros() as usize].value_type = Some(entry.field_type);
            }
        }
        if mapping.chunking.is_some() {
            for name in [SOURCE_FIELD, HEADING_FIELD, OFFSET_FIELD] {
                let generated = selection.find_field(name);
                selection.keyed &= !generated;
                selection.named &= !generated;
            }
        }
        Ok(selection)
    }

    /// Selects the first of `id_names` and the first of `text_names` that a record has.
    pub fn for_alternatives(id_names: &[&str], text_names: &[&str]) -> Self {
        let mut selection = Self::new(None);
        selection.ids |= selection.add_alternatives(id_names);
        selection.texts |= selection.add_alternatives(text_names);
        selection
    }

    fn new(terms_field: Option<&str>) -> Self {
        let mut selection = Self { ids: BARE_ID, texts: BARE_TEXT, ..Self::default() };
        for name in ["", "", terms_field.unwrap_or_default()] {
            selection.add(name, 1, 0);
        }
        selection.named = if terms_field.is_some() { TERMS } else { 0 };
        selection.keyed = selection.named;
        selection
    }

    fn add(&mut self, name: &str, weight: u8, shadowed_by: Roles) -> Roles {
        let (bit, key) = (1 << self.roles.len(), name.trim().to_lowercase());
        self.roles.push(Role {
            name: name.into(),
            key,
            bit,
            weight,
            shadowed_by,
            ..Role::default()
        });
        self.keyed |= bit;
        bit
    }

    fn add_named(&mut self, name: &str, weight: u8) -> Roles {
        let bit = self.add(name, weight, 0);
        self.named |= bit;
        bit
    }

    fn add_alternatives(&mut self, names: &[&str]) -> Roles {
        names.iter().fold(0, |earlier, name| earlier | self.add(name, 1, earlier))
    }

    /// Makes `roles` text roles, which feed the schema's text field `name` if it has their weight.
    fn add_texts(&mut self, roles: Roles, name: &str, entries: &[FieldEntry]) {
        self.texts |= roles;
        for role in self.roles.iter_mut().filter(|role| role.bit & roles != 0) {
            let is_target = |entry: &&FieldEntry| {
                entry.field_type == FieldType::Text
                    && entry.weight == role.weight
                    && entry.name.trim().eq_ignore_ascii_case(name.trim())
            };
            role.text_field = entries.iter().find(is_target).map(|entry| entry.name.clone());
        }
    }

    /// The role of the keyword, number, date or stored field with exactly this name, or 0.
    pub fn find_field(&self, name: &str) -> Roles {
        self.iter(self.fields).find(|role| role.name == name).map_or(0, |role| role.bit)
    }

    /// The roles of a record as a whole: every field is nested under it.
    pub fn get_root(&self) -> KeyRoles {
        KeyRoles { exact: 0, nested: self.keyed, prefix_len: 0 }
    }

    /// The roles of `key` in the object that has the roles `parent`.
    #[inline]
    pub fn match_key(&self, parent: KeyRoles, key: &str) -> KeyRoles {
        let key = match key.is_ascii() {
            true => Cow::Borrowed(key.trim_ascii()),
            false => Cow::Owned(key.trim_start_matches('\u{feff}').trim().to_lowercase()),
        };
        let end = parent.prefix_len + key.len();
        let mut matched = KeyRoles { exact: 0, nested: 0, prefix_len: end + 1 };
        for role in self.iter(parent.nested) {
            let name = role.key.as_bytes();
            let part = name.get(parent.prefix_len..end);
            if part.is_some_and(|part| part.eq_ignore_ascii_case(key.as_bytes())) {
                match name.get(end) {
                    None => matched.exact |= role.bit,
                    Some(b'.') => matched.nested |= role.bit,
                    Some(_) => {}
                }
            }
        }
        matched
    }

    /// The roles of a top-level field.
    pub fn get_roles(&self, name: &str) -> Roles {
        self.match_key(self.get_root(), name).exact
    }

    /// The roles in a set, in order of declaration.
    #[inline]
    pub fn iter(&self, mut roles: Roles) -> impl Iterator<Item = &Role> {
        std::iter::from_fn(move || {
            let role = self.roles.get(roles.trailing_zeros() as usize)?;
            roles &= roles - 1;
            Some(role)
        })
    }

    pub fn list_names(&self, roles: Roles) -> Vec<String> {
        self.iter(roles & self.keyed).map(|role| role.name.clone()).collect()
    }

    /// The roles of which a record needs one in order to have terms.
    pub fn get_content_roles(&self) -> Roles {
        if self.named & TERMS == 0 { self.texts | TERMS } else { TERMS }
    }

    /// Checks that an input with these columns contains documents.
    pub fn check_columns(&self, columns: &Columns) -> Result<(), ErrorKind> {
        let (content, found) = (self.get_content_roles(), || columns.names.clone());
        if columns.roles & content == 0 {
            return Err(match self.list_names(content) {
                mut names if content == TERMS => ErrorKind::AbsentField(names.remove(0)),
                expected => ErrorKind::NoTextField { expected, found: found() },
            });
        }
        match self.list_names(self.ids & self.named).pop() {
            Some(expected) if columns.roles & self.ids == 0 => {
                Err(ErrorKind::NoIdField { expected, found: found() })
            }
            _ => Ok(()),
        }
    }
}

/// The fields that an input shows in its header, schema or first records.
#[derive(Debug, Default)]
pub(crate) struct Columns {
    pub names: Vec<String>,
    pub roles: Roles,
}

impl Columns {
    pub fn unnamed(roles: Roles) -> Self {
        Self { names: Vec::new(), roles }
    }

    pub fn named(names: Vec<String>, selection: &Selection) -> Self {
        let roles = names.iter().fold(0, |roles, name| roles | selection.get_roles(name));
        Self { names, roles }
    }
}
