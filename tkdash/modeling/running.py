"""When the plant runs: a condition on its tags, and the start-up that follows each stop.

A condition is users' text, and may come in another person's model file. It is parsed, and only
arithmetic and comparisons are carried out.
"""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any

import numpy as np
from msgspec import Struct

from tkdash.analytics.arrays import Array, Codes
from tkdash.analytics.memory import Memory, held, rows_since
from tkdash.analytics.policy import Hold
from tkdash.errors import InputError
from tkdash.modeling.tags import locate

_LONGEST_TEXT = 500
# Once its tags have been missing for this long, the plant is watched rather than taken to be off.
_BLIND_ROWS = 30
_QUOTED = re.compile(r"`([^`]+)`")
_SPELLINGS = {
    r"(?i)\band\b|&&?": " and ",
    r"(?i)\bor\b|\|\|?": " or ",
    r"(?i)\bnot\b": " not ",
    r"<>|≠": "!=",
    r"≥": ">=",
    r"≤": "<=",
    r"(?<![<>=!])=(?!=)": "==",
}
_OPERATIONS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.USub: lambda values: -1.0 * values,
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


class Running(Struct, frozen=True, dict=True):
    condition: str
    """With each tag's name in backticks."""
    start_up: float

    @cached_property
    def tags(self) -> list[str]:
        return list(dict.fromkeys(_QUOTED.findall(self.condition)))

    def holds(self, readings: Array, times: Array, memory: Memory) -> Codes:
        """For each row of the readings of `tags`, whether the plant is stopped or starting up."""
        with np.errstate(all="ignore"):
            stopped = np.zeros(len(readings)) == self._value(self._tree, readings)
        known = ~np.isnan(readings).any(axis=1)
        stopped = held(memory, "stopped", stopped, known, False)
        stopped &= rows_since(memory, "known", known) <= _BLIND_ROWS
        since = times - held(memory, "last stop", times, stopped)
        return np.where(stopped, Hold.STOPPED, Hold.START_UP * (since <= self.start_up))

    @cached_property
    def _tree(self) -> ast.expr:
        text = _QUOTED.sub(lambda name: f" tag_{self.tags.index(name[1])} ", self.condition)
        for spelling, meaning in _SPELLINGS.items():
            text = re.sub(spelling, meaning, text)
        try:
            return ast.parse(text.strip(), mode="eval").body
        except SyntaxError, ValueError, RecursionError:
            raise self._refusal() from None

    def _value(self, node: ast.expr, readings: Array) -> Any:
        def apply(operation: ast.AST, *operands: ast.expr) -> Any:
            if type(operation) not in _OPERATIONS:
                raise self._refusal()
            values = (np.multiply(1.0, self._value(each, readings)) for each in operands)
            return _OPERATIONS[type(operation)](*values)

        match node:
            case ast.Constant(int() | float() as number) if abs(number) < 1e300:
                return float(number)
            case ast.Name(name) if name in (names := [f"tag_{n}" for n in range(len(self.tags))]):
                return readings[:, names.index(name)]
            case ast.Name(name):
                raise InputError(f"The running condition names {name!r}, which is no tag here.")
            case ast.UnaryOp(operation, operand):
                return apply(operation, operand)
            case ast.BinOp(left, operation, right):
                return apply(operation, left, right)
            case ast.BoolOp(operation, operands):
                return reduce(
                    _OPERATIONS[type(operation)], (self._value(o, readings) for o in operands)
                )
            case ast.Compare(left, operations, rights):
                lefts = [left, *rights[:-1]]
                return reduce(np.logical_and, map(apply, operations, lefts, rights, strict=True))
        raise self._refusal()

    def _refusal(self) -> InputError:
        return InputError(
            f"The running condition “{self.condition}” cannot be read. Compare tags with numbers, "
            "as in speed > 1000 and feed > 2.5. A tag's name may go in `backticks`."
        )


def parse_running(text: str, columns: Sequence[str], start_up: float) -> Running:
    """Tags are found by their names, whatever characters those hold."""
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"A running condition can have {_LONGEST_TEXT} characters.")
    # A column that is named by a number has to be in backticks.
    names = sorted((name for name in columns if not re.fullmatch(r"[\d.]*", name)), key=len)
    bare = "|".join(map(re.escape, names[::-1])) or "$^"
    condition = re.sub(
        rf"`([^`]+)`|(?<![\w.])({bare})(?![\w.])",
        lambda found: f"`{columns[locate(columns, [found[1] or found[2]])[0]]}`",
        text.strip(),
        flags=re.IGNORECASE,
    )
    running = Running(condition, start_up)
    running.holds(np.zeros((1, len(running.tags))), np.zeros(1), {})
    if not running.tags:
        raise InputError(f"The running condition “{text}” names no tag.")
    return running
