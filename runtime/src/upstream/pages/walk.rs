//! From one page to the next, and how a list ends.

use std::collections::HashSet;

use super::cursor::{Cursor, Pointer};
use super::{Basket, Outline, PageBy, Paging};
use crate::read::Format;
use crate::upstream::link::next_link;
use crate::upstream::{Answer, Judge, Prepared, Request};
use crate::value::{Dialect, Sent};
use crate::{Code, Context, Error, Result};

pub(super) struct Walk<'a> {
    cx: &'a Context,
    request: Request,
    judge: Judge<'a>,
    paging: &'a Paging,
    /// The offset or number of the first page, or the token that the request has for it.
    start: Option<Pointer>,
    pointers: HashSet<Pointer>,
    digests: HashSet<u64>,
}

impl<'a> Walk<'a> {
    pub fn new(cx: &'a Context, request: Request, judge: Judge<'a>, paging: &'a Paging) -> Result<Self> {
        let (pointers, digests) = Default::default();
        let mut walk = Self { cx, request, judge, paging, start: None, pointers, digests };
        if let PageBy::Offset | PageBy::Number = paging.by {
            let first = match walk.slot()? {
                given if given.is_omitted() => i64::from(paging.by == PageBy::Number),
                given => given.spell(&Dialect::PLAIN)?.trim().parse().map_err(|_| {
                    crate::value::refuse(given.bare().1, "is not a whole number, as the first page's place must be")
                })?,
            };
            walk.start = Some(Pointer::Number(first));
        }
        Ok(walk)
    }

    /// Reads pages until the basket is full, the list ends, or `max` are read.
    ///
    /// Gives the first page that it read, and where the list goes on.
    pub async fn fill(&mut self, mut cursor: Cursor, basket: &mut dyn Basket) -> Result<(Answer, Option<Cursor>)> {
        self.digests.extend(cursor.previous);
        let first = self.fetch(&cursor).await?;
        if first.is_absent() && cursor.page.is_none() {
            return Ok((first, None));
        }
        let mut answer = first.clone();
        for read in 1.. {
            if answer.is_absent() {
                return Err(answer.unusable(Error::upstream("a page after the first is absent")));
            }
            let (outline, stopped_at) = basket.take(&answer, cursor.skip)?;
            let digest = (outline.count > 0).then(|| digest_of(&answer));
            if digest.is_some_and(|digest| !self.digests.insert(digest)) {
                let cause = "the same page came twice: does the upstream know the `param` of `pages`?";
                return Err(answer.unusable(Error::upstream(cause)));
            }
            if let Some(skip) = stopped_at {
                return Ok((first, Some(Cursor { skip, ..cursor })));
            }
            let before = cursor.before + outline.count as u64;
            let next = self.next(&cursor, &answer, &outline, before).map_err(|error| answer.unusable(error))?;
            let Some(next) = next else { return Ok((first, None)) };
            cursor = Cursor { page: Some(next), skip: 0, before, previous: digest.or(cursor.previous) };
            if basket.is_full() || read >= self.paging.max {
                break;
            }
            answer = self.fetch(&cursor).await?;
        }
        Ok((first, Some(cursor)))
    }

    /// The error for a list that is needed whole, and goes on after `max` pages.
    pub fn too_long(&self) -> Error {
        let max = self.paging.max;
        let message = format!("The list has more than the {max} pages that this tool reads. Ask for less at once.");
        Error::new(Code::TooLarge, message).with_cause(format_args!("call {}: `pages.max`", self.request.call.name))
    }

    async fn fetch(&mut self, cursor: &Cursor) -> Result<Answer> {
        let pointer = cursor.page.as_ref().or(self.start.as_ref()).cloned();
        let request = match &pointer {
            None => self.cx.prepare(&self.request)?,
            Some(Pointer::Text(link)) if self.paging.by == PageBy::Link => {
                Prepared { target: link.clone().into(), ..self.cx.prepare(&self.request)? }
            }
            Some(pointer) => {
                let slot = self.slot()?;
                *slot = match (pointer, slot.bare().0) {
                    // An API that is given its offset as text goes on getting text.
                    (Pointer::Number(number), Sent::Own(_) | Sent::Text(_)) => Sent::Text(number.to_string()),
                    (Pointer::Number(number), _) => Sent::Integer(*number),
                    (Pointer::Text(token), _) => Sent::Text(token.clone()),
                };
                self.cx.prepare(&self.request)?
            }
        };
        self.pointers.extend(pointer);
        self.cx.fetch(&request, self.judge).await
    }

