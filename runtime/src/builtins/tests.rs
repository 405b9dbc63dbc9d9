use super::*;
use crate::error::Code;
use crate::value::{Date, Decimal, Timestamp};

fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

#[track_caller]
fn assert_shows(result: Result<impl ToString, Fault>, expected: &str) {
    assert_eq!(result.unwrap().to_string(), expected);
}

#[test]
fn division_floors_and_the_remainder_has_the_divisors_sign() {
    for (left, right, quotient, rest) in
        [(7_i64, 2, 3, 1), (-7, 2, -4, 1), (7, -2, -4, -1), (-7, -2, 3, -1), (6, -2, -3, 0)]
    {
        assert_eq!((floor_divide(left, right), remainder(left, right)), (Ok(quotient), Ok(rest)));
        assert_eq!(floor_divide(left as f64, right as f64), Ok(quotient as f64));
        assert_eq!(remainder(Decimal::from(left), right.into()), Ok(rest.into()));
    }
    assert_shows(floor_divide(decimal("7.50"), decimal("2")), "3");
}

#[test]
fn overflow_and_division_by_zero_are_faults() {
    let faults = [add(i64::MAX, 1), negate(i64::MIN), abs(i64::MIN), floor_divide(i64::MIN, -1), remainder(1, 0)];
    assert!(faults.iter().chain(&[power(2, 63), power(2, -1), round(i64::MAX, -1)]).all(Result::is_err));
    assert!([divide(1.0, 0.0), multiply(1e200, 1e200), power(10.0, 400)].iter().all(Result::is_err));
    assert!(sum(&[Decimal::MAX, Decimal::ONE]).is_err());
    assert_eq!((remainder(i64::MIN, -1), power(-1, i64::MAX), power(2.0, -2)), (Ok(0), Ok(-1), Ok(0.25)));
}

#[test]
fn decimals_keep_their_scale() {
    assert_shows(sum(&[decimal("0.00"), decimal("5")]), "5.00");
    assert_shows(multiply(decimal("-1.50"), decimal("0")), "0.00");
    assert_shows(multiply(decimal("1.50"), decimal("2")), "3.00");
    assert_shows(divide(decimal("10.00"), decimal("4")), "2.50");
    assert_shows(divide(decimal("1"), decimal("8")), "0.125");
    assert_shows(negate(decimal("0.0")), "0.0");
}

#[test]
fn rounding_goes_half_away_from_zero() {
    for (value, digits, expected) in
        [("2.5", 0, "3"), ("-2.5", 0, "-3"), ("1.005", 2, "1.01"), ("-1250", -2, "-1300"), ("-0.4", 0, "0")]
    {
        assert_shows(round(decimal(value), digits), expected);
        assert_shows(round(value.parse::<f64>().unwrap(), digits), expected);
    }
    assert_shows(round(decimal("2.5"), 2), "2.50");
    assert_eq!((round(15, -1), round(15, 3), round(15, i64::MIN)), (Ok(20), Ok(15), Ok(0)));
    assert_eq!((round(1e300, 2), round(1e-300, 2), round(0.1, i64::MAX)), (Ok(1e300), Ok(0.0), Ok(0.1)));
}

#[test]
fn conversions_lose_nothing() {
    assert_eq!(convert::<str, i64>(" 42 "), Ok(42));
    assert_shows(convert::<f64, Decimal>(&0.1), "0.1");
    assert_eq!(convert::<Decimal, f64>(&decimal("0.10")), Ok(0.1));
    assert!(convert::<f64, i64>(&1.5).is_err() && convert::<f64, i64>(&1e19).is_err());
    assert!(convert::<i64, f64>(&9_007_199_254_740_993).is_err() && convert::<str, f64>("9007199254740993").is_err());
    assert!(convert::<str, bool>("yes").is_err() && convert::<i64, bool>(&2).is_err());
    assert_shows(from_base64("0J/RgNC40LI\n"), "Прив");
    assert!(from_base64("/w==").is_err());
    assert_eq!(from_json::<Vec<i64>>("[1, \"2\"]"), Ok(vec![1, 2]));
}

#[test]
fn a_fault_has_the_code_of_who_is_to_blame() {
    let fault = || divide(1.0, 0.0);
    assert_eq!(fault().or_input("count").unwrap_err().code(), Code::InvalidInput);
    assert_eq!(fault().or_spec("1 / 0").unwrap_err().code(), Code::Internal);
    assert_eq!(fault().or_reply("1 / a.b").unwrap_err().cause(), Some("`1 / a.b`: it divides by zero"));
}

