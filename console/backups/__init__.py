"""An install's data as a whole: backups, restores, upgrades and the move to production."""
