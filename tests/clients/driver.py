"""Lets a test steer an official Python client: one JSON order a line on stdin, one JSON answer on stdout.

tests/src/clients.rs is the other side.
"""

import asyncio
import json
import sys
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Any, Protocol

from mcp.types import CallToolResult, ElicitRequestParams, ElicitResult, ListToolsResult
from pydantic import BaseModel

Order = dict[str, Any]


class Session(Protocol):
    async def list_tools(self) -> ListToolsResult: ...
    async def call_tool(self, name: str, arguments: dict[str, Any]) -> CallToolResult: ...


class Person:
    """Gives every question the same answer."""

    def __init__(self) -> None:
        self.accepts = False
        self.questions: list[str] = []

    async def ask(self, context: object, params: ElicitRequestParams) -> ElicitResult:
        self.questions.append(params.message)
        if not self.accepts:
            return ElicitResult(action="decline")
        boxes = on_the_wire(params)["requestedSchema"].get("properties", {})
        return ElicitResult(action="accept", content=dict.fromkeys(boxes, True))


# It gives the session, and the protocol version that was agreed.
Connect = Callable[[Order, Person], AbstractAsyncContextManager[tuple[Session, str]]]


def on_the_wire(message: BaseModel) -> dict[str, Any]:
    return message.model_dump(mode="json", by_alias=True, exclude_unset=True)


def headers(target: Order) -> dict[str, str]:
    return {"Authorization": f"Bearer {target['token']}"} if target.get("token") else {}


async def drive(connect: Connect) -> None:
    person = Person()
    session: Session | None = None

    async def obey(order: Order) -> object:
        nonlocal session
        if order["do"] == "connect":
            session, version = await connection.enter_async_context(connect(order, person))
            return version
        if session is None:
            raise RuntimeError("not connected")
        if order["do"] == "list":
            return on_the_wire(await session.list_tools())
        if order["do"] == "call":
            person.accepts = order["answer"] == "accept"
            return on_the_wire(await session.call_tool(order["name"], order["arguments"]))
        await connection.aclose()
        return None

    async with AsyncExitStack() as connection:
        while line := await asyncio.to_thread(sys.stdin.readline):
            try:
                outcome = {"value": await obey(json.loads(line))}
            except Exception as error:  # noqa: BLE001 - the test judges what the client throws
                outcome = {"thrown": repr(error)}
            print(json.dumps({**outcome, "questions": person.questions}), flush=True)
            person.questions.clear()
