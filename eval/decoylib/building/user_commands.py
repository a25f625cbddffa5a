"""The commands that a user names for speech synthesis and recognition, run without a shell."""

import shlex
from pathlib import Path, PureWindowsPath

from ..base import media


def words(template: str) -> list[str]:
    r"""Return a command's words. Quotes group them, and a Windows path keeps its backslashes.

    >>> print(*words(r'"C:\My Tools\say.exe" -m C:\voice'), sep=" | ")
    C:\My Tools\say.exe | -m | C:\voice
    """
    lexer = shlex.shlex(template, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = ""
    lexer.escape = ""
    return list(lexer)


def program_name(template: str) -> str:
    """Return the file name of a command's program, without its folder, or "" for no command."""
    command = words(template)
    return PureWindowsPath(command[0]).name if command else ""


def run(template: str, **paths: Path) -> str:
    """Run a command with each {name} replaced by the path of that name, and return its output."""
    command = words(template)
    for name, path in paths.items():
        command = [word.replace(f"{{{name}}}", str(path.absolute())) for word in command]
    return media.tool(command).stdout.decode(errors="replace").strip()