    /// The page after `cursor`'s, or none at the end. `seen` is the number of items up to there.
    fn next(&self, cursor: &Cursor, answer: &Answer, outline: &Outline, seen: u64) -> Result<Option<Pointer>> {
        let received = &answer.reply.received;
        let given = outline.next.as_ref().map(pointer_of).transpose()?;
        let next = match (self.paging.by, cursor.page.as_ref().or(self.start.as_ref())) {
            (by @ (PageBy::Offset | PageBy::Number), Some(&Pointer::Number(current))) => {
                let is_all = outline.total.is_some_and(|total| u64::try_from(total) == Ok(seen));
                let step = if by == PageBy::Offset { outline.count as u64 } else { 1 };
                let goes_on = outline.count > 0 && !is_all && given != Some(None);
                goes_on.then(|| Pointer::Number(current.saturating_add_unsigned(step)))
            }
            (PageBy::Link, _) => match given.unwrap_or_else(|| next_link(&received.headers).map(Pointer::Text)) {
                None => None,
                Some(Pointer::Number(_)) => return Err(Error::upstream("the next link is a number")),
                Some(Pointer::Text(link)) => {
                    let target = self.cx.site(self.request.call).base.next_page(&received.target, link.trim());
                    let unusable =
                        || Error::upstream("the next link points outside the upstream's `url`, with no query");
                    Some(Pointer::Text(target.ok_or_else(unusable)?))
                }
            },
            _ => given.flatten(),
        };
        match next {
            Some(next) if self.pointers.contains(&next) => Err(Error::upstream("the next page is one that was read")),
            next => Ok(next),
        }
    }

    /// The value of `param` in the request, which is added as left out if it is not there.
    fn slot(&mut self) -> Result<&mut Sent> {
        let param = self.paging.param.ok_or_else(|| Error::internal("`pages` has no `param`"))?;
        if !self.paging.in_body {
            return Ok(member(&mut self.request.query, param));
        }
        let slot = self.request.body.as_mut().and_then(|(_, body)| slot_in(body, param));
        slot.ok_or_else(|| Error::internal("the body has no record to hold the `param` of `pages`"))
    }
}

/// A token or a link, unless there is none or it is empty.
fn pointer_of(next: &Sent) -> Result<Option<Pointer>> {
    Ok(match next.bare().0 {
        Sent::Integer(number) => Some(Pointer::Number(*number)),
        other => Some(other.spell(&Dialect::PLAIN)?).filter(|text| !text.trim().is_empty()).map(Pointer::Text),
    })
}

fn member<'a, K: AsRef<str> + From<&'static str>>(members: &'a mut Vec<(K, Sent)>, key: &'static str) -> &'a mut Sent {
    let at = members.iter().position(|(name, _)| name.as_ref() == key).unwrap_or_else(|| {
        members.push((key.into(), Sent::Omit));
        members.len() - 1
    });
    &mut members[at].1
}

/// The place of `param` in a body: a key of it or, written `variables.after`, of a record inside it.
fn slot_in<'a>(body: &'a mut Sent, param: &'static str) -> Option<&'a mut Sent> {
    let is_record = |value: &Sent| matches!(value.bare().0, Sent::Object(_));
    match body {
        Sent::Argument(_, inner) => slot_in(inner, param),
        // The parameters of XML-RPC, whose options come last.
        Sent::List(items) => slot_in(items.iter_mut().rfind(|item| is_record(item))?, param),
        Sent::Object(members) => {
            let holds = |outer| members.iter().any(|(name, value)| name == outer && is_record(value));
            match param.split_once('.').filter(|&(outer, _)| holds(outer)) {
                Some((outer, inner)) => slot_in(member(members, outer), inner),
                None => Some(member(members, param)),
            }
        }
        _ => None,
    }
}

/// Equal for two pages with the same items.
///
/// Around its list, a page may echo the offset or tell the time. So where a JSON page is mostly lists, only the
/// stretch from its first `[` to its last `]` counts. The items themselves cannot be compared: they hold only the
/// fields that the tool reads, and those may well be the same on two pages.
fn digest_of(answer: &Answer) -> u64 {
    let body = answer.reply.body();
    let lists = body.bytes.iter().position(|&byte| byte == b'[').zip(body.bytes.iter().rposition(|&byte| byte == b']'));
    let lists = lists.and_then(|(start, end)| body.bytes.get(start..=end));
    let lists = lists.filter(|lists| body.format == Format::Json && lists.len() * 2 > body.bytes.len());
    crate::seal::digest(&[lists.unwrap_or(body.bytes)]).first_chunk().copied().map_or(0, u64::from_le_bytes)
}
