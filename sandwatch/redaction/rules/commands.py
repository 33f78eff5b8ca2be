"""Passwords given to programs and databases as arguments."""

import re

from sandwatch.redaction.rule import Rank, Rule, pattern_rule
from sandwatch.redaction.rules.values import is_literal, is_name, looks_chosen

_SPACE = r"(?:[ \t\x00]|\\\r?\n)+"
_QUOTED = r"""'[^'\n]*'|"(?:[^"\\\n]|\\.)*\""""
_BARE = r"""[^\x00-\x20"'`;|&<>\\]"""
_WORD = rf"(?:{_QUOTED}|{_BARE}+)"
_OPERAND = rf"""(?:{_QUOTED}|[^\x00-\x20"'`;|&<>\\-]{_BARE}*)"""
# An ampersand or semicolon inside a word is more likely part of a password than of the shell.
_REST = rf"(?:{_BARE}|[&;]\w|\\[!$&#])"
_SECRET = rf"""(?P<secret>{_QUOTED}|[^\x00-\x20"'`;|&<>\\-]{_REST}*)"""
# The arguments before the one that we want, all within one command.
_OTHERS = rf"""(?:(?:[^\n;|&"']|{_QUOTED}|\\\r?\n|&\w)*?[ \t\x00\n])?"""
_END = r"""[ \t]*(?:$|[\r\n;|&>"'`)]|\\n)"""
_AFTER_USER = r"""["']?[^\s:%"']*"""
_TYPED = r"""[^\s"'\\]+"""
_PIPED = rf"(?:echo|printf){_SPACE}(?:-\w+{_SPACE}|['\"]%s(?:\\n)?['\"]{_SPACE})?"


def _flag(flags: str) -> str:
    return rf"{_OTHERS}(?:{flags})(?:{_SPACE}|=)?{_SECRET}"


def _spaced(flags: str) -> str:
    return rf"{_OTHERS}(?:{flags})(?:{_SPACE}|=){_SECRET}"


def _login(flags: str, separator: str) -> str:
    return rf"{_OTHERS}(?:{flags})(?:{_SPACE}|=)?{_AFTER_USER}{separator}(?P<secret>{_REST}+)"


def _after(words: str, skipped: int = 0) -> str:
    return rf"{_OTHERS}(?:{words}){_SPACE}(?:{_OPERAND}{_SPACE}){{{skipped}}}{_SECRET}"


