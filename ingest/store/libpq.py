"""What every connection to PostgreSQL asks for, unless its URL says otherwise."""

# So that a server which has gone silent is given up within half a minute.
LIBPQ_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
