use super::*;

fn xml<T: Readable>(text: &str) -> Result<T> {
    body(Format::Xml, text).read()
}

fn response(value: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<methodResponse>\n<params>\n<param>\n{value}\n</param>\n</params>\n</methodResponse>\n"
    )
}

fn rpc<T: Readable>(value: &str) -> Result<T> {
    body(Format::XmlRpc, &response(value)).read()
}

record!(Stock { 0 items "item": Vec<Item>, 1 site "@site": Option<String> });

#[test]
fn elements_repeat_in_any_order_under_any_prefix() {
    let stock: Stock = xml(r#"<s:stock xmlns:s="urn:s" s:site="A &amp; B">
        <s:item><sku> a&lt;&#x416;<!-- b --><![CDATA[<c>]]></sku><qty> 1 </qty></s:item>
        <other><item/></other>
        <item><qty>2</qty><sku/><note xmlns:i="urn:i" i:nil="true"/></item></s:stock>"#)
    .unwrap();
    assert_eq!(stock.site.get().unwrap().as_deref(), Some("A & B"));
    let items = stock.items.get().unwrap();
    assert_eq!(quantities(items).unwrap(), [(" a<Ж<c>", 1), ("", 2)]);
    assert_eq!(items[1].note.get().unwrap(), &None);
}

#[test]
fn a_list_may_have_no_element_or_one() {
    let count = |text| xml::<Stock>(text).and_then(|stock| Ok(stock.items.get()?.len()));
    assert_eq!(count("<stock xmlns='urn:s'/>").unwrap(), 0);
    assert_eq!(count("<stock><item/></stock>").unwrap(), 0);
    assert_eq!(count("<stock><item><sku>a</sku></item></stock>").unwrap(), 1);
    assert_fails(count("<error>Session expired</error>"), "none of its keys");
    assert_fails(count("<error code='5'/>"), "none of its keys");
    assert_fails(count("<?xml version='1.0'?><html xmlns='urn:x'/>"), "HTML page");
    assert_fails(xml::<Item>("<i><qty>1</qty><qty>2</qty></i>").unwrap().qty.get(), "more than once");
}

#[test]
fn an_empty_element_is_none_but_never_a_dropped_item() {
    let numbers = "<r><n/><n>2</n><n> </n></r>";
    assert_eq!(xml::<Map<Option<Vec<Option<i64>>>>>(numbers).unwrap()["n"], Some(vec![None, Some(2), None]));
    assert!(xml::<Map<Vec<i64>>>(numbers).is_err());
}

#[test]
fn the_root_as_a_list_is_its_children_or_itself() {
    let item = "<item><sku>a</sku><qty>1</qty></item>";
    assert_eq!(xml::<Vec<Item>>(&format!("<all count='2'>{item}{item}</all>")).unwrap().len(), 2);
    assert_eq!(quantities(&xml::<Vec<Item>>(item).unwrap()).unwrap(), [("a", 1)]);
    assert!(xml::<Vec<Item>>("<all/>").unwrap().is_empty());
    assert!(xml::<Vec<Item>>("<error><code>5</code></error>").is_err());
    assert_fails(xml::<Vec<String>>("<error><code>5</code><text>No</text></error>"), "different names");
}

#[test]
fn text_stands_beside_attributes() {
    record!(Amount { 0 value "#text": Decimal, 1 currency "@currency": String });
    let text = "<amount currency='EUR'>5.10</amount>";
    let amount: Amount = xml(text).unwrap();
    assert_eq!(format!("{} {}", amount.value.get().unwrap(), amount.currency.get().unwrap()), "5.10 EUR");
    assert_eq!(xml::<Decimal>(text).unwrap().to_string(), "5.10");
}

#[test]
fn the_declaration_names_the_charset_ahead_of_the_dialect() {
    let bytes = b"<?xml version='1.0' encoding='ISO-8859-1'?><name>\xe9</name>";
    assert_eq!(Body { dialect: &RUSSIAN, ..body(Format::Xml, bytes) }.read::<String>().unwrap(), "é");
    // .NET writes this declaration into strings that it then sends as UTF-8.
    assert_eq!(xml::<String>("<?xml version='1.0' encoding='utf-16'?><name>é</name>").unwrap(), "é");
}

#[test]
fn entities_are_neither_loaded_nor_expanded() {
    assert_fails(xml::<String>("<!DOCTYPE a [<!ENTITY e SYSTEM 'notes.txt'>]><a>&e;</a>"), "DOCTYPE");
    assert_fails(xml::<String>("<!DOCTYPE a [<!ENTITY e 'x'><!ENTITY f '&e;&e;'>]><a>&f;</a>"), "DOCTYPE");
    assert_fails(xml::<String>("<!DOCTYPE a SYSTEM 'a.dtd'><a>&e;</a>"), "unknown entity");
    assert_eq!(xml::<String>("<!DOCTYPE a SYSTEM 'a.dtd'><a>b</a>").unwrap(), "b");
}

#[test]
fn a_document_that_is_cut_malformed_or_too_deep_is_refused() {
    let whole = "<stock site='1'><item><sku>a&amp;</sku><x><y/></x><qty>many</qty></item></stock>";
    let wrapped = response(
        "<value><array><data><value><struct><member><name>sku</name><value>a</value></member></struct></value></data></array></value>",
    );
    for end in 1..whole.len() {
        assert_fails(xml::<Stock>(&whole[..end]), "not XML");
    }
    for end in 1..wrapped.trim_end().len() {
        assert_fails(body(Format::XmlRpc, &wrapped[..end]).read::<Vec<Item>>(), "not XML");
    }
    for malformed in ["<a><x><y></x></y></a>", "<a/><a/>", "<a/>text", "Warning: <a/>", "{}", "<a site=1/>"] {
        assert_fails(xml::<Stock>(malformed), "not XML");
    }
    assert_fails(xml::<Stock>(&"<a>".repeat(100_000)), "200 levels");
}

#[test]
fn soap_faults_of_both_versions_are_seen_by_outcomes_and_are_no_data() {
    record!(Envelope { 0 body "Body": Option<Content> }.unread(&["Header"]));
    record!(Content { 0 fault "Fault": Option<SoapFault> });
    record!(SoapFault { 0 old "faultcode": Option<String>, 1 new "Code": Option<Map<String>> });
    record!(Answered { 0 body "Body": Stock });
    let envelope = |fault| {
        format!("<e:Envelope xmlns:e='urn:e'><e:Header/><e:Body><e:Fault>{fault}</e:Fault></e:Body></e:Envelope>")
    };
    for text in [envelope("<faultcode>e:Client</faultcode>"), envelope("<e:Code><e:Value>e:Client</e:Value></e:Code>")]
    {
        let reply = body(Format::Xml, &text);
        let seen = reply.lenient::<Envelope>().unwrap();
        let fault = seen.body.ok().as_ref().unwrap().fault.ok().as_ref().unwrap();
        assert_eq!(fault.old.ok().as_ref().unwrap_or_else(|| &fault.new.ok().as_ref().unwrap()["Value"]), "e:Client");
        assert_fails(reply.check(), "SOAP fault");
        assert_fails(reply.read::<Answered>().unwrap().body.get(), "none of its keys");
    }
}

#[test]
fn xmlrpc_is_read_as_json_would_be() {
    let values = "<value>a b</value><value><string/></value><value/><value> <i4> -7 </i4> </value>\
        <value><boolean>1</boolean></value><value><double>1.50</double></value><value><nil/></value>";
    let read: Vec<Option<String>> = rpc(&format!("<value><array><data>{values}</data></array></value>")).unwrap();
    let read: Vec<_> = read.iter().map(Option::as_deref).collect();
    assert_eq!(read, [Some("a b"), Some(""), Some(""), Some("-7"), Some("true"), Some("1.50"), None]);
    assert!(rpc::<Vec<Item>>("<value><array><data/></array></value>").unwrap().is_empty());
    assert!(rpc::<Map<i64>>("<value><array><data></data></array></value>").unwrap().is_empty());
    let time = response("<value><dateTime.iso8601>20270105T03:00:00</dateTime.iso8601></value>");
    assert_eq!(in_dialect::<Timestamp>(Format::XmlRpc, &time, &RUSSIAN).unwrap().to_string(), "2027-01-05T00:00:00Z");
    assert_fails(rpc::<Vec<Item>>("<value><struct> </struct></value>"), "an empty record");
    assert_fails(rpc::<i64>("<value>1</value><value>2</value>"), "too many");
    assert_eq!(body(Format::XmlRpc, "<methodResponse><params/></methodResponse>").read::<Option<i64>>().unwrap(), None);
}

#[test]
fn an_xmlrpc_fault_is_seen_by_outcomes_and_is_no_data() {
    let reply = body(
        Format::XmlRpc,
        "<methodResponse><fault><value><struct><member><name>faultCode</name><value><int>10</int></value></member>\
         </struct></value></fault></methodResponse>",
    );
    assert_eq!(reply.lenient::<Map<Map<i64>>>().unwrap()["fault"]["faultCode"], 10);
    assert_eq!(reply.lenient::<bool>(), None);
    assert_fails(reply.check(), "XML-RPC fault");
    assert_fails(reply.read::<Vec<Opaque>>(), "XML-RPC fault");
}

#[test]
fn a_reference_is_not_taken_for_an_empty_value() {
    let item: Item = xml(r##"<i><sku href="#1"/><qty>1</qty><note href="#2"/><bin href="#3"/></i>"##).unwrap();
    assert_fails(item.sku.get(), "a reference");
    assert_fails(item.note.get(), "a reference");
    assert_eq!(item.qty.get().unwrap(), &1);
    assert_fails(xml::<Map<Option<i64>>>(r##"<i><total href="#1"/></i>"##), "a reference");
}
