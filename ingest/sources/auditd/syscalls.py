"""Names for the system calls that sandboxes commonly block. The numbers are Linux's."""

_ARCHES = {"c000003e": "x86_64", "40000003": "i386", "c00000b7": "aarch64"}
# In the order of _ARCHES.
_NUMBERS = {
    "add_key": (248, 286, 217),
    "bpf": (321, 357, 280),
    "chroot": (161, 61, 51),
    "clone": (56, 120, 220),
    "clone3": (435, 435, 435),
    "connect": (42, 362, 203),
    "delete_module": (176, 129, 106),
    "execve": (59, 11, 221),
    "execveat": (322, 358, 281),
    "finit_module": (313, 350, 273),
    "fsopen": (430, 430, 430),
    "init_module": (175, 128, 105),
    "io_uring_setup": (425, 425, 425),
    "ioctl": (16, 54, 29),
    "kexec_load": (246, 283, 104),
    "keyctl": (250, 288, 219),
    "mknodat": (259, 297, 33),
    "mount": (165, 21, 40),
    "move_mount": (429, 429, 429),
    "open_by_handle_at": (304, 342, 265),
    "open_tree": (428, 428, 428),
    "perf_event_open": (298, 336, 241),
    "personality": (135, 136, 92),
    "pivot_root": (155, 217, 41),
    "process_vm_readv": (310, 347, 270),
    "process_vm_writev": (311, 348, 271),
    "ptrace": (101, 26, 117),
    "reboot": (169, 88, 142),
    "request_key": (249, 287, 218),
    "setns": (308, 346, 268),
    "socket": (41, 359, 198),
    "swapon": (167, 87, 224),
    "umount2": (166, 52, 39),
    "unshare": (272, 310, 97),
    "userfaultfd": (323, 374, 282),
}
_NAMES = {
    (arch, str(number)): name
    for name, numbers in _NUMBERS.items()
    for arch, number in zip(_ARCHES, numbers, strict=True)
}


def syscall_name(arch: str, number: str) -> str:
    """A number means nothing without its architecture, so one with no name here keeps both."""
    if not number.isdecimal():
        return number
    return _NAMES.get((arch, number)) or f"{_ARCHES.get(arch, arch)}:{number}"
