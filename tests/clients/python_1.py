import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from driver import Order, Person, Session, drive, headers


@asynccontextmanager
async def connect(target: Order, person: Person) -> AsyncIterator[tuple[Session, str]]:
    async with AsyncExitStack() as stack:
        if "url" in target:
            http = await stack.enter_async_context(httpx.AsyncClient(headers=headers(target), timeout=60))
            read, write, _ = await stack.enter_async_context(streamable_http_client(target["url"], http_client=http))
        else:
            server = StdioServerParameters(command=target["command"], args=target["args"], env=target["env"])
            read, write = await stack.enter_async_context(stdio_client(server))
        async with ClientSession(
            read, write, elicitation_callback=person.ask if target["can_ask"] else None
        ) as session:
            agreed = await session.initialize()
            yield session, str(agreed.protocolVersion)


asyncio.run(drive(connect))
