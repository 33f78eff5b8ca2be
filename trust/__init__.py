"""Who may act and the record of it: people, tokens, keys, audit log, outbound HTTP."""
