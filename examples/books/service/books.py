"""A small accounting service in SOAP 1.1, made with Spyne. It prints its URL; its WSDL is at `?wsdl`."""

import sys
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any
from wsgiref.simple_server import make_server

import spyne
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication

NAMESPACE = "urn:example:books"
REQUIRED = {"min_occurs": 1, "nillable": False}
Number = spyne.Unicode(**REQUIRED)
State = spyne.Unicode(values=["open", "paid"], type_name="State", **REQUIRED)


class Line(spyne.ComplexModel):
    __namespace__ = NAMESPACE
    Article = spyne.Unicode(**REQUIRED)
    Quantity = spyne.Integer(**REQUIRED)
    Price = spyne.Decimal(**REQUIRED)


class Invoice(spyne.ComplexModel):
    __namespace__ = NAMESPACE
    Number = Number
    Customer = spyne.Unicode(**REQUIRED)
    State = State
    DueDate = spyne.Date
    Total = spyne.Decimal(**REQUIRED)
    InternalNote = spyne.Unicode
    Lines = spyne.Array(Line)


INVOICES = {
    "INV-1": Invoice(
        Number="INV-1",
        Customer="Müller & Söhne",
        State="open",
        DueDate=date(2027, 2, 1),
        Total=Decimal("59.70"),
        InternalNote="Slow payer",
        Lines=[Line(Article="Desk lamp", Quantity=3, Price=Decimal("19.90"))],
    ),
    "INV-2": Invoice(Number="INV-2", Customer="Müller & Söhne", State="paid", Total=Decimal("0.00"), Lines=[]),
}


def invoice(number: str) -> Invoice:
    if number not in INVOICES:
        raise spyne.Fault("Client.NoInvoice", f"There is no invoice {number}.")
    return INVOICES[number]


class Books(spyne.Service):
    @spyne.rpc(Number, _returns=Invoice)
    def GetInvoice(self: Any, Number: str) -> Invoice:
        """One invoice with its lines."""
        return invoice(Number)

    @spyne.rpc(spyne.Unicode(**REQUIRED), State(min_occurs=0), _returns=spyne.Array(Invoice))
    def FindInvoices(self: Any, Customer: str, State: str | None) -> Sequence[Invoice]:
        """The invoices of a customer."""
        return [found for found in INVOICES.values() if found.Customer == Customer and State in (None, found.State)]

    @spyne.rpc(Number, spyne.Decimal(**REQUIRED), _returns=State)
    def RecordPayment(self: Any, Number: str, Amount: Decimal) -> str:
        """Records that an invoice was paid in full."""
        paid = invoice(Number)
        if paid.State == "paid" or Amount != paid.Total:
            raise spyne.Fault("Client.WrongAmount", "That is not the amount due.")
        paid.State = "paid"
        return "paid"


if __name__ == "__main__":
    # The validator holds each request to the service's schema.
    application = spyne.Application([Books], NAMESPACE, in_protocol=Soap11(validator="lxml"), out_protocol=Soap11())
    with make_server("127.0.0.1", int(sys.argv[1]), WsgiApplication(application)) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()
