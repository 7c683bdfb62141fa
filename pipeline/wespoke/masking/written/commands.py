"""Finds the passwords that a command line gives after an option."""

import re
from collections.abc import Iterator

from wespoke.masking import kinds
from wespoke.masking.text.tokens import Found, Tokens

_VALUE = r"""(?:'([^'\n]{1,256})|"([^"\n]{1,256})|([^\s"'-][^\s"]*))"""
_AFTER_A_USER = (
    r"""[ =]?(?:'[^\s:']{0,64}:([^'\n]{1,256})|"[^\s:"]{0,64}:([^"\n]{1,256})|[^\s:]{0,64}:([^\s"]+))"""
)
_OPTIONS = {
    "curl": rf"(?:-[a-zA-Z]{{0,4}}?[uU]|--(?:proxy-)?user){_AFTER_A_USER}",
    "https?": rf"(?:-a|--auth){_AFTER_A_USER}",
    "mysql[a-z]{0,8}|mariadb|7z|unrar": f"-p{_VALUE}",
    "sshpass|mongo[a-z]{0,8}|(?:docker|podman|az|oc|cf|registry) login": rf"-p ?(?!\d+:\d){_VALUE}",
    "redis-cli": f"-a {_VALUE}",
    "sqlcmd|bcp": f"-P ?{_VALUE}",
    "zip|unzip": f"-P {_VALUE}",
    "ldap[a-z]{3,6}": f"-w ?{_VALUE}",
}
"""By program, since to most "-p" is a port or a path."""
_PROGRAM = re.compile(rf"\b(?:{'|'.join(f'({names})' for names in _OPTIONS)})(?:\.exe)?(?= )", re.I)
_PASSWORDS = [re.compile(rf"\s{option}") for option in _OPTIONS.values()]
_END = re.compile(r"\n(?<!\\\n)(?! {0,16}-)| && | \| |\Z")
_NAMED = re.compile(rf"\s--(?:[a-z]{{1,12}}-)?pass(?:word|wd|phrase)?[ =](?!option|flag){_VALUE}")


def find_command_passwords(tokens: Tokens) -> Iterator[Found]:
    """As in "curl -u bob:X" and "mysql -pX": the first such option after each program's name."""
    text = tokens.text
    matches = list(_NAMED.finditer(text))
    searched = [0] * len(_PASSWORDS)
    end = 0
    for program in _PROGRAM.finditer(text):
        which, start = (program.lastindex or 1) - 1, program.end()
        if start > end:
            end = next(_END.finditer(text, start)).start()
        if start > searched[which]:
            match = _PASSWORDS[which].search(text, start, end)
            searched[which] = match.end() if match else end
            matches += [match] if match else []
    for match in matches:
        yield Found(*match.span(match.lastindex or 0), kinds.PASSWORD)
