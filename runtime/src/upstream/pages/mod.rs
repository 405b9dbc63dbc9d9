//! Lists that come a page at a time.

mod cursor;
mod walk;

use self::cursor::Cursor;
use self::walk::Walk;
use super::{Answer, Facts, Judge, Request};
use crate::value::{Sent, Window};
use crate::{BoxFuture, Context, Result};

/// What moves from one page to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PageBy {
    Offset,
    Number,
    Token,
    Link,
}

/// A call's `pages`.
#[derive(Clone, Copy, Debug)]
pub struct Paging {
    pub by: PageBy,
    pub param: Option<&'static str>,
    /// `param` is a key of the body, and not of the query.
    pub in_body: bool,
    /// The most pages that one call of the tool reads.
    pub max: u32,
}

/// What the spec finds in one page.
pub struct Page<T> {
    pub items: Vec<T>,
    /// None if the spec has no `next`; [`Sent::Omit`] if the page has none.
    pub next: Option<Sent>,
    pub total: Option<i64>,
}

type ReadPage<'a, T> = &'a (dyn Fn(&Answer) -> Result<Page<T>> + Sync);

/// A page without its items, which is all that the walk needs of it.
struct Outline {
    count: usize,
    next: Option<Sent>,
    total: Option<i64>,
}

/// Where the items of pages go. Only this is compiled for each type of item.
trait Basket: Send {
    /// Takes the items of a page after the first `skip`. If it fills up, it gives the index of the next that it wants.
    fn take(&mut self, answer: &Answer, skip: usize) -> Result<(Outline, Option<usize>)>;

    fn is_full(&self) -> bool;
}

struct Items<'a, T> {
    page: ReadPage<'a, T>,
    keep: &'a (dyn Fn(&T) -> Result<bool> + Sync),
    limit: usize,
    kept: Vec<T>,
}

impl<T: Send> Basket for Items<'_, T> {
    fn take(&mut self, answer: &Answer, skip: usize) -> Result<(Outline, Option<usize>)> {
        let Page { items, next, total } = (self.page)(answer)?;
        let outline = Outline { count: items.len(), next, total };
        for (index, item) in items.into_iter().enumerate().skip(skip) {
            match (self.keep)(&item) {
                Ok(false) => {}
                // A bad item beyond the limit fails the call that reaches it, and not this one.
                _ if self.is_full() => return Ok((outline, Some(index))),
                kept => self.kept.extend(kept?.then_some(item)),
            }
        }
        Ok((outline, None))
    }

    fn is_full(&self) -> bool {
        self.kept.len() >= self.limit
    }
}

impl Context {
    /// Every item of a list, or none if its first page is absent; and the facts of that page.
    pub async fn all_pages<T: Send>(
        &self,
        request: Request,
        judge: Judge<'_>,
        paging: &Paging,
        page: ReadPage<'_, T>,
    ) -> Result<(Option<Vec<T>>, Facts)> {
        let mut items = Items { page, keep: &|_| Ok(true), limit: usize::MAX, kept: Vec::new() };
        let first = self.walk_all(request, judge, paging, &mut items).await?;
        Ok(((!first.is_absent()).then_some(items.kept), first.facts()))
    }

    /// Up to `limit` items that `keep` holds of, from where the `cursor` argument points. None if the list is absent.
    pub async fn window<T: Send>(
        &self,
        request: Request,
        judge: Judge<'_>,
        paging: &Paging,
        page: ReadPage<'_, T>,
        keep: &(dyn Fn(&T) -> Result<bool> + Sync),
        limit: i64,
    ) -> Result<Option<Window<T>>> {
        let mut items = Items { page, keep, limit: count(limit), kept: Vec::new() };
        let next_cursor = self.walk_window(request, judge, paging, &mut items).await?;
        Ok(next_cursor.map(|next_cursor| Window { items: items.kept, has_more: next_cursor.is_some(), next_cursor }))
    }

    /// The same over a list that has been read whole.
    pub fn window_of<T>(&self, mut items: Vec<T>, limit: i64) -> Result<Window<T>> {
        let (range, next_cursor) = self.cut(items.len(), count(limit))?;
        items.truncate(range.end);
        items.drain(..range.start);
        Ok(Window { items, has_more: next_cursor.is_some(), next_cursor })
    }

    fn cut(&self, length: usize, limit: usize) -> Result<(std::ops::Range<usize>, Option<String>)> {
        let start = Cursor::open(self, WHOLE_LIST)?.skip.min(length);
        let end = start.saturating_add(limit).min(length);
        let next = (end < length).then(|| Cursor { skip: end, ..Cursor::default() }.seal(self, WHOLE_LIST));
        Ok((start..end, next.transpose()?))
    }

    /// Gives the first page.
    fn walk_all<'a>(
        &'a self,
        request: Request,
        judge: Judge<'a>,
        paging: &'a Paging,
        basket: &'a mut dyn Basket,
    ) -> BoxFuture<'a, Result<Answer>> {
        Box::pin(async move {
            let mut walk = Walk::new(self, request, judge, paging)?;
            match walk.fill(Cursor::default(), basket).await? {
                (first, None) => Ok(first),
                (_, Some(_)) => Err(walk.too_long()),
            }
        })
    }

    /// Gives none if the list is absent, and else the cursor to the rest, if there is any.
    fn walk_window<'a>(
        &'a self,
        request: Request,
        judge: Judge<'a>,
        paging: &'a Paging,
        basket: &'a mut dyn Basket,
    ) -> BoxFuture<'a, Result<Option<Option<String>>>> {
        Box::pin(async move {
            let list = request.call.name;
            let from = Cursor::open(self, list)?;
            let (first, rest) = Walk::new(self, request, judge, paging)?.fill(from, basket).await?;
            let next_cursor = rest.map(|rest| rest.seal(self, list)).transpose()?;
            Ok((!first.is_absent()).then_some(next_cursor))
        })
    }
}

/// What stands for a call's name in the cursor of a list that is read whole.
const WHOLE_LIST: &str = "";

fn count(limit: i64) -> usize {
    usize::try_from(limit.max(0)).unwrap_or(usize::MAX)
}
