"""The syscalls in each seccomp profile."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Both profiles stop a call that tries one of these.
FORBIDDEN = _names(
    # Reaching into other processes.
    "ptrace process_vm_readv process_vm_writev process_madvise pidfd_getfd kcmp "
    # Rebuilding the sandbox.
    "mount umount umount2 pivot_root chroot unshare setns open_tree move_mount fsopen fsconfig "
    "fsmount fspick mount_setattr open_by_handle_at "
    # Large parts of the kernel that tools do not need.
    "bpf perf_event_open userfaultfd keyctl add_key request_key fanotify_init modify_ldt "
    # Running the machine.
    "init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff "
    "acct quotactl quotactl_fd syslog settimeofday clock_settime iopl ioperm vhangup uselib"
)

# Libraries try these and carry on without them, so in both profiles they only fail. The first
# three would bypass the filter; the rest hold memory that belongs to no process and no folder.
ABSENT = _names(
    "io_uring_setup io_uring_enter io_uring_register "
    "memfd_create memfd_secret shmget msgget semget mq_open"
)

# All that the strict profile allows. Any other fails, as if the kernel did not have it.
ORDINARY = _names(
    # Descriptors.
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close "
    "close_range dup dup2 dup3 fcntl flock ioctl pipe pipe2 sendfile copy_file_range fsync "
    "fdatasync fadvise64 fallocate ftruncate "
    # Files.
    "open openat openat2 creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat "
    "faccessat2 getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir rename renameat "
    "renameat2 link linkat symlink symlinkat readlink readlinkat unlink unlinkat truncate chmod "
    "fchmod fchmodat chown fchown lchown fchownat umask utime utimes utimensat mknod mknodat "
    "getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr "
    # Memory.
    "brk mmap munmap mremap mprotect madvise msync mincore membarrier "
    # Processes and threads.
    "clone clone3 fork vfork execve execveat exit exit_group wait4 waitid pidfd_open "
    "pidfd_send_signal kill tkill tgkill getpid getppid gettid getpgid getpgrp setpgid getsid "
    "setsid prctl arch_prctl set_tid_address set_robust_list rseq futex sched_yield "
    "sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_max "
    "sched_get_priority_min getpriority getcpu getrlimit setrlimit prlimit64 getrusage times "
    # Identity.
    "getuid geteuid getgid getegid getresuid getresgid getgroups setuid setgid setresuid "
    "setresgid capget uname sysinfo getrandom "
    # Signals.
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigpending rt_sigtimedwait "
    "sigaltstack signalfd4 pause restart_syscall "
    # Time and waiting.
    "time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep alarm getitimer "
    "setitimer timer_create timer_settime timer_gettime timer_delete timerfd_create "
    "timerfd_settime timerfd_gettime poll ppoll select pselect6 epoll_create epoll_create1 "
    "epoll_ctl epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 "
    # Sockets.
    "socket socketpair bind listen accept accept4 connect shutdown getsockname getpeername "
    "getsockopt setsockopt sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg"
)

# Between loading the filter and becoming the program, the shim makes these.
NEEDED_TO_START = _names("sendmsg execve brk mmap munmap")