# Programs, and where among their arguments a password stands. Flags that say what they are, such
# as --password, need no entry.
_PROGRAMS = {
    r"mysql(?:dump|admin|import|check|show|pump|sh|binlog|slap)?|mariadb(?:-dump|-admin)?|7z[ar]?"
    r"|unrar|rar": rf"{_OTHERS}-h?p{_SECRET}",
    "sshpass": rf"(?:-[ve]{_SPACE})*-p(?:{_SPACE})?{_SECRET}",
    r"mongo(?:sh|dump|restore|export|import|stat|top)?|cqlsh|cypher-shell|evil-winrm|netexec|nxc"
    r"|crackmapexec|hydra|twine|rdesktop|useradd|usermod|psexec|rabbitmqadmin|iperf3|wsk|jmxterm": (
        _spaced("-p")
    ),
    "docker|podman|buildah|nerdctl|skopeo|helm|oras|crane|oc|cf|az|argocd|ibmcloud|fly|cosign": (
        rf"{_OTHERS}login{_SPACE}{_spaced('-p')}"
    ),
    r"zip|unzip|zipcloak|sqlcmd|bcp|osql|isql|tsql|ipmitool|mosquitto_[ps]ub|keytool": _flag("-P"),
    r"(?:redis|valkey|keydb)-(?:cli|benchmark)": _spaced("-a|AUTH|auth|requirepass|masterauth"),
    r"ldap(?:search|add|modify|delete|passwd|whoami|compare|modrdn)|dsconf|vncviewer": _flag("-w"),
    "ldappasswd|slappasswd": _spaced("-s"),
    r"curl|etcdctl|httpie|https?|xh|ab": _login("-[a-zA-Z]*[uUaA]|--(?:proxy-)?user|--auth", ":"),
    "smbclient|rpcclient|smbmap|smbget|winexe|net": _login("-U|--user", "%"),
    "lftp": _login("-u", ","),
    "openssl": _spaced("-[kK]"),
    "(?:openssl passwd|mkpasswd)": rf"(?:-[\w-]+{_SPACE}(?:[\w-]+{_SPACE})??)*{_SECRET}{_END}",
    "ssh-keygen": _spaced("-N|-P"),
    "htpasswd|mosquitto_passwd": rf"{_OTHERS}-[a-zA-Z]*b[a-zA-Z]*{_SPACE}{_OTHERS}{_SECRET}{_END}",
    r"snmp(?:walk|get|set|bulkwalk|getnext|trap)": _spaced("-c|-A"),
    r"snmp(?:walk|get|set|bulkwalk)|x11vnc": _spaced("-X|-storepasswd"),
    "rabbitmqctl": _after("add_user|change_password|authenticate_user", 1),
    "mysqladmin|nmcli": _after(r"password|wifi-sec\.psk"),
    "wpa_passphrase": rf"{_WORD}{_SPACE}{_SECRET}",
    "net": rf"(?:user{_SPACE}{_OPERAND}|use{_SPACE}[^\n]*/user:\S+){_SPACE}{_SECRET}",
    "security": rf"{_OTHERS}(?:[\w-]+-password|[\w-]+-keychain|import) {_spaced('-w|-p|-P')}",
    "vault|bao": rf"login{_SPACE}(?P<secret>[\w.-]{{16,}}){_END}",
    "vault|openbao": (
        rf"kv (?:put|patch){_SPACE}{_OTHERS}(?:value|[\w-]*(?:key|token|pass|db))={_SECRET}"
    ),
    "pulumi": rf"config set --secret [\w:.-]+ {_SECRET}",
    "mc": _after("alias set|config host add", 3),
    "gh": rf"secret{_SPACE}set{_SPACE}{_spaced('-b|--body')}",
    "az|aws": rf"{_OTHERS}(?:secret set|put-parameter){_SPACE}{_spaced('--value')}",
    "kubectl|oc": rf"{_OTHERS}secret {_OTHERS}--from-literal[= ][\w.-]+={_SECRET}",
    "sqlplus|expdp|impdp|rman|sqlldr": rf"{_OTHERS}\w+/(?P<secret>[^\s@/]+)",
    "xfreerdp|cmdkey|schtasks|signtool": rf"{_OTHERS}/(?:p|pass|[rR][pP])[: ]{_SECRET}",
    "bundle|composer|poetry": (
        rf"config (?:--global )?(?:[\w-]+\.[\w.-]+ [\w.@-]+:|http-basic\S+ \S+ ){_SECRET}"
    ),
    "netsh": rf"{_OTHERS}key(?:Material)?={_SECRET}",
    "db2": _after("(?i:using)"),
    "beeline": _spaced("-p"),
    "plink|pscp|putty": _spaced("-pw"),
    "(?i:ConvertTo-SecureString)": rf"(?:-\w+{_SPACE})*{_SECRET}",
}
_READS_PASSWORD = (
    r"(?:sudo +-\w*S|[^\n|;]*(?:--password-stdin|--with-token|passwd --stdin|--passphrase-fd"
    r"|--passwd-on-stdin"
    r"|cryptsetup|kinit|vncpasswd|secret create))"
)
_LONG_FLAG = (
    r"(?:^|[\s\x00])--?(?P<where>(?:[a-z][\w.-]*)?(?i:password|passwd|passphrase|storepass|keypass)"
    r"|pass|pwd)"
)
_NOT_ARGUMENT = re.compile(rb"/[\w./-]*|pass:.*")
_SQL = (
    r"(?:(?:IDENTIFIED|(?:['\"`]|(?i:user|to) \S+)\s+(?i:identified))"
    r"(?i:(?: WITH \w+)? (?:BY|AS)(?: PASSWORD)?)|(?i:(?:WITH|ENCRYPTED|LOGIN) PASSWORD))"
)


def _is_argument(value: bytes) -> bool:
    return len(value) > 2 and not _NOT_ARGUMENT.fullmatch(value) and is_literal(value)


def _is_flag_value(value: bytes) -> bool:
    # Help texts write `--password PASSWORD` and `--password option`.
    is_prose = value.isalpha() and (value.isupper() or value.istitle() or value in _PROSE)
    return len(value) > 3 and not is_prose and value[:1] != b"(" and _is_argument(value)


_PROSE = (b"option", b"options", b"flag", b"argument", b"parameter", b"when", b"instead", b"will")


