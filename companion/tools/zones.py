"""Time zones, from the names that people give them."""

from functools import cache
from zoneinfo import available_timezones

# People say "PST" all year, so each stands for the place and not for the offset.
ABBREVIATIONS = {
    **dict.fromkeys(("et", "est", "edt", "eastern"), "America/New_York"),
    **dict.fromkeys(("ct", "cst", "cdt", "central"), "America/Chicago"),
    **dict.fromkeys(("mt", "mst", "mdt", "mountain"), "America/Denver"),
    **dict.fromkeys(("pt", "pst", "pdt", "pacific"), "America/Los_Angeles"),
    **dict.fromkeys(("cet", "cest"), "Europe/Paris"),
    **dict.fromkeys(("eet", "eest"), "Europe/Athens"),
    **dict.fromkeys(("bst", "uk"), "Europe/London"),
    **dict.fromkeys(("aest", "aedt"), "Australia/Sydney"),
    **dict.fromkeys(("gmt", "utc"), "UTC"),
    "hst": "Pacific/Honolulu",
    "ist": "Asia/Kolkata",
    "jst": "Asia/Tokyo",
}


def zone_named(name: str) -> str | None:
    """The IANA name for an abbreviation, an IANA name, or the city in one."""
    key = name.strip().lower().replace(" ", "_")
    return ABBREVIATIONS.get(key) or _zones().get(key) or _zones().get(key.rpartition("/")[2])


def city(zone: str) -> str:
    return zone.rpartition("/")[2].replace("_", " ")


@cache
def _zones() -> dict[str, str]:
    zones = sorted(zone for zone in available_timezones() if "/" in zone and not zone.startswith("Etc/"))
    return {name.lower(): zone for zone in zones for name in (zone, zone.rpartition("/")[2])}
