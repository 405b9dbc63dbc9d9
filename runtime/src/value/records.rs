//! The records that the language itself makes.

use serde::{Deserialize, Serialize};

/// The start or the end of a text, from the filters `excerpt` and `tail`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpt {
    /// The part that is kept.
    pub text: String,
    /// Whether anything was left out.
    pub truncated: bool,
    /// The length of the whole text.
    pub total_chars: i64,
}

/// One key of a map with its value, from the filter `items`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry<T> {
    /// The key.
    pub key: String,
    /// Its value.
    pub value: T,
}

/// The first items of a list that has a `limit`.
///
/// ```
/// let first = facade_runtime::Limited::new(vec!["a", "b", "c"], 2);
/// assert_eq!((first.items, first.has_more, first.total), (vec!["a", "b"], true, 3));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limited<T> {
    /// The items that are kept.
    pub items: Vec<T>,
    /// Whether any were left out.
    pub has_more: bool,
    /// The length of the whole list.
    pub total: i64,
}

impl<T> Limited<T> {
    /// Keeps the first `limit` of `items`.
    pub fn new(mut items: Vec<T>, limit: i64) -> Self {
        let total = items.len();
        items.truncate(usize::try_from(limit.max(0)).unwrap_or(usize::MAX));
        Self { has_more: items.len() < total, total: total as i64, items }
    }

    /// The same part of the list, with each item in another form.
    pub fn with<U>(&self, items: Vec<U>) -> Limited<U> {
        Limited { items, has_more: self.has_more, total: self.total }
    }
}

/// Some items of a paged list, and the way to those that follow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window<T> {
    /// The items.
    pub items: Vec<T>,
    /// Whether more may follow.
    pub has_more: bool,
    /// The `cursor` argument that gives them.
    pub next_cursor: Option<String>,
}

impl<T> Window<T> {
    /// The same part of the list, with each item in another form.
    pub fn with<U>(&self, items: Vec<U>) -> Window<U> {
        Window { items, has_more: self.has_more, next_cursor: self.next_cursor.clone() }
    }
}
