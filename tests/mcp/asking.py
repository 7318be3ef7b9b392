"""The SDK's client, connected to the web application without a socket."""

import asyncio

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


def over_http(web, person, work, **options):
    """Return what `work` makes of a client that holds the token of `person`, such as `web.viewer`."""

    async def connected():
        headers = {"Authorization": person.headers["Authorization"]}
        async with (
            httpx2.AsyncClient(transport=httpx2.ASGITransport(web.app), headers=headers) as http,
            Client(streamable_http_client("http://localhost/mcp", http_client=http), **options) as client,
        ):
            return await work(client)

    return asyncio.run(connected())


def text_of(result):
    return "error: " * bool(result.is_error) + "\n".join(part.text for part in result.content)


def replies(web, person, calls, **options):
    async def work(client):
        return [text_of(await client.call_tool(tool, arguments)) for tool, arguments in calls]

    return over_http(web, person, work, **options)


def ask(web, person, tool, **arguments):
    return replies(web, person, [(tool, arguments)])[0]


def tool_names(web, person):
    return {tool.name for tool in over_http(web, person, lambda client: client.list_tools()).tools}
