//! Names and descriptions as words, in whatever style they are written.

use heck::ToSnakeCase;

/// Lower-case words, each between two spaces, so that a phrase is found by plain search.
pub(super) struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        Self(format!(" {} ", text.to_snake_case().replace('_', " ")))
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_whitespace()
    }

    /// Whether one of the phrases, which commas divide, stands in it.
    pub fn has(&self, phrases: &str) -> bool {
        phrases.split(", ").any(|phrase| {
            let mut places = self.0.match_indices(phrase).map(|(at, _)| (&self.0[..at], &self.0[at + phrase.len()..]));
            places.any(|(before, after)| before.ends_with(' ') && (after.starts_with(' ') || after.starts_with("s ")))
        })
    }

    pub fn ends_with(&self, words: &str) -> bool {
        self.iter().next_back().is_some_and(|last| is_one_of(last, words))
    }

    /// The words that carry meaning, with plurals and the usual verbs made one.
    pub fn gist(&self) -> Vec<&str> {
        const FILLERS: &str = "a, an, the, of, for, one, its, and, to, s, given, single, specific, info, information, detail, details, data";
        const VERBS: [(&str, &str); 5] = [
            (
                "get",
                "gets, fetch, fetches, read, reads, retrieve, retrieves, show, shows, load, return, returns, view, lookup, describe",
            ),
            ("find", "finds, search, searches, query"),
            ("create", "creates, add, adds, new, make, makes"),
            ("update", "updates, edit, edits, change, changes, modify, modifies"),
            ("delete", "deletes, remove, removes, erase"),
        ];
        let stems = self.iter().filter(|word| !is_one_of(word, FILLERS)).map(|word| {
            let verb = VERBS.iter().find(|(_, others)| is_one_of(word, others)).map(|(verb, _)| *verb);
            verb.unwrap_or_else(|| word.strip_suffix('s').unwrap_or(word))
        });
        stems.collect()
    }
}

fn is_one_of(word: &str, words: &str) -> bool {
    words.split(", ").any(|known| known == word)
}
