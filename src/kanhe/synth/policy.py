"""The policy file that comes with synthetic documents."""

import logging
from pathlib import Path

from kanhe._base.files import write_file

POLICY_NAME = "policy.toml"
_log = logging.getLogger(__name__)
_SETTING = "allow_specimens = true"
_TEXT = f"""\
# For the fictional documents that kanhe draws. They are marked as specimens, and have no emblem.
# Never use this policy on real uploads: it lets typed pages and specimens pass.
{_SETTING}
"""


def write_policy(directory: Path) -> Path:
    """A file that is there already is kept, as it may be the user's own."""
    if not (path := directory / POLICY_NAME).exists():
        write_file(path, _TEXT.encode(), private=False)
    elif _SETTING.encode() not in path.read_bytes():
        _log.warning("warning: %s was kept; specimens need a policy with %s", path, _SETTING)
    return path
