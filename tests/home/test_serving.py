"""Its memory over MCP, to the SDK's own client. tests/live has the real command."""

import asyncio
from datetime import timedelta

from mcp import Client

from companion.home.serving import memory_server


def test_another_program_reads_it_while_it_is_open_and_takes_no_lock(companion, tell, home, encoder, clock, reopen):
    async def talk():
        async with Client(memory_server(home, encoder, clock)) as client:

            async def call(name, **arguments):
                result = await client.call_tool(name, arguments)
                return result.is_error, " ".join(part.text for part in result.content)

            listed = (await client.list_tools()).tools
            assert {tool.name for tool in listed if tool.annotations.read_only_hint} == {
                "recall",
                "portrait",
                "reminders",
                "journal",
            }
            assert "Porto" not in (await call("recall", query="sister"))[1]
            tell("My sister lives in Porto.", "person", "sister")
            companion.add_reminder("ring her", clock.now() + timedelta(1))
            companion.tick()
            for name, arguments in {"recall": {"query": "sister"}, "portrait": {}, "journal": {"day": ""}}.items():
                failed, text = await call(name, **arguments)
                assert not failed and ("Porto" in text or "2027-01-04" in text)
            assert "ring her" in (await call("reminders"))[1]
            failed, text = await call("journal", day="../config")
            assert failed and "YYYY-MM-DD" in text
            reopen().forget("Porto")
            assert "Porto" not in (await call("recall", query="sister"))[1]

    asyncio.run(talk())
