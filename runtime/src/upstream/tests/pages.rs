//! Lists that come a page at a time. A page here is a JSON list, with its token in the header `Next`.

use super::*;
use crate::private::{PageBy, Paging};

fn paging(by: PageBy, max: u32) -> Paging {
    Paging { by, param: Some("at"), in_body: false, max }
}

fn page(by: PageBy) -> impl Fn(&rt::Answer) -> Result<rt::Page<i64>> + Sync {
    move |answer| {
        let next = (by == PageBy::Token).then(|| rt::sent(&answer.facts().header("next")));
        let total = answer.facts().header("total").map(|total| total.parse().unwrap());
        Ok(rt::Page { items: answer.value()?, next, total })
    }
}

fn list() -> Request {
    Request::new(&GET, rt::text("/list"))
}

async fn all(mock: &Mock, by: PageBy, max: u32) -> Result<Vec<i64>> {
    let cx = call(&start(PLAIN, mock));
    Ok(cx.all_pages(list(), &rt::usual, &paging(by, max), &page(by)).await?.0.unwrap())
}

/// Serves `pages` in the manner of `by`.
async fn serve(by: PageBy, pages: Vec<Vec<i64>>, tells_total: bool) -> Mock {
    Mock::start(move |seen| {
        let at: usize = seen.value("at").map_or(0, |at| at.parse().unwrap());
        let starts_there = |index: &usize| pages[..*index].concat().len() == at;
        let index = match by {
            PageBy::Offset => (0..=pages.len()).find(starts_there).unwrap(),
            PageBy::Number => at - 1,
            PageBy::Token | PageBy::Link => at,
        };
        let act = Act::json(pages.get(index).cloned().unwrap_or_default());
        let act = if tells_total { act.header("Total", pages.concat().len()) } else { act };
        let next = index + 1;
        if next < pages.len() {
            act.header("Next", next).header("Link", format!("<?at={next}>; rel=next"))
        } else {
            act
        }
    })
    .await
}

#[tokio::test]
async fn any_split_into_pages_gives_each_item_once() {
    let mut random = fastrand::Rng::with_seed(6);
    for by in [PageBy::Offset, PageBy::Number, PageBy::Token, PageBy::Link].into_iter().cycle().take(160) {
        let least = usize::from(matches!(by, PageBy::Offset | PageBy::Number));
        let mut numbers = 0..;
        let pages = (0..random.usize(0..7)).map(|_| numbers.by_ref().take(random.usize(least..6)).collect());
        let pages: Vec<Vec<i64>> = pages.collect();
        let mock = serve(by, pages.clone(), random.bool()).await;
        assert_eq!(all(&mock, by, 20).await.unwrap(), pages.concat());

        let (facade, limit, max, divisor) = (start(PLAIN, &mock), random.i64(1..8), random.u32(1..4), random.i64(1..4));
        let (mut got, mut arguments) = (Vec::new(), json!({}));
        loop {
            let (cx, before) = (call_as(&facade, "ann", arguments), mock.seen().len());
            let keep = move |item: &i64| Ok(item % divisor == 0);
            let window =
                cx.window(list(), &rt::usual, &paging(by, max), &page(by), &keep, limit).await.unwrap().unwrap();
            assert!(window.items.len() as i64 <= limit && mock.seen().len() - before <= max as usize);
            assert_eq!(window.has_more, window.next_cursor.is_some());
            got.extend(window.items);
            let Some(cursor) = window.next_cursor else { break };
            arguments = json!({"cursor": cursor});
        }
        let expected: Vec<_> = pages.concat().into_iter().filter(|item| item % divisor == 0).collect();
        assert_eq!(got, expected, "{by:?} over {pages:?}, with limit {limit} and max {max}");
    }
}

#[tokio::test]
async fn an_empty_page_does_not_end_a_list_of_tokens() {
    let mock = serve(PageBy::Token, vec![vec![1], vec![], vec![], vec![2]], false).await;
    assert_eq!(all(&mock, PageBy::Token, 4).await.unwrap(), [1, 2]);
    assert_eq!(code(all(&mock, PageBy::Token, 3).await), Code::TooLarge);
}

#[tokio::test]
async fn a_total_spares_the_request_for_an_empty_page() {
    let mock = serve(PageBy::Offset, vec![vec![1, 2], vec![3]], true).await;
    assert_eq!(all(&mock, PageBy::Offset, 2).await.unwrap(), [1, 2, 3]);
    assert_eq!(mock.targets(), ["/list?at=0", "/list?at=2"]);
}

