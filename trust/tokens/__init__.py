"""Bearer tokens for people, runners, shippers and enrolment."""
