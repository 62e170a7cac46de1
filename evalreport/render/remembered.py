"""What many parts of a report ask of a result is worked out once."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from evalreport.result import Result

Rest = ParamSpec("Rest")
Answer = TypeVar("Answer")


def remembered(function: Callable[Concatenate[Result, Rest], Answer]) -> Callable[Concatenate[Result, Rest], Answer]:
    """Like `functools.cache`, which cannot hash a result or a slice. The answers live as long as the result does."""

    @wraps(function)
    def recall(result: Result, /, *rest: Rest.args, **named: Rest.kwargs) -> Answer:
        answers: dict[str, Answer] = vars(result).setdefault(f"_{function.__module__}.{function.__name__}", {})
        if (key := repr((rest, named))) not in answers:
            answers[key] = function(result, *rest, **named)
        return answers[key]

    return recall
