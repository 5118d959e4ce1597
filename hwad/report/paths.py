"""Takes local paths out of what a report shows."""

import re
import shlex

# The folders of an absolute path, which may hold spaces, up to its last separator.
FOLDERS = re.compile(r"""(?:^|(?<=[\s'"=(\[,]))(?:~|[A-Za-z]:|file://)?[/\\](?:[^/\\'",\n]+[/\\])+""")
PATH_KEY = re.compile(r"dataset|--?[\w-]+|.*(path|dir|folder|file)")


def without_folders(text: str) -> str:
    return FOLDERS.sub("", text)


def shareable_command(command: str) -> str:
    """The command with each path cut to its last name."""

    def cut(word: str) -> str:
        key, equals, value = word.partition("=")
        if equals and not PATH_KEY.fullmatch(key) and not re.match(r"[/~.\\]", key):
            return without_folders(word)
        start, paths = (f"{key}=", value) if equals and PATH_KEY.fullmatch(key) else ("", word)
        # A comma can separate the paths of a sweep, or be part of a folder's name.
        parts = re.split(r"(?<=\.[a-z]{3}),|(?<=\.[a-z]{4}),|,(?=[/~])", paths)
        return start + ",".join(re.split(r"[/\\]", part.rstrip("/\\"))[-1].strip("'\"") for part in parts)

    return shlex.join(map(cut, shlex.split(command)))
