"""The errors that kanhe raises on purpose. Each message is fit to show to a user."""


class KanheError(Exception):
    """Base class: the message names the cause and, where there is one, the remedy."""


class UsageError(KanheError):
    """The arguments cannot work together."""


class SettingError(UsageError, ValueError):
    """A setting has a value that it cannot take."""


class InputError(KanheError):
    """A file is missing, damaged or not what it should be."""


class ProtocolError(KanheError):
    """A peer sent something that the protocol forbids."""


class AttestationError(ProtocolError):
    """An enclave did not prove that it is the one the job approves."""


class Disconnected(KanheError):
    """A connection broke or fell silent. Trying again is safe."""


class JobHalted(KanheError):
    """The job cannot go on for now. Its state is kept, and the same command resumes it."""
