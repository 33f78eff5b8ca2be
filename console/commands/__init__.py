"""The server's subcommands. Django is imported inside each, so that `--help` is quick."""
