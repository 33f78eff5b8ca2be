"""Linux audit records of seccomp, AppArmor and SELinux, from audit.log, syslog or dmesg."""

from ingest.sources.auditd.records import SOURCE

__all__ = ["SOURCE"]
