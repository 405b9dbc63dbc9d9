//! `examples/books` over a live Spyne service.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use facade_tests::{Client, Project, http, tools};
use serde_json::json;

struct Service(Child);

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn the_example_is_the_draft_from_the_services_own_wsdl_and_works_against_it() {
    let project = Project::copy("examples/books");
    let mut python = Command::new(tools().join("spyne/bin/python"));
    python.arg(project.path().join("service/books.py")).arg("0").stdout(Stdio::piped()).stderr(Stdio::null());
    let mut service = Service(python.spawn().expect("run .ci/setup/spyne.sh"));
    let url = BufReader::new(service.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    project.write("books.wsdl", http::get(&format!("{url}/?wsdl")).into_body());

    let committed = project.read("facade.yaml");
    project.write("facade.yaml", committed.split_once("\ntypes:").unwrap().0);
    for arguments in [&["GetInvoice", "--read"][..], &["FindInvoices", "--read"], &["RecordPayment"]] {
        project.facade(["add", "--wsdl", "books.wsdl"].iter().chain(arguments)).succeeds();
    }
    assert_eq!(project.read("facade.yaml"), committed);
    project.facade(["impact", "--wsdl", "books=books.wsdl", "--deny", "changed"]).succeeds().says("3 untouched");
    project.test();

    let mut server = Command::new(project.build());
    server.env("BOOKS_URL", url).env("FACADE_STORE", "sqlite:journal.db").current_dir(project.path());
    let client = Client::start(server).unwrap();
    let call = |tool, arguments| client.call(tool, arguments).unwrap();
    let lines = json!({ "items": [{ "article": "Desk lamp", "quantity": 3, "price": "19.90" }], "has_more": false, "total": 1 });
    let customer = "Müller & Söhne";
    assert_eq!(
        *call("get_invoice", json!({ "number": "INV-1" })).result(),
        json!({ "number": "INV-1", "customer": customer, "state": "open", "due_date": "2027-02-01", "total": "59.70", "lines": lines })
    );
    let missing = call("get_invoice", json!({ "number": "<9>" }));
    assert_eq!(
        [&missing.error()["code"], &missing.error()["details"]["reason"]],
        ["rejected", "There is no invoice <9>."]
    );

    let count = |state| {
        call("find_invoices", json!({ "customer": customer, "state": state })).result()["invoices"]["total"].clone()
    };
    assert_eq!([count(None), count(Some("open"))], [2, 1]);
    let pay = |amount| call("record_payment", json!({ "number": "INV-1", "amount": amount, "idempotency_key": "k" }));
    assert_eq!(pay("1.00").error()["effect"], "none");
    assert_eq!([&pay("59.70").result()["replayed"], &pay("59.70").result()["replayed"]], [false, true]);
    assert_eq!(count(Some("open")), 0);
}