#[tokio::test]
async fn a_link_to_another_origin_lends_only_its_query() {
    let elsewhere = Mock::start(|_| Act::json([9])).await;
    let link = format!("<{}/internal?at=b>; rel=next", elsewhere.url);
    let answer =
        move |seen: &Seen| if seen.number == 0 { Act::json([1]).header("Link", &link) } else { Act::json([2]) };
    let mock = Mock::start(answer).await;
    assert_eq!(all(&mock, PageBy::Link, 20).await.unwrap(), [1, 2]);
    assert_eq!((mock.targets(), elsewhere.seen().len()), (vec!["/list".to_owned(), "/list?at=b".to_owned()], 0));
}

#[tokio::test]
async fn a_list_that_goes_in_circles_or_breaks_off_is_an_error() {
    let same_token = Mock::start(|seen| Act::json([seen.number]).header("Next", seen.number % 2)).await;
    assert_eq!(code(all(&same_token, PageBy::Token, 20).await), Code::UpstreamError);

    // It ignores the offset, and tells the time around its list.
    let stuck = Mock::start(|seen| Act::json(json!({"t": seen.number, "rows": [100_000, 200_000, 300_000]}))).await;
    let rows = |answer: &rt::Answer| {
        Ok(rt::Page { items: answer.value::<rt::Map<Vec<i64>>>()?["rows"].clone(), next: None, total: Some(6) })
    };
    let (facade, by_offset) = (start(PLAIN, &stuck), paging(PageBy::Offset, 20));
    assert_eq!(code(call(&facade).all_pages(list(), &rt::usual, &by_offset, &rows).await), Code::UpstreamError);
    let window = async |arguments| {
        call_as(&facade, "ann", arguments).window(list(), &rt::usual, &by_offset, &rows, &|_| Ok(true), 3).await
    };
    let cursor = window(json!({})).await.unwrap().unwrap().next_cursor;
    assert_eq!(code(window(json!({"cursor": cursor})).await), Code::UpstreamError);

    let gone = Mock::start(|seen| if seen.number == 0 { Act::json([1]) } else { Act::status(404) }).await;
    let absent = |reply: &rt::Reply| Ok(if reply.status() == 404 { rt::Verdict::Absent } else { rt::Verdict::Usual });
    let (cx, page) = (call(&start(PLAIN, &gone)), page(PageBy::Offset));
    assert_eq!(code(cx.all_pages(list(), &absent, &by_offset, &page).await), Code::UpstreamError);
    assert_eq!(cx.all_pages(list(), &absent, &by_offset, &page).await.unwrap().0, None);
}

#[tokio::test]
async fn the_place_moves_in_the_body_from_where_the_request_has_it() {
    let mock = Mock::start(|seen| Act::json(Vec::from_iter((seen.number < 2).then_some(seen.number)))).await;
    let body = rt::object([("variables", rt::object([("page", rt::digits("0")), ("q", rt::text("x"))]))]);
    let paging = Paging { param: Some("variables.page"), in_body: true, ..paging(PageBy::Number, 20) };
    let cx = call(&start(PLAIN, &mock));
    cx.all_pages(list().json(body), &rt::usual, &paging, &page(PageBy::Number)).await.unwrap();
    let bodies: Vec<_> = mock.seen().iter().map(|seen| seen.text().to_owned()).collect();
    assert_eq!(bodies, [0, 1, 2].map(|page| json!({"variables": {"page": page, "q": "x"}}).to_string()));
}

#[test]
fn a_cursor_serves_only_its_own_caller_and_question() {
    let facade = try_start(PLAIN, &[("URL", "https://erp.example")]).unwrap();
    let window = |caller, arguments| call_as(&facade, caller, arguments).window_of(vec![1, 2, 3], 2);
    let cursor = window("ann", json!({"q": 1})).unwrap().next_cursor.unwrap();
    let rest = window("ann", json!({"cursor": cursor, "q": 1})).unwrap();
    assert_eq!((rest.items, rest.has_more), (vec![3], false));
    for (caller, cursor, q) in [("bob", &*cursor, 1), ("ann", &cursor, 2), ("ann", &cursor[1..], 1), ("ann", "2", 1)] {
        assert_eq!(code(window(caller, json!({"cursor": cursor, "q": q}))), Code::InvalidInput);
    }
}
