"""The bundle: all that the agents of a fleet may do. What it does not allow is denied."""

import hashlib
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

# In place of a role, an endpoint or a port.
ANY = "*"
MAX_BUNDLE_BYTES = 1024 * 1024


def _text(pattern: str, expected: str, longest: int) -> Meta:
    """`$` alone would let a final line feed through in Python, and `\\Z` is not JSON Schema."""
    return Meta(pattern=rf"^(?:{pattern})$(?!\n)", max_length=longest, extra={"is": expected})


def _about(description: str) -> Meta:
    return Meta(description=description)


_VISIBLE = r"[^\x00-\x20\x7f-\x9f]"
_LINE = rf"{_VISIBLE}(?:[^\x00-\x1f\x7f-\x9f]*{_VISIBLE})?"

Slug = Annotated[
    str, _text(r"[A-Za-z0-9][A-Za-z0-9._-]*", "letters, digits, dots, dashes and underscores", 64)
]
Name = Annotated[str, _text(_LINE, "one line of text with no space at either end", 256)]
Path = Annotated[
    str,
    _text(r"/|(?:/(?!\.\.?(?:/|$))[^/\x00-\x1f]+)+", "an absolute path with no . or .. in it", 512),
]
Syscall = Annotated[str, _text(r"[a-z_][a-z0-9_]*", "a syscall's name, such as ptrace", 64)]
Host = Annotated[str, Meta(max_length=300, extra={"host": True})]
Count = Annotated[int, Meta(ge=0, le=10**9)]
Cap = Annotated[int, Meta(ge=1, le=10**9)]
# By role, the endpoints at which it may call. A plain list of roles stands for every endpoint.
Roles = Annotated[dict[Name, tuple[Name, ...]], Meta(extra={"roles": True})]

Tag = Literal["reads_secrets", "sends_outside", "irreversible"]
Isolation = Literal["none", "namespaces", "wasm", "vm"]


class Part(Struct, frozen=True, forbid_unknown_fields=True):
    """A field that a runner does not know may restrict something, so it is never passed over."""


class Tool(Part, frozen=True, kw_only=True):
    """Who may call a tool, and on what terms."""

    roles: Annotated[
        Roles, _about("Roles that may call it, or for each role its endpoints. * stands for any.")
    ]
    tags: Annotated[tuple[Tag, ...], _about("What the tool is capable of.")] = ()
    calls_per_session: Annotated[Count | None, _about("The budget for this tool.")] = None
    isolation: Annotated[Isolation | None, _about("In place of the bundle's.")] = None

    def admits(self, role: str, endpoint: str) -> bool:
        endpoints = (*self.roles.get(role, ()), *self.roles.get(ANY, ()))
        return ANY in endpoints or endpoint in endpoints


class Filesystem(Part, frozen=True, kw_only=True):
    """Host paths that a sandbox sees, beyond its minimal root and its scratch folder."""

    read: tuple[Path, ...] = ()
    write: tuple[Path, ...] = ()


class Syscalls(Part, frozen=True, kw_only=True):
    """The seccomp profile, and exceptions to it. `deny` wins over `allow`."""

    profile: Literal["strict", "standard", "unconfined"] = "strict"
    allow: tuple[Syscall, ...] = ()
    deny: tuple[Syscall, ...] = ()


class Resources(Part, frozen=True, kw_only=True):
    """Caps on each call."""

    cpu_seconds: Cap = 10
    wall_seconds: Cap = 30
    memory_mib: Cap = 256
    disk_mib: Cap = 64
    files: Cap = 1024
    processes: Cap = 32
    output_kib: Cap = 1024


class Prompt(Part, frozen=True, kw_only=True):
    """A prompt that applications read from the client."""

    version: Slug
    text: Annotated[str, Meta(max_length=MAX_BUNDLE_BYTES)]


class Staleness(Part, frozen=True, kw_only=True):
    """What a runner does when it has not heard from the console for a while."""

    # A healthy long poll is silent for 20 seconds, and a restart of the console takes a few more.
    after_seconds: Annotated[int, Meta(ge=60, le=10**9)] = 3600
    then: Annotated[
        Literal["keep", "deny_risky", "deny_all"],
        _about("Keep deciding as before; refuse tagged tools and egress; or refuse everything."),
    ] = "keep"


class Bundle(Part, frozen=True, kw_only=True):
    """All that the agents of a fleet may do. What it does not allow is denied."""

    name: Annotated[Slug, _about("Its versions are called name@1, name@2 and so on.")]
    owner: Annotated[Name, _about("The person or team that answers for it.")]
    tools: dict[Name, Tool] = {}
    confirm_irreversible: Annotated[
        bool, _about("Whether a person must confirm each call of a tool tagged irreversible.")
    ] = True
    calls_per_session: Annotated[Count | None, _about("The budget for all tools together.")] = None
    egress: Annotated[
        tuple[Host, ...],
        _about("host:port, with 443 by default. *.host is any subdomain, and host:* any port."),
    ] = ()
    isolation: Annotated[Isolation, _about("The sandbox that a call needs.")] = "namespaces"
    filesystem: Filesystem = Filesystem()
    syscalls: Syscalls = Syscalls()
    resources: Resources = Resources()
    when_stale: Staleness = Staleness()
    prompts: dict[Slug, Prompt] = {}

    def isolation_of(self, tool: str) -> Isolation:
        listed = self.tools.get(tool)
        return (listed.isolation if listed else None) or self.isolation


def content_hash(bundle: Bundle) -> str:
    """The same for a bundle's YAML and its JSON, whatever their comments, layout and order."""
    return hashlib.sha256(msgspec.json.encode(bundle, order="sorted")).hexdigest()
