"""Having the model write a plan, and then account for the values that it left out."""

from companion.browser.instruction import Instruction
from companion.browser.pilot.asker import Asker
from companion.browser.plan import MOST_LINES, Plan, line_grammar, plan_grammar, read_plan
from companion.model.protocol import Sampling

_LINE_TOKENS = 20
_MOST_ADDED = 3


def write_plan(asker: Asker, task: Instruction, shown: str, *, only_asks: bool) -> Plan:
    """`shown` is the task as the model sees it."""
    sampling = Sampling(_LINE_TOKENS * MOST_LINES, grammar=plan_grammar(shown), copies=True)
    lines = asker.write("plan", sampling, task=shown).text.splitlines() if asker.trust else []
    plan = read_plan(task, "\n".join(lines), only_asks=only_asks)
    if not plan.is_written or only_asks:
        return plan
    for want in [want for want in plan.wants if want.verb == "use"][:_MOST_ADDED]:
        place = max((number for number, line in enumerate(lines, 1) if '"' in line), default=0)
        opening = "".join(f"{line}\n" for line in lines[:place])
        sampling = Sampling(_LINE_TOKENS + len(want.text), grammar=line_grammar(want.text))
        lines.insert(place, asker.write("plan", sampling, opening=opening, task=shown).text)
    return read_plan(task, "\n".join(lines), only_asks=only_asks)
