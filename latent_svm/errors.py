"""The error for a fault that is the user's to mend, which the command shows in one line."""


class InputError(ValueError):
    """Bad or missing input.

    The message is one sentence that gives the cause and the cure. Where the input is a file, it
    names the file and, if it can, the line.
    """
