"""Having the model write a plan, and then account for the values that it left out."""

from companion.browser.instruction import Instruction
from companion.browser.page import TICKABLE, Page
from companion.browser.pilot.asker import Asker
from companion.browser.plan import MOST_LINES, Plan, line_grammar, plan_grammar, read_plan
from companion.model.protocol import Sampling

_LINE_TOKENS = 20
_MOST_ADDED = 3
_MOST_SHOWN, _MOST_WEIGHED, _LONGEST_LABEL = 14, 80, 30


def write_plan(asker: Asker, task: Instruction, shown: str, page: Page, *, only_asks: bool) -> Plan:
    """`shown` is the task as the model sees it."""
    sampling = Sampling(_LINE_TOKENS * MOST_LINES, grammar=plan_grammar(shown), copies=True)
    values = {"task": shown, "controls": ", ".join(_landmarks(asker, shown, page))}
    lines = asker.write("plan", sampling, **values).text.splitlines() if asker.trust else []
    plan = read_plan(task, "\n".join(lines), only_asks=only_asks)
    if not plan.is_written or only_asks:
        return plan
    in_a_form = sum(want.verb == "enter" for want in plan.wants) > 1
    for want in [want for want in plan.wants if want.verb == "use"][:_MOST_ADDED]:
        place = max((number for number, line in enumerate(lines, 1) if '"' in line), default=0)
        opening = "".join(f"{line}\n" for line in lines[:place])
        sampling = Sampling(_LINE_TOKENS + len(want.text), grammar=line_grammar(want.text, in_a_form=in_a_form))
        lines.insert(place, asker.write("plan", sampling, opening=opening, **values).text)
    return read_plan(task, "\n".join(lines), only_asks=only_asks)


def _landmarks(asker: Asker, task: str, page: Page) -> list[str]:
    """The names of the page's controls, in its order. Of many, those nearest to the task in meaning."""
    names = dict.fromkeys(one.name.rstrip(":* ") for one in page.controls if one.role not in TICKABLE)
    labels = [name for name in names if 0 < len(name) <= _LONGEST_LABEL][:_MOST_WEIGHED]
    if len(labels) <= _MOST_SHOWN:
        return labels
    encoder = asker.models.encoder
    cosines = encoder.embed(labels) @ encoder.embed([task], query=True)[0]
    return [labels[number] for number in sorted(cosines.argsort()[-_MOST_SHOWN:])]
