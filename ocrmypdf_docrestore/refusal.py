"""The one way in which a step declines to change a page."""


class RefusalError(Exception):
    """The page stays as it is. The message is the reason, as a clause for the log and the record."""
