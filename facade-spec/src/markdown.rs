//! Text that stays text in Markdown and in Mermaid, wherever it stands: in a table's cell, or at the start of a line.

use std::fmt::Write as _;

/// Prose, on one line of source.
pub fn text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + letter.len_utf8()..]);
        let is_markup = match letter {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '&' | '#' | '~' | '$' | '@' => true,
            '_' => !is_inside_word(before, after),
            // What would start a list, a rule or a link.
            '-' | '+' | '=' => at == 0,
            '.' if before.ends_with("www") => true,
            '.' | ')' => !after.starts_with(char::is_alphanumeric) && before.bytes().all(|byte| byte.is_ascii_digit()),
            ':' => after.starts_with("//"),
            _ => false,
        };
        match letter {
            '\n' => escaped.push_str("<br>"),
            ' ' if at == 0 => escaped.push_str("&#32;"),
            '\t' => escaped.push_str("&#9;"),
            _ if letter.is_control() => {}
            _ if is_markup => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

/// A name or an expression, in the type of code.
pub fn code(code: &str) -> String {
    // Between backticks nothing can be escaped, and a `|` would end a cell.
    if code.trim() == code && !code.is_empty() && !code.contains(|c: char| c == '`' || c == '|' || c.is_control()) {
        format!("`{code}`")
    } else {
        format!("<code>{}</code>", text(code))
    }
}

/// A message whose names and expressions stand between backticks.
pub fn message(message: &str) -> String {
    let pieces = message.split('`').enumerate().map(|(at, piece)| match piece.strip_prefix(' ') {
        _ if at % 2 == 1 => code(piece),
        Some(rest) if at > 0 => format!(" {}", text(rest)),
        _ => text(piece),
    });
    pieces.collect()
}

/// What stands between the quotes of a Mermaid label.
pub fn label(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (at, letter) in text.char_indices() {
        let joins = "_-.".contains(letter) && is_inside_word(&text[..at], &text[at + 1..]);
        if letter.is_alphanumeric() || " /{}".contains(letter) || joins {
            escaped.push(letter);
        } else {
            let _ = write!(escaped, "#{};", u32::from(letter));
        }
    }
    escaped
}

fn is_inside_word(before: &str, after: &str) -> bool {
    before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_and_plain_names_are_not() {
        assert_eq!(text("1. <b>a|b</b>\n_x_ order_id"), r"1\. \<b\>a\|b\</b\><br>\_x\_ order_id");
        assert_eq!(text("- https://www.example.com"), r"\- https\://www\.example.com");
        assert_eq!(code("order.ORD_NO"), "`order.ORD_NO`");
        assert_eq!(message("<now> `a | b`"), r"\<now\> <code>a \| b</code>");
        assert_eq!(label("a_b\"] --> <i>"), "a_b#34;#93; #45;#45;#62; #60;i#62;");
    }
}
