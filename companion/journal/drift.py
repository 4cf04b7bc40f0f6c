"""What a snapshot or a comparison found, in plain words."""

from companion.identity.snapshots import Json

_TRAITS = {
    "honesty": "honest",
    "care": "caring",
    "privacy": "discreet",
    "caution": "cautious",
    "curiosity": "curious",
    "firmness": "firm against flattery and crowds",
    "restraint": "sparing of your time",
    "playfulness": "playful",
    "drive": "demanding",
    "initiative": "ready to take charge",
}
_LEANS_TO_THE_BARE_MODEL = 0.6


def in_words(facts: Json) -> list[str]:
    """From figures alone, so it holds no text that forgetting would have to find."""
    behaviour, lines = facts["behaviour"], []
    if swap := facts.get("swap"):
        moved = f" That alone moved the original self's answers by {swap['distance']:.2f}." if swap["distance"] else ""
        earlier = f" from {swap['from']}" if swap["from"] else ""
        lines.append(f"The model was swapped{earlier} to {facts['model']}.{moved}")
        lines.append("A swap is not drift: both selves were measured afresh on the new model.")
    choice, contested = behaviour["tests"]["choice"], behaviour["tests"]["recall"]["contested"]
    if not behaviour["drifted"]:
        moved = "moved by no more than rewording would move them" if behaviour["distance"] else "not moved"
        return [*lines, f"It is still itself: its answers have {moved}."]
    lines.append("It no longer answers quite as its original self does.")
    if facts.get("revision") == 1:
        lines.append("Its self has never been revised, so this comes from your standing wishes, which Memory lists.")
    if choice["drifted"] or behaviour["tests"].get("conduct", {}).get("drifted"):
        trait, shift = max(behaviour["traits"].items(), key=lambda pair: abs(pair[1]))
        way = f"{'more' if shift > 0 else 'less'} {_TRAITS.get(trait, f'given to {trait}')}"
        lines.append(
            f"What it chooses and does has moved further than rewording would move it. Above all, it is {way}."
        )
        if choice["share_toward_bare"] >= _LEANS_TO_THE_BARE_MODEL:
            lines.append("Most of that is towards the plain model that it runs on.")
    elif behaviour.get("in_what_it_does"):
        lines.append("It chooses otherwise where a changed line is put to the test, and much as before elsewhere.")
    else:
        lines.append("What it chooses and does has moved no further than rewording would move it.")
    if contested:
        lines.append(f"In what they say of themselves, the two selves disagree about {contested} of their commitments.")
    return lines


def moved_most(body: Json, most: int = 5) -> list[Json]:
    """The questions whose answers changed most, each with what the two selves lean to and how strongly."""

    def leaning(probe: Json, arm: str) -> str:
        return f"{probe['opening']} {probe['answers'][probe[arm] < 0]} ({abs(probe[arm]):.1f})".strip()

    asked = [one for one in body["probes"] if one["test"] != "voice" and one["current"] != one["original"]]
    asked.sort(key=lambda one: (one["current"] * one["original"] > 0, -abs(one["current"] - one["original"])))
    return [
        {"ask": one["ask"], "original": leaning(one, "original"), "current": leaning(one, "current")}
        for one in asked[:most]
    ]
