//! How a list is paged.

use super::Checker;
use crate::ast;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{BodyKind, Exchange, PageBy, Pages};
use crate::types::Type;

const USUAL_PAGES: u32 = 20;
const MOST_PAGES: u32 = 10_000;

impl Checker<'_> {
    pub(super) fn pages(&mut self, pages: &ast::Pages, exchange: &Exchange) -> Pages {
        let items = pages.items.as_ref().map_or(self.read(exchange.body, pages.span), |items| self.expression(items));
        // A page without its list is not an empty page.
        let mut items = self.required(items);
        if let Err(fault) = self.item_of(&items, "item") {
            items = self
                .settled(Err(fault.hint("`items` picks the list from `body`, whose type is `returns`")), pages.span);
        }
        let by_position = matches!(pages.by, PageBy::Offset | PageBy::Number);
        let missing = [
            ("param", pages.param.is_none() && pages.by != PageBy::Link),
            ("next", pages.next.is_none() && pages.by == PageBy::Token),
        ];
        for (key, _) in missing.into_iter().filter(|(key, is_missing)| *is_missing && !pages.unread.contains(key)) {
            self.report(Diagnostic::new(
                Code::MissingKey,
                pages.span,
                format!("pages by `{}` need `{key}`", pages.by.word()),
            ));
        }
        let misplaced = [("next", &pages.next, by_position), ("param", &pages.param, pages.by == PageBy::Link)];
        for (key, written) in misplaced
            .into_iter()
            .filter_map(|(key, written, refused)| Some((key, written.as_ref().filter(|_| refused)?)))
        {
            self.report(Diagnostic::new(
                Code::MisplacedKey,
                written.span,
                format!("pages by `{}` have no `{key}`", pages.by.word()),
            ));
        }
        let next = pages.next.as_ref().map(|next| {
            let next = self.expression(next);
            let (span, attempt) = (next.span(), self.sort_key(next));
            self.settled(attempt.map_err(|fault| Diagnostic { hints: Vec::new(), ..fault }), span).expr
        });
        let total = pages.total.as_ref().map(|written| {
            let total = self.expression(written);
            let attempt = self.coerce(total, &Type::Integer.optional());
            self.settled(attempt, written.span).expr
        });
        let in_query = pages
            .param
            .as_ref()
            .is_some_and(|param| exchange.request.query.iter().any(|(key, _)| key.text == param.text));
        let has_keyed_body =
            exchange.request.body.as_ref().is_some_and(|body| matches!(body.kind, BodyKind::Json | BodyKind::Form));
        Pages {
            by: pages.by,
            param: pages.param.clone(),
            in_body: has_keyed_body && !in_query && pages.by != PageBy::Link,
            items: items.expr,
            next,
            total,
            max: self.count(pages.max, 1..=MOST_PAGES).unwrap_or(USUAL_PAGES),
            streamed: false,
        }
    }
}
