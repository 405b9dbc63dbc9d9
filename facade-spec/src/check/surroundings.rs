//! Where a value stands in the author's text: between quotes, or inside an XML tag. Quoting and escaping protect a
//! value only in the places that they are made for.

use super::sent::Slot;
use super::typed::Typed;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Builtin, ExprKind, Op};

#[derive(Default)]
pub struct Surroundings {
    open_quote: Option<char>,
    in_tag: bool,
    previous: char,
}

impl Surroundings {
    pub fn pass(&mut self, text: &str, slot: Slot) {
        let is_xml = slot == Slot::Xml;
        for c in text.chars() {
            let is_escaped = !is_xml && c == '"' && self.previous == '\\';
            // After a letter it is an apostrophe.
            let opens = if is_xml { self.in_tag } else { !self.previous.is_alphanumeric() };
            match (self.open_quote, c) {
                (Some(open), _) if open == c && !is_escaped => self.open_quote = None,
                (Some(_), _) => {}
                (None, '\'' | '"') if opens => self.open_quote = Some(c),
                (None, '<' | '>') => self.in_tag = is_xml && c == '<',
                (None, '!' | '?') if self.previous == '<' => self.in_tag = false,
                (None, _) => {}
            }
            self.previous = c;
        }
    }

    /// Passes a value, and says what is wrong with it here.
    pub fn admit(&mut self, value: &Typed, slot: Slot) -> Option<Diagnostic> {
        self.previous = 'x';
        let fault = |message| Diagnostic::new(Code::UnquotedText, value.span(), message);
        match (slot, self.open_quote) {
            (Slot::Xml, None) if self.in_tag && value.traits.trust.free => Some(
                fault("this free text stands inside a tag, so it could choose the element or its attributes")
                    .hint("put it between quotes or between tags, or make it an enum"),
            ),
            (Slot::Xml | Slot::Words, _) => None,
            (_, Some(_)) if is_quoted(value) => {
                Some(fault("`quote` adds quotes of its own, which would end those around it").hint(
                    "remove the quotes around `{{ }}`; join other text first, as in `('%' ~ name) | quote('sql')`",
                ))
            }
            _ => None,
        }
    }
}

fn is_quoted(value: &Typed) -> bool {
    use Builtin::{QuoteJson, QuoteLucene, QuoteOdata, QuoteSql};
    matches!(value.expr.kind, ExprKind::Op(Op::Builtin(QuoteOdata | QuoteSql | QuoteJson | QuoteLucene), ..))
}
