"""The error that a user can mend."""


class InputError(Exception):
    """A bad file, setting or missing part. The message names it and says what to do."""
