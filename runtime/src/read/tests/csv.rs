use super::*;

fn csv<T: Readable>(text: &str) -> Result<T> {
    body(Format::Csv, text).read()
}

#[test]
fn an_export_gives_the_same_rows_however_it_was_saved() {
    for saved in [
        "sku,qty\n\"a\nb\",1\nc,2",
        "\u{feff}sku,qty\r\n\"a\nb\",1\r\nc,2\r\n",
        "sku,qty\r\"a\nb\",1\rc,2\r",
        "\n,\nsku,qty\n\n\"a\nb\",1\n , \nc,2\n,\n",
        "Stock report\nPrinted,5 January\n\nsku,qty\n\"a\nb\",1\nc,2\n",
        "SKU,,\nbin, Qty ,SKU\n7,1,\"a\nb\"\n8,2,c\n",
        "sep=;\nsku;qty\n\"a\nb\";1\nc;2\n",
        "bin, qty, sku\n7, 1,\"a\nb\"\n8,  2, c\n",
        "sku\tqty\t\n\"a\nb\"\t1\t\nc\t2\n",
        "sku,qty\n\"a\nb\",1,,\nsku,qty\nc,\"2\"",
    ] {
        assert_eq!(quantities(&csv::<Vec<Item>>(saved).unwrap()).unwrap(), [("a\nb", 1), ("c", 2)], "{saved:?}");
    }
    assert!(csv::<Vec<Item>>("sku,qty\n").unwrap().is_empty());
}

#[test]
fn what_is_ambiguous_or_no_export_is_refused_with_its_cause() {
    for (saved, cause) in [
        ("sku,amount\n", "no column for Item.qty"),
        ("Your session has expired.", "no column for Item.sku, Item.qty"),
        ("<html><body>sku,qty</body></html>", "HTML page"),
        ("", "empty"),
        (r#"{"error": "expired"}"#, "JSON, in place of CSV"),
        ("qty, sku\n1, \"a\"\n", "a space before an opening quote (line 2)"),
        ("sku,qty,qty\na,1,2", "several columns for Item.qty"),
        ("sku,qty\na,1,5\n", "3 cells, and the header 2 (line 2)"),
        ("sku,qty\na,1\nEnd of report\n", "1 cells, and the header 2 (line 3)"),
        ("sku,bin,qty\na,7,1\nTotal:,,1\n", "is a total, not a record (line 3)"),
        ("qty,sku\n1,\"a\n2,b\n", "never closed (line 2)"),
    ] {
        assert_fails(csv::<Vec<Item>>(saved), cause);
    }
    assert_fails(quantities(&csv::<Vec<Item>>("sku,qty\na,1\nb,\n").unwrap()), "found empty text (line 3)");
}

#[test]
fn rows_are_also_maps_or_plain_values_and_one_row_a_record() {
    assert_eq!(csv::<Vec<Map<Option<i64>>>>("a,b\n1,\n").unwrap()[0].values().collect::<Vec<_>>(), [&Some(1), &None]);
    assert_eq!(csv::<Vec<i64>>("id\n1\n2\n").unwrap(), [1, 2]);
    assert_eq!(csv::<Item>("sku,qty\na,1\n").unwrap().qty.get().unwrap(), &1);
    assert_fails(csv::<Item>("sku,qty\na,1\nb,2\n"), "expected one row");
}
