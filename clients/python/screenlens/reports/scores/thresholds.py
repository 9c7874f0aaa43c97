"""Parses and evaluates `--fail-if` conditions, such as "complexity>5"."""

import operator
import re
from collections.abc import Mapping
from typing import NamedTuple

from screenlens.common.errors import InvalidInput, Unusable
from screenlens.common.metric_names import METRIC_DESCRIPTIONS
from screenlens.reports.scores.formatting import SCORE_NAMES, format_number

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_THRESHOLD_EXPRESSION = re.compile(
    r"\s*(\w+)\s*([<>]=?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?)\s*", re.ASCII
)


class ScoreThreshold(NamedTuple):
    """A comparison of a score or metric with a limit. It is violated when the comparison holds."""

    name: str
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "ScoreThreshold":
        """Parse a condition such as "complexity>4.5".

        Raises:
            InvalidInput: `text` is malformed, or names no score or metric.
        """
        if not (match := _THRESHOLD_EXPRESSION.fullmatch(text.lower())):
            raise InvalidInput(
                f"{text!r:.80} is not a name, then <, <=, > or >=, then a number: write it like "
                '"complexity>4.5", in quotes'
            )
        known_names = [*SCORE_NAMES, *METRIC_DESCRIPTIONS]
        if match[1] not in known_names:
            from difflib import get_close_matches

            hint = "".join(
                f": is it {name}?" for name in get_close_matches(match[1], known_names, 1)
            )
            raise InvalidInput(f"{match[1]!r:.80} is neither a score nor a metric{hint}")
        return cls(match[1], match[2], float(match[3]))

    def describe_violation(self, values: Mapping[str, float]) -> str:
        """Return a description of the violation, or "" if there is none.

        Raises:
            Unusable: `values` lacks `name`. A condition that cannot be checked must not pass.
        """
        if self.name not in values:
            raise Unusable(f"{self.name} cannot be checked: the ratings in use do not give it")
        value = values[self.name]
        is_violated = _COMPARISONS[self.comparison](value, self.limit)
        return (
            f"{self.name} is {format_number(value)} ({self.comparison} {format_number(self.limit)})"
            if is_violated
            else ""
        )
