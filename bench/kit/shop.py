"""The legacy shop's data, and the calls of each workload with the answers that they must give."""

import json
import random
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ORDERS, CUSTOMERS, LIST_LENGTH, EVENTS = 64, 4, 1000, 20
STATUS = {10: "new", 20: "packing", 21: "packing", 30: "shipped", 40: "delivered", 99: "unknown"}
WORDS = [
    "pallet",
    "steel",
    "blue",
    "north",
    "carton",
    "urgent",
    "fragile",
    "dock",
    "gate",
    "spare",
    "valve",
    "cable",
    "Müller",
    "invoice",
    "retail",
    "depot",
]
CITIES = ["Leeds", "Köln", "Lyon", "Казань", "Porto", "Gdańsk"]


@dataclass
class Case:
    tool: str
    arguments: Json
    answer: Json


class Records(random.Random):
    def words(self, count: int) -> str:
        return " ".join(self.choices(WORDS, k=count))

    def money(self) -> str:
        return f"{self.randrange(10_000)}.{self.randrange(100):02}"

    def day(self) -> str:
        return f"2026-{self.randint(1, 12):02}-{self.randint(1, 28):02}"

    def moment(self) -> str:
        return f"{self.day()}T{self.randrange(24):02}:{self.randrange(60):02}:{self.randrange(60):02}Z"

    def address(self) -> Json:
        return {
            "STREET": self.words(3),
            "CITY": self.choice(CITIES),
            "ZIP": str(self.randint(10_000, 99_999)),
            "CC": "DE",
        }

    def line(self, number: int) -> Json:
        return {
            "POS": number,
            "SKU": f"S-{self.randrange(10**8)}",
            "DESCR": self.words(12),
            "QTY": self.randint(1, 40),
            "PRICE": self.money(),
            "WEIGHT": round(self.uniform(0, 50), 2),
        }

    def order(self, number: int, full: bool) -> Json:
        """About 60 fields and 2 KB when `full`; about half of that as a list's item."""
        return {
            "ID": self.randrange(10**9),
            "ORD_NO": f"O-{number}",
            "CRT_TS": self.moment(),
            "UPD_TS": self.moment(),
            "STAT_CD": self.choice(list(STATUS)),
            "REGION": self.words(1),
            "PRIO": self.random() < 0.2,
            "CANCEL_TS": None,
            "CUSTOMER": {
                "ID": self.randrange(10**6),
                "NAME": self.words(2).title(),
                "EMAIL": f"c{number}@example.com",
                "PHONE": f"+49 {self.randrange(10**10)}",
                "TAGS": self.sample(WORDS, 3),
            },
            "SHIP_TO": self.address(),
            "BILL_TO": self.address(),
            "LINES": [self.line(n) for n in range(5 if full else 2)],
            "CURR": "EUR",
            "NET": self.money(),
            "TAX": self.money(),
            "TOTAL": self.money(),
            "PAYMENT": {"METHOD": "invoice", "PAID": self.random() < 0.5, "DUE_DT": self.day()},
            "INT_COMMENT": f'{self.words(90 if full else 10)}\n"{self.words(2)}"',
        }

    def shipment(self) -> Json:
        return {
            "SHP_NO": f"H-{self.randrange(10**8)}",
            "CARRIER": self.words(1),
            "PICKUP_TS": self.moment(),
            "DLV_DT": self.day() if self.random() < 0.8 else None,
            "FROM": self.address(),
            "TO": self.address(),
        }

    def event(self, number: int) -> Json:
        kind = self.choices(["SCAN", "NOTE", "MOVE", "DELAY"], [5, 3, 3, 1])[0]
        reason = self.words(4) if kind == "DELAY" else None
        return {
            "SEQ": number,
            "TS": self.moment(),
            "KIND": kind,
            "REASON": reason,
            "SITE": self.choice(CITIES),
            "NOTE": self.words(5),
        }


def stage(order: Json) -> Json:
    return {"order_id": order["ORD_NO"], "status": STATUS[order["STAT_CD"]]}


def generate(root: Path, seed: int) -> dict[str, list[Case]]:
    """Writes the shop's replies under `root`, and returns each workload's cases."""

    def publish(path: str, value: Any) -> Any:
        file = root / f"{path}.json"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")
        return value

    records = Records(seed)
    cases: dict[str, list[Case]] = {"one": [], "three": [], "list": []}
    for number in range(1, ORDERS + 1):
        order = publish(f"orders/O-{number}", records.order(number, full=True))
        shipment = publish(f"orders/O-{number}/shipment", records.shipment())
        events = publish(f"orders/O-{number}/events", [records.event(n) for n in range(EVENTS)])
        facts = {"total": order["TOTAL"], "customer": order["CUSTOMER"]["NAME"], "city": order["SHIP_TO"]["CITY"]}
        summary = {
            "delivery": {"state": "scheduled", "date": shipment["DLV_DT"]},
            "delay_reason": next((e["REASON"] for e in reversed(events) if e["KIND"] == "DELAY"), None),
            "as_of": order["UPD_TS"],
        }
        cases["one"].append(Case("get_order", {"order_id": order["ORD_NO"]}, stage(order) | facts))
        cases["three"].append(Case("get_order_summary", {"order_id": order["ORD_NO"]}, stage(order) | summary))
    for customer in range(1, CUSTOMERS + 1):
        # Totals are distinct, so that the answer does not depend on how a sort breaks ties.
        totals = [Decimal(cents).scaleb(-2) for cents in records.sample(range(10**6), LIST_LENGTH)]
        orders = [records.order(n, full=False) | {"TOTAL": str(total)} for n, total in enumerate(totals, 1)]
        publish(f"customers/{customer}/orders", orders)
        kept = [o for o in orders if o["STAT_CD"] != 40 and Decimal(o["TOTAL"]) >= 2500]
        kept.sort(key=lambda o: Decimal(o["TOTAL"]), reverse=True)
        page = {"items": [stage(o) | {"total": o["TOTAL"]} for o in kept[:20]], "has_more": True, "total": len(kept)}
        cases["list"].append(
            Case("list_open_orders", {"customer_id": customer, "min_total": "2500.00"}, {"orders": page})
        )
    return cases
