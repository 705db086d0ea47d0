"""Arithmetic on tags, as users type it.

An expression may come in another person's model file. It is parsed, and only what is listed here
is carried out, on arrays of numbers.
"""

import ast
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from tkdash.analytics.arrays import Array
from tkdash.errors import InputError
from tkdash.modeling.tags import locate

LONGEST_TEXT = 500

Timed = Callable[[Array, str, str], Array]
"""A function with a memory. It gets values, any length of time, and a name for its call."""

_QUOTED = re.compile(r"`([^`]+)`")
_SPELLINGS = {
    r"(?i)\band\b|&&?": " and ",
    r"(?i)\bor\b|\|\|?": " or ",
    r"(?i)\bnot\b": " not ",
    r"<>|≠": "!=",
    r"≥": ">=",
    r"≤": "<=",
    r"(?<![<>=!])=(?!=)": "==",
    r"\^": "**",
    r"×|·": "*",
    r"−": "-",
    r""",\s*([\d.]+ ?[a-df-zA-DF-Z][a-zA-Z]*)\s*\)""": r', "\1")',
}
_OPERATIONS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Not: np.logical_not,
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}
_OF_ONE: dict[str, Callable[[Any], Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "ln": np.log,
    "log10": np.log10,
    "sin": lambda degrees: np.sin(np.radians(degrees)),
    "cos": lambda degrees: np.cos(np.radians(degrees)),
    "wrap": lambda degrees: (degrees + 180) % 360 - 180,
}
_OF_SEVERAL: dict[str, Callable[[Any, Any], Any]] = {"min": np.minimum, "max": np.maximum}


class UnreadableError(InputError):
    """The text is no arithmetic. Whoever asked says what it was meant to be."""


def quoted(text: str, columns: Sequence[str]) -> str:
    """With each tag in backticks. Tags are found by their names, whatever characters those hold."""
    if len(text) > LONGEST_TEXT:
        raise InputError(f"A condition or a calculation can have {LONGEST_TEXT} characters.")
    # A column that is named by a number has to be in backticks.
    lowered = text.lower()
    names = [
        name for name in columns if name.lower() in lowered and not re.fullmatch(r"[\d.]*", name)
    ]
    bare = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "$^"
    return re.sub(
        rf"`([^`]+)`|(?<![\w.])({bare})(?![\w.(])",
        lambda found: f"`{columns[locate(columns, [found[1] or found[2]])[0]]}`",
        text.strip(),
        flags=re.IGNORECASE,
    )


def tags_in(expression: str) -> list[str]:
    return list(dict.fromkeys(_QUOTED.findall(expression)))


def evaluate(expression: str, readings: Array, timed: Mapping[str, Timed]) -> Array:
    """`readings` has a column for each of `tags_in(expression)`."""
    columns = {f"tag_{at}": values for at, values in enumerate(readings.T)}

    def apply(operation: ast.AST, *operands: ast.expr) -> Any:
        if type(operation) not in _OPERATIONS:
            raise UnreadableError
        return _OPERATIONS[type(operation)](*map(value, operands))

    def value(node: ast.expr) -> Array:
        return np.broadcast_to(np.multiply(1.0, worked_out(node)), len(readings))

    def worked_out(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return float(number)
            case ast.Name(name) if name in columns:
                return columns[name]
            case ast.Name(name):
                raise InputError(f"“{expression}” names {name!r}, which is no tag here.")
            case ast.UnaryOp(operation, operand):
                return apply(operation, operand)
            case ast.BinOp(left, operation, right):
                return apply(operation, left, right)
            case ast.BoolOp(operation, operands):
                return reduce(_OPERATIONS[type(operation)], map(value, operands))
            case ast.Compare(left, operations, rights):
                lefts = [left, *rights[:-1]]
                return reduce(np.logical_and, map(apply, operations, lefts, rights, strict=True))
            case ast.Call(ast.Name(name), arguments, []):
                return called(name.lower(), arguments, f"{name} {node.col_offset}")
        raise UnreadableError

    def called(name: str, arguments: list[ast.expr], key: str) -> Any:
        match arguments:
            case [one] if name in _OF_ONE:
                return _OF_ONE[name](value(one))
            case [_, _, *_] if name in _OF_SEVERAL:
                return reduce(_OF_SEVERAL[name], map(value, arguments))
            case [one] if name in timed:
                return timed[name](value(one), "", key)
            case [one, ast.Constant(str() | int() | float() as length)] if name in timed:
                return timed[name](value(one), str(length), key)
        raise UnreadableError

    try:
        with np.errstate(all="ignore"):
            return value(_tree(expression))
    except RecursionError:
        raise UnreadableError from None


@lru_cache(maxsize=1024)
def _tree(expression: str) -> ast.expr:
    # Quoting makes a name as long as it is in the table.
    if len(expression) > 4 * LONGEST_TEXT:
        raise UnreadableError
    tags = tags_in(expression)
    text = _QUOTED.sub(lambda name: f" tag_{tags.index(name[1])} ", expression)
    for spelling, meaning in _SPELLINGS.items():
        text = re.sub(spelling, meaning, text)
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError, ValueError, MemoryError:
        raise UnreadableError from None
