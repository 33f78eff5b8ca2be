"""Process 1 of a sandbox. It hands out what the runner needs to watch, then starts the program.

The system's Python runs this text, with nothing of Sandwatch in reach. Each call pays for its
imports, so it uses the compiled halves of `ctypes`, `os`, `signal` and `socket`.
"""

import _ctypes
import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import posix
import resource
import sys

PR_SET_DUMPABLE = 4
SECCOMP_SET_MODE_FILTER = 1
SECCOMP_FILTER_FLAG_NEW_LISTENER = 8


class Long(_ctypes._SimpleCData):  # type: ignore[type-arg]
    _type_ = "l"


class Pointer(_ctypes._SimpleCData):  # type: ignore[type-arg]
    _type_ = "z"


class Function(_ctypes.CFuncPtr):
    _flags_ = _ctypes.FUNCFLAG_CDECL | _ctypes.FUNCFLAG_USE_ERRNO
    _restype_ = Long


def syscall(name: str, *arguments: int | bytes) -> int:
    function = Function(_ctypes.dlsym(_ctypes.dlopen(""), "syscall"))
    words = (job["numbers"][name], *arguments)
    result = function(*(Long(word) if isinstance(word, int) else word for word in words))
    if result < 0:
        raise OSError(f"{name}: {posix.strerror(_ctypes.get_errno())}")
    return int(result)


def send(message: bytes, *descriptors: int) -> None:
    packed = b"".join(each.to_bytes(4, sys.byteorder) for each in descriptors)
    channel.sendmsg([message], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])


def hand_out() -> None:
    handed = [posix.open(path, posix.O_RDONLY) for path in (".", "/proc")]
    if job["proxy_port"]:
        # The runner accepts on it from outside, so no relay has to run in here.
        port = _socket.socket()
        port.bind(("127.0.0.1", job["proxy_port"]))
        port.listen(64)
        handed.append(port.detach())
    send(b"built", *handed)
    for descriptor in handed:
        posix.close(descriptor)


def become_program() -> None:
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # Python ignores them.
        _signal.signal(number, _signal.SIG_DFL)
    for kind, soft, hard in job["rlimits"]:
        resource.setrlimit(kind, (soft, hard))
    # A struct sock_fprog: the number of instructions, padded, and where they are.
    address = bytes(Pointer(job["filter"]))
    rules = (len(job["filter"]) // 8).to_bytes(2, sys.byteorder).ljust(
        len(address), b"\0"
    ) + address
    listener = syscall("seccomp", SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, rules)
    send(b"confined", listener)
    try:
        posix.execve(job["command"][0], job["command"], job["environment"])
    except OSError as error:
        posix.write(2, f"{job['command'][0]}: {error.strerror}\n".encode())
        posix._exit(127)


def report_end(program: int) -> None:
    while (ended := posix.wait())[0] != program:
        pass
    send(b"%d" % ended[1])
    # Whatever the program left running stays until the runner has counted it.
    channel.recv(1)


if __name__ == "__main__":
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    channel = _socket.socket(fileno=int(sys.argv[1]))
    posix.set_inheritable(channel.fileno(), False)
    with open(int(sys.argv[2]), "rb") as file:
        job = marshal.loads(file.read())
    # This process has no filter, so the program must not reach its memory or descriptors.
    syscall("prctl", PR_SET_DUMPABLE, 0, 0, 0, 0)
    hand_out()
    if channel.recv(1):
        if child := posix.fork():
            report_end(child)
        else:
            become_program()
    posix._exit(0)
