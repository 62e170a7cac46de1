"""The failures that are explained to the user instead of shown as a traceback."""

from evalreport.escapes import harmless_lines
from evalreport.secrets import mask_secrets


def fit_to_show(message: str) -> str:
    return harmless_lines(mask_secrets(message))


class EvalReportError(Exception):
    """A failure with a known cause. The message says what happened and what to do."""

    def __init__(self, *parts: object) -> None:
        super().__init__(*(fit_to_show(part) if isinstance(part, str) else part for part in parts))

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the message, and not the frames of ours that would bury it."""
        return [f"{type(self).__name__}: {self}"]


class InputError(EvalReportError):
    """The config or the data is wrong (exit status 2). The message says where, what was found and what to do."""

    @property
    def found(self) -> str:
        """The first line, without the advice that follows it."""
        return str(self).partition("\n")[0]


class RunError(EvalReportError):
    """The surroundings failed: the disk, a missing library, a server (exit status 4)."""
