//! Regular expressions that mean the same to the server and to a client that checks a tool's schema.
//!
//! JSON Schema's patterns are JavaScript's, with the `u` flag. What only the `regex` crate accepts is refused, and
//! what both accept but read differently (`\d`, `\w`, `\s`, `\b`, `.`) is respelled to have JavaScript's meaning.

use regex_syntax::ast::{
    self, AssertionKind, Ast, ClassPerl, ClassPerlKind, ClassSetBinaryOp, ClassSetItem, ClassUnicode, ClassUnicodeKind,
    ClassUnicodeOpKind, GroupKind, HexLiteralKind, Literal, LiteralKind, Span, SpecialLiteralKind,
};

use crate::types::Pattern;

const SPACE: &str = r"\t-\r\x20\x{A0}\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF}";
const ANY_BUT_A_LINE_END: &str = r"[^\n\r\x{2028}\x{2029}]";

/// JavaScript wants these spelled exactly, where the `regex` crate ignores case and takes scripts' names too.
const PROPERTIES: &str = "L Lu Ll Lt Lm Lo LC M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp \
    C Cc Cf Co Cn Letter Uppercase_Letter Lowercase_Letter Mark Number Decimal_Number Punctuation Symbol \
    Currency_Symbol Separator Space_Separator Control Alphabetic Uppercase Lowercase White_Space ASCII \
    ASCII_Hex_Digit Any Emoji Extended_Pictographic Ideographic ID_Start ID_Continue XID_Start XID_Continue";

/// Checks a pattern as a spec has it. The error says what is wrong, and what to write instead.
///
/// ```
/// use facade_spec::pattern::translate;
///
/// assert_eq!(translate(r"^\d+$").unwrap().rust, "^[0-9]+$");
/// assert!(translate("(?i)abc").is_err());
/// ```
pub fn translate(written: &str) -> Result<Pattern, String> {
    translated(written, true)
}

/// Checks a pattern that no client sees, which may therefore have flags and all else that the `regex` crate knows.
pub fn for_server(written: &str) -> Result<Pattern, String> {
    translated(written, false)
}

fn translated(written: &str, in_schema: bool) -> Result<Pattern, String> {
    let tree = ast::parse::Parser::new().parse(written).map_err(|error| error.kind().to_string())?;
    let rust =
        ast::visit(&tree, Translator { written, in_schema, dot_matches_all: false, rust: String::new(), copied: 0 })?;
    regex_syntax::parse(&rust).map_err(|error| match error {
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    })?;
    regex::Regex::new(&rust).map_err(|_| "the pattern is too large: lower its counts of repetitions")?;
    Ok(Pattern { written: written.into(), rust })
}

struct Translator<'a> {
    written: &'a str,
    in_schema: bool,
    /// The flag `s` has been set.
    dot_matches_all: bool,
    rust: String,
    /// How much of `written` is accounted for in `rust`.
    copied: usize,
}

impl Translator<'_> {
    fn text(&self, span: &Span) -> &str {
        &self.written[span.start.offset..span.end.offset]
    }

    fn respell(&mut self, span: &Span, spelling: &str) -> Result<(), String> {
        self.rust += &self.written[self.copied..span.start.offset];
        self.rust += spelling;
        self.copied = span.end.offset;
        Ok(())
    }

    fn refuse(&self, span: &Span, advice: &str) -> Result<(), String> {
        if self.in_schema {
            Err(format!("`{}` does not mean the same in JavaScript: {advice}", self.text(span)))
        } else {
            Ok(())
        }
    }

    fn literal(&self, literal: &Literal, in_class: bool) -> Result<(), String> {
        let Literal { span, kind, c } = literal;
        match kind {
            LiteralKind::Verbatim if *c == ']' || (!in_class && "{}".contains(*c)) => {
                self.refuse(span, &format!("write `\\{c}`"))
            }
            LiteralKind::Meta | LiteralKind::Superfluous
                if !(r"^$\.*+?()[]{}|/".contains(*c) || (in_class && *c == '-')) =>
            {
                self.refuse(span, &format!("write `{c}` without the backslash"))
            }
            LiteralKind::Special(SpecialLiteralKind::Bell)
            | LiteralKind::HexFixed(HexLiteralKind::UnicodeLong)
            | LiteralKind::HexBrace(HexLiteralKind::X | HexLiteralKind::UnicodeLong) => {
                self.refuse(span, &format!("write `\\u{{{:X}}}`", u32::from(*c)))
            }
            _ => Ok(()),
        }
    }

    fn shorthand(&mut self, class: &ClassPerl) -> Result<(), String> {
        let members = match class.kind {
            ClassPerlKind::Digit => "0-9",
            ClassPerlKind::Word => "0-9A-Za-z_",
            ClassPerlKind::Space => SPACE,
        };
        self.respell(&class.span, &format!("[{}{members}]", if class.negated { "^" } else { "" }))
    }

    fn property(&self, class: &ClassUnicode) -> Result<(), String> {
        let listed = |name: &str| PROPERTIES.split(' ').any(|known| known == name);
        let capitalized = |word: &str| {
            let mut letters = word.chars();
            letters.next().is_some_and(|c| c.is_ascii_uppercase()) && letters.all(|c| c.is_ascii_lowercase())
        };
        let shared = match &class.kind {
            ClassUnicodeKind::Named(name) => listed(name),
            ClassUnicodeKind::NamedValue { op: ClassUnicodeOpKind::Equal, name, value } => {
                ["Script", "sc", "Script_Extensions", "scx"].contains(&name.as_str())
                    && value.split('_').all(capitalized)
            }
            _ => false,
        };
        if shared { Ok(()) } else { self.refuse(&class.span, r"write one such as `\p{L}` or `\p{Script=Cyrillic}`") }
    }
}

