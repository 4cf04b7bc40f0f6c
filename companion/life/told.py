"""Whether the user has already said what the companion was about to ask."""

from datetime import datetime, time, timedelta

from companion.life.drive import World
from companion.memory.episodes import Memory
from companion.memory.goals import Goal, numbers_in
from companion.memory.text import shorten
from companion.model.prompting import by_example, chance_of_yes

_MOST_COMPARED, _MOST_READ, _LONGEST = 30, 3, 280
_LATER_SITTING = timedelta(hours=6)
_TOLD_AT = 0.5
_SAME_SUBJECT_AT = 0.0  # on the scale of `Encoder.rerank`


def told_since(world: World, goal: Goal) -> Memory | None:
    """The message with news of the goal's subject. For a model too small to judge that, any on it will do."""
    if not (later := _later(world, goal)):
        return None
    encoder, texts = world.models.encoder, [shorten(one.text, _LONGEST) for one in later]
    cosines = encoder.embed(texts) @ encoder.embed([goal.subject], query=True)[0]
    for place in (-cosines).argsort()[:_MOST_READ]:
        if world.models.profile.writes_notes:
            prompt = by_example("told", earlier=shorten(goal.subject, _LONGEST), later=texts[place])
            is_news = chance_of_yes(world.models.for_work(), prompt) >= _TOLD_AT
        else:
            is_news = encoder.closeness(float(cosines[place])) >= _SAME_SUBJECT_AT
        if is_news:
            return later[int(place)]
    return None


def _later(world: World, goal: Goal) -> list[Memory]:
    """Of a later sitting than the remark. A follow-up is planned as its event ends, so older ones have no outcome."""
    episodes = world.memory.episodes
    if not (remarks := episodes.among(numbers_in(goal.because[:1], "m"))):
        return []
    since = remarks[0].at + _LATER_SITTING
    if goal.kind == "follow up":
        since = max(remarks[0].at, datetime.combine(goal.planned_on - timedelta(1), time.min, goal.at.tzinfo))
    later = episodes.from_user_after(remarks[0].id)[-_MOST_COMPARED:]
    return [one for one in later if one.status == "current" and one.at >= since]
