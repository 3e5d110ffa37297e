"""Refusals and notices. Their messages are those of the Rust crates and the command line."""


class Error(ValueError):
    """Any refusal."""

    kind: str = "internal"
    """Whose fault it is: `request`, `option`, `media`, `budget`, `limit`, `model`, `network`,
    `system`, `internal`, `cancelled` or `deadline`."""
    limit: str | None = None
    """The name of the limit that was passed, if one was."""
    index: int | None = None
    """The request at fault, from 0, if it is one of several."""


class ModelError(Error):
    """The model cannot be found, or its files cannot be used."""

    kind = "model"


class OptionError(Error):
    """An option has a value that cannot be, or does not apply to this model."""

    kind = "option"


class RequestError(Error):
    """A chat, a text or a record is at fault. Others may still be fine."""

    kind = "request"


class ImageError(RequestError):
    """An image cannot be read, is damaged, or is too large."""

    kind = "media"


class VideoError(RequestError):
    """A video cannot be read, is damaged, or is too large."""

    kind = "media"


class BudgetError(RequestError):
    """A row does not fit `max_tokens` or `max_length`."""

    kind = "budget"


class LimitError(RequestError):
    """A request costs more than one of the `limits`, or than the memory there is."""

    kind = "system"


class CancelledError(Error):
    """The call's `Cancel` has stopped it. The `kind` is `deadline` if its time ran out."""

    kind = "cancelled"


class Notice(UserWarning):
    """Something was changed or passed over without a refusal, such as turns that were dropped."""