def _rule(pattern: str, trigger: str = "") -> Rule:
    return pattern_rule(
        "password", pattern, rank=Rank.ARGUMENT, check=_is_argument, trigger=trigger
    )


RULES = (
    *(
        _rule(
            rf"(?:^|[^\w.-])(?P<where>{programs})(?:\.exe)?{_SPACE}{arguments}",
            rf"\b(?:{programs})(?:\.exe)?[ \t\x00]",
        )
        for programs, arguments in _PROGRAMS.items()
    ),
    pattern_rule(
        "password",
        rf"{_LONG_FLAG}[ \x00]{_SECRET}",
        rank=Rank.ARGUMENT,
        check=_is_flag_value,
        trigger=r"(?:(?i:password|passwd|passphrase|storepass|keypass)|-pass|-pwd)[ \x00]",
    ),
    pattern_rule(
        "secret",
        rf"(?:^|\s)--(?P<where>[\w-]*(?:token|secret|api-?key|secret-key|secret-string)) {_SECRET}",
        rank=Rank.ARGUMENT,
        check=lambda value: looks_chosen(value) and _is_argument(value) and not is_name(value),
        trigger="(?:-token|-secret|api-?key|secret-key|secret-string) ",
    ),
    # Whatever the program, -p after a user is a password if it looks like one.
    pattern_rule(
        "password",
        rf"\s-[uU] {_OPERAND} -[pP] {_SECRET}",
        rank=Rank.ARGUMENT,
        check=lambda value: value[:1].isalpha() and looks_chosen(value) and _is_argument(value),
        trigger=" -[pP] [A-Za-z\"']",
    ),
    _rule(rf"""-(?:pass(?:in|out|word)?|pwd)[ \x00]+["']?pass:(?P<secret>{_REST}+)"""),
    _rule(
        rf"{_PIPED}{_SECRET}[ \t]*\|[ \t]*{_READS_PASSWORD}",
        r"sudo -|-stdin|with-token|phrase-fd|cryptsetup|kinit|vncpasswd|secret create",
    ),
    # A new password, typed twice.
    *(
        _rule(
            rf"""{_PIPED}["']{before}(?P<secret>{_TYPED}){after}[^|\n]*\| *(?:sudo )?\w*passwd""",
            r"\| ?[a-z ]{0,8}passwd",
        )
        for before, after in (("", r"\\n"), (rf"{_TYPED}\\n", ""))
    ),
    _rule(r"""(?m):\d{4,5}(?:\[\d+\])?> (?i:auth) (?:\S+ )?(?P<secret>\S+)\r?$""", "> (?i:auth) "),
    _rule(rf"{_READS_PASSWORD}[^\n<]*<<< *{_SECRET}", "<<<"),
    _rule(
        rf"""{_PIPED}["']?(?P<where>[\w.-]+):(?P<secret>[^\s"']+)["']? *\| *(?:sudo )?chpasswd""",
        "chpasswd",
    ),
    _rule(r"""chpasswd *<<< *["']?(?P<where>[\w.-]+):(?P<secret>[^\s"']+)"""),
    _rule(rf"""{_PIPED}["']?[\w.@-]+:(?P<secret>[^\s"']+)["']? *\| *base64""", r"\| ?base64"),
    _rule(rf"""{_SQL} +N?(?P<secret>'[^'\n]*')""", "(?i:identified [bwa]| password +N?')"),
    _rule(r"""IDENTIFIED BY (?P<secret>"[^"\n]+"|[\w#$!]+)(?:;|$|\n| [A-Z])"""),
    _rule(
        r"(?i:(?:USER|ROLE) \S+ PASSWORD|SET PASSWORD[^\n=]*=(?: *PASSWORD\()?) *"
        rf"(?P<secret>{_QUOTED})"
    ),
    _rule(
        r"(?:ACL SETUSER|(?m:^)user) (?P<where>\S+) (?:\S+ )*>(?P<secret>[^\s\"']+)", r" >[^\s=>/]"
    ),
    pattern_rule(
        "password",
        rf"""(?m)(?:^|> |")(?:AUTH"? (?:PLAIN |[\w"]+ )?|PASS ){_SECRET}\r?$""",
        rank=Rank.ARGUMENT,
        check=lambda value: looks_chosen(value) and b"/" not in value and b"_" not in value,
    ),
)
