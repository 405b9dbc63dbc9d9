"""The three tools on FastMCP and httpx."""

import asyncio
import os
import sys
from decimal import Decimal
from typing import Any

import httpx
import uvloop
from fastmcp import FastMCP

STATUS = {10: "new", 20: "packing", 21: "packing", 30: "shipped", 40: "delivered"}

mcp = FastMCP("shop")
client = httpx.AsyncClient(base_url=os.environ["SHOP_URL"], timeout=10, trust_env=False)


async def get(path: str, optional: bool = False) -> Any:
    reply = await client.get(path)
    return None if optional and reply.status_code == 404 else reply.raise_for_status().json()


def stage(order: dict[str, Any]) -> dict[str, Any]:
    return {"order_id": order["ORD_NO"], "status": STATUS.get(order["STAT_CD"], "unknown")}


@mcp.tool
async def get_order(order_id: str) -> dict[str, Any]:
    """The main facts of one order."""
    order = await get(f"/orders/{order_id}")
    return stage(order) | {
        "total": order["TOTAL"],
        "customer": order["CUSTOMER"]["NAME"],
        "city": order["SHIP_TO"]["CITY"],
    }


@mcp.tool
async def get_order_summary(order_id: str) -> dict[str, Any]:
    """The current stage, expected delivery and reason for any delay of one order."""
    path = f"/orders/{order_id}"
    order, shipment, events = await asyncio.gather(get(path), get(f"{path}/shipment", True), get(f"{path}/events"))
    return stage(order) | {
        "delivery": {"state": "scheduled" if shipment else "pending", "date": shipment and shipment["DLV_DT"]},
        "delay_reason": next((e["REASON"] for e in reversed(events) if e["KIND"] == "DELAY"), None),
        "as_of": order["UPD_TS"],
    }


@mcp.tool
async def list_open_orders(customer_id: int, min_total: Decimal) -> dict[str, Any]:
    """The largest undelivered orders of one customer."""
    found = await get(f"/customers/{customer_id}/orders")
    found = [o for o in found if o["STAT_CD"] != 40 and Decimal(o["TOTAL"]) >= min_total]
    found.sort(key=lambda o: Decimal(o["TOTAL"]), reverse=True)
    items = [stage(o) | {"total": o["TOTAL"]} for o in found[:20]]
    return {"orders": {"items": items, "has_more": len(found) > 20, "total": len(found)}}


host, port = sys.argv[2].split(":")
uvloop.run(
    mcp.run_http_async(
        show_banner=False, host=host, port=int(port), log_level="warning", stateless_http=True, json_response=True
    )
)
