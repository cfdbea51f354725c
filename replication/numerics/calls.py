"""Names with arguments, such as 'beta(2, 5)' and 'truncation(c=1.41)'. Arguments are literals, and are never run."""

import ast
from typing import Any, NamedTuple

from .checks import plain_name


class Call(NamedTuple):
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]

    def __str__(self) -> str:
        inside = [*map(repr, self.arguments), *(f"{key}={value!r}" for key, value in self.keywords.items())]
        return f"{self.name}({', '.join(inside)})" if inside else self.name


def parse_call(argument: str, text: str) -> Call:
    """`str` of the result is the same for every way of typing it.

    >>> print(parse_call("target", "Beta(2,5)"))
    beta(2, 5)
    """
    name, bracket, rest = text.partition("(")
    try:
        call: Any = ast.parse(f"f({rest if bracket else ')'}", mode="eval").body
        if not isinstance(call.func, ast.Name):
            raise ValueError
        keywords = {keyword.arg: _literal(keyword.value) for keyword in call.keywords}
        return Call(plain_name(name), [_literal(node) for node in call.args], keywords)
    except (SyntaxError, ValueError, TypeError, AttributeError):
        raise ValueError(
            f"{argument} {text!r} cannot be read. Write a name, with any arguments as plain numbers: "
            "beta(2, 5) or truncation(c=1.41)."
        ) from None


def _literal(node: ast.expr) -> Any:
    return node.id if isinstance(node, ast.Name) else ast.literal_eval(node)
