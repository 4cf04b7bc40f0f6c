"""A safe evaluator: numbers, operators and a few functions, in decimal. Nothing is ever passed to `eval`."""

import ast
import operator
from collections.abc import Callable
from decimal import Context, Decimal, DecimalException, localcontext

from companion.errors import InputError

_LONGEST = 200
_CONTEXT = Context(prec=40, Emax=999, Emin=-999)
_OPERATORS: dict[type, Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "sqrt": Decimal.sqrt,
    "ln": Decimal.ln,
    "log": Decimal.log10,
    "abs": Decimal.copy_abs,
    "round": lambda value, places=0: round(value, int(places)),
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
}
_CONSTANTS = {"pi": Decimal("3.14159265358979323846"), "e": Decimal("2.71828182845904523536")}


def evaluate(expression: str) -> Decimal:
    if len(expression) > _LONGEST:
        raise InputError(f"A sum may have at most {_LONGEST} characters.")
    source = expression.strip().replace("^", "**")
    try:
        with localcontext(_CONTEXT):
            if (value := _value(ast.parse(source, mode="eval").body, source)).is_finite():
                return value
    except ZeroDivisionError:
        raise InputError(f"{expression} divides by zero.") from None
    except DecimalException:
        pass
    except (SyntaxError, ValueError, TypeError, KeyError, OverflowError):
        raise InputError(f"I could not read {expression!r} as a sum.") from None
    raise InputError(f"{expression} has no answer that I can write down.")


def _value(node: ast.expr, source: str) -> Decimal:
    match node:
        case ast.Constant(int() | float()) if not isinstance(node.value, bool):
            return +Decimal(ast.get_source_segment(source, node) or "")  # the plus holds it to the context's limits
        case ast.Name(name):
            return _CONSTANTS[name]
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_value(operand, source))
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](_value(left, source), _value(right, source))
        case ast.Call(ast.Name(name), arguments, []):
            return _FUNCTIONS[name](*(_value(argument, source) for argument in arguments))
    raise ValueError
