import asyncio
import json
import sys

from mcp import Client, StdioServerParameters, stdio_client

from harness.world import SERENO


def test_the_sdk_client_takes_a_card_from_add_to_done(world):
    async def session(errors):
        async with Client(
            stdio_client(StdioServerParameters(command=SERENO, args=["mcp"], env=world.env), errors)
        ) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else json.loads(result.content[0].text)

            tools = {tool.name for tool in (await client.list_tools()).tools}
            assert tools == {"list", "show", "add", "claim", "log", "done", "nothing", "block"}
            card = (await call("add", title="Answer", body="What is six times seven?"))["id"]
            assert [(each["id"], each["waiting"]) for each in await call("list")] == [(card, None)]
            assert (await call("claim", agent="desktop"))["column"] == "running"
            assert "six times seven" in (await call("show", card=card))["text"]
            await call("log", card=card, text="thinking")
            assert "does not exist" in await call("done", card=card, outputs=["[[Reply]]"])
            (world.vault / "Reply.md").write_text("42\n")
            assert (await call("done", card=card, outputs=["[[Reply]]"]))["result"] == "done"
            await call("add", title="Other")
            assert (await call("block", card="Other", reason="why?"))["blocked"]
            assert (await call("nothing", card="Other", reason="never mind"))["result"] == "nothing"

    with open(world.root / "errors", "w") as errors:
        asyncio.run(session(errors))
    assert world.titles("done") == ["Answer", "Other"]
    assert "desktop: thinking" in world.text("Answer")


IN_A_RUN = """
import asyncio, os
from mcp import Client, StdioServerParameters, stdio_client

async def main():
    server = StdioServerParameters(command="sereno", args=["mcp"], env=dict(os.environ))
    async with Client(stdio_client(server)) as client:
        names = sorted(tool.name for tool in (await client.list_tools()).tools)
        await client.call_tool("nothing", {"reason": " ".join(names)})

asyncio.run(main())
"""


def test_inside_a_run_it_serves_the_runs_tools(world, night):
    world.save(world.scripts / "client.py", IN_A_RUN)
    world.card("Card", script=f'{sys.executable} "$scripts/client.py"')
    night.dispatch()
    world.wait("Card", "done", reason="add block done list log move nothing recent show trash")