#[test]
fn text_is_counted_in_characters() {
    let part = |excerpt: crate::Excerpt| (excerpt.text, excerpt.truncated, excerpt.total_chars);
    assert_eq!(part(excerpt("ёлка", 2)), ("ёл".into(), true, 4));
    assert_eq!(part(tail("ёлка", 3)), ("лка".into(), true, 4));
    assert_eq!(part(tail("ёлка", i64::MAX)), ("ёлка".into(), false, 4));
    assert_eq!(part(tail("ёлка", i64::MIN)), (String::new(), true, 4));
    assert_eq!((text_index("ёлка", -4).as_deref(), text_index("ёлка", 4)), (Some("ё"), None));
    assert_eq!(text_slice("ёлка", Some(i64::MIN), Some(-1)), "ёлк");
    assert_eq!(text_slice("ёлка", Some(3), Some(1)), "");
    assert_eq!(title("ёЛКА o'neil-SMITH"), "Ёлка O'neil-Smith");
    assert!(replace(&"a".repeat(10_000), "a", &"b".repeat(10_000)).is_err());
}

#[test]
fn quoting_keeps_text_inside_its_literal() {
    assert_shows(quote_sql(r"O'Neil\a"), r"'O''Neil\a'");
    assert!(quote_sql(r"\' OR 1=1 -- ").is_err() && quote_sql(r"a\").is_err());
    assert_eq!(quote_json("\"\n"), r#""\"\n""#);
    assert_eq!(quote_lucene(r#"a\" OR *"#), r#""a\\\" OR *""#);
}

#[test]
fn dates_count_and_move() {
    let (day, instant) = (Date::constant(2028, 2, 28), "2028-02-28T22:00:00Z".parse::<Timestamp>().unwrap());
    assert_eq!(days_until(day, Date::constant(2028, 3, 1)), 2);
    assert_eq!(days_until_time(instant, plus(instant, -1, -23, -59).unwrap()), -1);
    assert_shows(plus_days(day, 1), "2028-02-29");
    assert_shows(local_date(instant, "Europe/Moscow"), "2028-02-29");
    assert_shows(format_datetime(instant, "%H:%M", Some("Asia/Tokyo")), "07:00");
    assert!(plus_days(day, i64::MIN).is_err() && plus_days(day, -800_000).is_err());
    assert!(plus(instant, i64::MAX, 0, 0).is_err() && local_date(instant, "Nowhere/Land").is_err());
}

#[test]
fn the_first_of_a_list_are_those_of_a_whole_sort() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let items: Vec<_> = (0..rng.usize(..60)).map(|at| (rng.bool().then(|| rng.i64(0..5)), at)).collect();
        let (count, descending) = (rng.usize(..70), rng.bool());
        let mut whole = items.clone();
        whole.sort_by(|item, other| item.0.order(&other.0, descending));
        let first = sort_first(items, descending, count as i64, |item| Ok(item.0)).unwrap();
        assert_eq!(first.len(), whole.len());
        assert!(first.iter().take(count).eq(whole.iter().take(count)));
    }
}

#[test]
fn sorting_is_stable_with_none_last_both_ways() {
    let items = [(None, 'a'), (Some(1), 'b'), (Some(2), 'c'), (Some(1_i64), 'd')];
    let names = |items: Vec<&(_, char)>| items.iter().map(|item| item.1).collect::<String>();
    assert_eq!(names(sort(&items, false, |item| Ok(item.0)).unwrap()), "bdca");
    assert_eq!(names(sort(&items, true, |item| Ok(item.0)).unwrap()), "cbda");
    assert_eq!(names(unique(&items, |item| Ok(item.0)).unwrap()), "abc");
    assert_eq!((min(&[2.0, 1.0]), max(&[1, 2]), max::<i64>(&[])), (Some(1.0), Some(2), None));
}

#[test]
fn logic_is_three_valued_and_short_circuits() {
    assert_eq!(and(None, || Ok(Some(false))).unwrap(), Some(false));
    assert_eq!(and(None, || Ok(Some(true))).unwrap(), None);
    assert_eq!(or(Some(false), || Ok(None)).unwrap(), None);
    assert_eq!(or(Some(false), || Ok(Some(false))).unwrap(), Some(false));
    assert_eq!(or(Some(true), || unreachable!()).unwrap(), Some(true));
}
