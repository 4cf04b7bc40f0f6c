"""The time and the date, here or elsewhere."""

from zoneinfo import ZoneInfo

from companion.agent.tool import Request, Result, ToolError, Toolset, tool
from companion.journal.markdown import escape
from companion.memory.dates import spoken_with_weekday
from companion.tools.zones import city, zone_named


class ClockTools(Toolset):
    name = "clock"

    @tool("reads")
    def tell_time(self, request: Request, zone: str) -> Result:
        now, place = request.at, ""
        if zone.strip():
            if not (name := zone_named(zone)):
                raise ToolError(f"I do not know the time zone “{escape(zone)}”.")
            now, place = now.astimezone(ZoneInfo(name)), f" by the clock in {city(name)}"
        return Result(f"It is **{now:%H:%M}** on {spoken_with_weekday(now.date())}{place}.")
