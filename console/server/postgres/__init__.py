"""Django's PostgreSQL backend, with a pool for requests and tasks."""
