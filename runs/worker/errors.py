"""The errors with which a run is refused or fails."""


class RunError(Exception):
    """Ends a run as failed.

    The message is published, so it names no serial number, WWN or path. Those go in `detail`,
    which stays in the host's own log.
    """

    def __init__(self, message: str, detail: object = "") -> None:
        super().__init__(message)
        self.detail = str(detail)


class Refusal(RunError):
    """A safety check said no.

    `remedy` is a shell command that cures it. It names the device, so it is not published either.
    """

    def __init__(self, message: str, detail: object = "", remedy: str = "") -> None:
        super().__init__(message, f"{detail}. The command: {remedy}" if remedy else detail)
        self.remedy = remedy