impl ast::Visitor for Translator<'_> {
    type Output = String;
    type Err = String;

    fn finish(self) -> Result<String, String> {
        Ok(self.rust + &self.written[self.copied..])
    }

    fn visit_pre(&mut self, node: &Ast) -> Result<(), String> {
        const NO_FLAGS: &str = "a schema's pattern has no flags; for either letter case, write a class such as `[Aa]`";
        let flags = match node {
            Ast::Flags(set) => Some(&set.flags),
            Ast::Group(group) => group.flags(),
            _ => None,
        };
        self.dot_matches_all |= flags.and_then(|flags| flags.flag_state(ast::Flag::DotMatchesNewLine)) == Some(true);
        match node {
            Ast::Flags(flags) => self.refuse(&flags.span, NO_FLAGS),
            Ast::Literal(literal) => self.literal(literal, false),
            Ast::Dot(span) if !self.dot_matches_all => self.respell(span, ANY_BUT_A_LINE_END),
            Ast::ClassPerl(class) => self.shorthand(class),
            Ast::ClassUnicode(class) => self.property(class),
            Ast::ClassBracketed(class)
                if self.text(&class.span)[1 + usize::from(class.negated)..].starts_with("--") =>
            {
                self.refuse(&class.span, r"write each hyphen as `\-`")
            }
            Ast::Assertion(assertion) => match assertion.kind {
                AssertionKind::StartLine | AssertionKind::EndLine => Ok(()),
                AssertionKind::WordBoundary => self.respell(&assertion.span, r"(?-u:\b)"),
                AssertionKind::NotWordBoundary => self.respell(&assertion.span, r"(?-u:\B)"),
                _ => self.refuse(&assertion.span, r"write `^`, `$` or `\b`"),
            },
            Ast::Repetition(repetition) if matches!(*repetition.ast, Ast::Repetition(_) | Ast::Assertion(_)) => {
                self.refuse(&repetition.span, "put what is repeated in `(?:` and `)`")
            }
            Ast::Repetition(repetition) if self.text(&repetition.op.span).contains(char::is_whitespace) => {
                self.refuse(&repetition.op.span, "write it without spaces")
            }
            Ast::Group(group) => match &group.kind {
                GroupKind::NonCapturing(flags) if !flags.items.is_empty() => self.refuse(&group.span, NO_FLAGS),
                GroupKind::CaptureName { starts_with_p, name }
                    if *starts_with_p || name.name.contains(['.', '[', ']']) =>
                {
                    self.refuse(&group.span, "write `(?<name>`, with a name of letters, digits and `_`")
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), String> {
        match item {
            ClassSetItem::Literal(literal) => self.literal(literal, true),
            ClassSetItem::Range(range) => self.literal(&range.start, true).and(self.literal(&range.end, true)),
            ClassSetItem::Perl(class) => self.shorthand(class),
            ClassSetItem::Unicode(class) => self.property(class),
            ClassSetItem::Ascii(class) => self.refuse(&class.span, "write ranges such as `A-Za-z`"),
            ClassSetItem::Bracketed(class) => self.refuse(&class.span, r"inside a class, write `\[` and `\]`"),
            ClassSetItem::Empty(_) | ClassSetItem::Union(_) => Ok(()),
        }
    }

    fn visit_class_set_binary_op_pre(&mut self, operation: &ClassSetBinaryOp) -> Result<(), String> {
        self.refuse(&operation.span, "`&&`, `--` and `~~` combine classes only in Rust")
    }
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn shared_syntax_has_the_meaning_of_javascript() {
        for (pattern, text, matches) in [
            (r"^\d+$", "42", true),
            (r"^\d+$", "٤٢", false),
            (r"^\d+$", "42\n", false),
            (r"^[^\D]$", "٤", false),
            (r"^[\w\-]+$", "a-b_1", true),
            (r"^\w$", "я", false),
            (r"^\W$", "я", true),
            (r"\ba", "яa", true),
            (r"\Ba", "яa", false),
            (r"^.$", "\r", false),
            (r"^.$", "\u{2028}", false),
            (r"^.$", "😀", true),
            (r"^\s$", "\u{FEFF}", true),
            (r"^\s$", "\u{85}", false),
            (r"^(?<year>\d{4})\/\p{Script=Cyrillic}\p{Lu}\u{41}$", "2027/яЯA", true),
        ] {
            let regex = regex::Regex::new(&translate(pattern).unwrap().rust).unwrap();
            assert_eq!(regex.is_match(text), matches, "{pattern} on {text:?}");
        }
    }

    #[test]
    fn what_only_one_side_understands_is_refused() {
        let patterns = r"(?i)a (?s:.) \Aa a\z \<a [[:alpha:]] [a&&b] [a[b]] []a] [--a] a] a} a\-b \# \a \x{41} \pL
            \p{Greek} \p{lu} (?P<n>a) a++ ^* (?=a) (a)\1 ( \p{sc=Nowhere} (?:a{1000}){1000}";
        for pattern in patterns.split_whitespace().chain(["a{1, 2}"]) {
            assert!(translate(pattern).is_err(), "{pattern}");
        }
    }
}
