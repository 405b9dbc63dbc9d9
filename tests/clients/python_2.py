import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
from mcp import Client, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from driver import Order, Person, Session, drive, headers


@asynccontextmanager
async def connect(target: Order, person: Person) -> AsyncIterator[tuple[Session, str]]:
    async with AsyncExitStack() as stack:
        if "url" in target:
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers(target), timeout=60))
            transport = streamable_http_client(target["url"], http_client=http)
        else:
            server = StdioServerParameters(command=target["command"], args=target["args"], env=target["env"])
            transport = stdio_client(server)
        ask = person.ask if target["can_ask"] else None
        async with Client(transport, mode="legacy" if target["legacy"] else "auto", elicitation_callback=ask) as client:
            yield client, client.protocol_version


asyncio.run(drive(connect))
