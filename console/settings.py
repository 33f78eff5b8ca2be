"""Django's settings, from `SANDWATCH_*` environment variables. None of them is required."""

from pathlib import Path
from urllib.parse import urlsplit

import environ

from console import databases, environment, folders, sign_in_settings
from trust.keyfiles import read_key

env = environ.Env()
env.prefix = "SANDWATCH_"

_ROOT = Path(__file__).resolve().parent.parent
_LOOPBACK = ["127.0.0.1", "localhost", "[::1]"]

DATA_DIR = folders.data_dir()
folders.prepare(DATA_DIR)
DEMO = folders.demo_marker(DATA_DIR).exists()
DEBUG = False
KEYS_DIR = environment.keys_dir(DATA_DIR)
SECRET_KEY = read_key(KEYS_DIR, "django").hex()

# Addresses

PUBLIC_URL = environment.read("PUBLIC_URL", environment.origin, folders.last_url(DATA_DIR))
_public = urlsplit(PUBLIC_URL)
_public_host = f"[{_public.hostname}]" if ":" in (_public.hostname or "") else _public.hostname
ALLOWED_HOSTS = [_public_host, *_LOOPBACK, *env.list("ALLOWED_HOSTS", default=[])]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
# A console on loopback has its runners there too. Any other calls inward only where told to.
ALLOWED_NETWORKS = environment.read(
    "ALLOWED_NETWORKS",
    environment.networks,
    "public,127.0.0.0/8,::1" if _public_host in _LOOPBACK else "public",
)
# How long a request's body may take to arrive, and its answer may lie unread.
REQUEST_SECONDS = environment.read("REQUEST_SECONDS", environment.count, "60")
# Whose `X-Forwarded-For` and `X-Forwarded-Proto` are believed.
TRUSTED_PROXIES = environment.read("TRUSTED_PROXIES", environment.addresses, "127.0.0.1,::1")

# Storage

DATABASE_URL = environment.read("DATABASE_URL", environment.postgres_url, "")
DATABASES = {
    "default": (
        databases.postgres(DATABASE_URL, environment.read("DATABASE_POOL", environment.count, "20"))
        if DATABASE_URL
        else databases.sqlite(DATA_DIR / "control.sqlite3")
    )
}
EVENT_STORE_URL = (
    environment.read("EVENT_STORE_URL", environment.event_store_url, "")
    or DATABASE_URL
    or f"sqlite:///{DATA_DIR / 'events.sqlite3'}"
)
EVENT_STORE_POOL = environment.read("EVENT_STORE_POOL", environment.count, "8")
BROKER_URL = environment.read("BROKER_URL", environment.redis_url, "")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Ingest

INGEST_PROCESSES = environment.read("INGEST_PROCESSES", environment.count, "2")
SENDER_RECORDS_PER_SECOND = environment.read(
    "SENDER_RECORDS_PER_SECOND", environment.count, "100000"
)
# Rules whose `true` means deny, by OPA path; a rule named `deny` or `violation` always does.
OPA_DENY_RULES: list[str] = env.list("OPA_DENY_RULES", default=[])
REDACT_PERSONAL_DATA: bool = env.bool("REDACT_PERSONAL_DATA", default=False)
REDACT_CARD_NUMBERS: bool = env.bool("REDACT_CARD_NUMBERS", default=True)
REDACTION_PLUGINS: list[str] = env.list("REDACTION_PLUGINS", default=[])

# Response

# Called to revoke a leaked credential, and signed with this Standard Webhooks secret.
ROTATION_HOOK_URL: str = env.str("ROTATION_HOOK_URL", default="")
ROTATION_HOOK_SECRET: str = env.str("ROTATION_HOOK_SECRET", default="")
# The operator's own runbooks, read besides those that are shipped.
_runbooks_dir = env.str("RUNBOOKS_DIR", default="").strip()
RUNBOOKS_DIR: Path | None = Path(_runbooks_dir).expanduser().absolute() if _runbooks_dir else None

# Notifications

SMTP_URL = environment.read("SMTP_URL", environment.smtp_url, "")
MAIL_FROM = environment.read("MAIL_FROM", environment.mail_address, "")
APPRISE_URLS = environment.by_suffix("APPRISE_URL_")
HEARTBEAT_URL = environment.read("HEARTBEAT_URL", environment.http_url, "")
# Evidence

# Between the checkpoints that are sent to the channels which take them.
CHECKPOINT_MINUTES = environment.read("CHECKPOINT_MINUTES", environment.count, "1440")

# Django

INSTALLED_APPS = [
    "console",
    "runbooks",
    "evidence",
    "fleet",
    "ingest",
    "trust",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "csp.middleware.CSPMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "console.urls"
APPEND_SLASH = False
ASGI_APPLICATION = "console.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ROOT / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "console.pages.context.every_page",
            ]
        },
    }
]
STATIC_URL = "/static/"
# Served straight from the package, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

# Signing in

AUTH_USER_MODEL = "trust.User"
AUTHENTICATION_BACKENDS = ["trust.people.sessions.SessionBackend"]
LOGIN_URL = "/sign-in"
REQUIRE_TOTP = sign_in_settings.totp_is_required()
OIDC = sign_in_settings.read_provider()
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 12},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
# Cookies ignore ports, and a demo often runs beside a real console.
SESSION_COOKIE_NAME = "sandwatch_demo_session" if DEMO else "sandwatch_session"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
SECURE_SSL_HOST = _public.netloc
# Browsers would hold every other program on `localhost` to it too.
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT and _public_host != "localhost" else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Whether browsers ship with a domain on their HSTS list is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["trust.api.authentication.ActorAuthentication"],
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_PAGINATION_CLASS": "trust.api.paging.Paging",
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "trust.api.errors.handle_exception",
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Sandwatch API",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "POSTPROCESSING_HOOKS": ["console.server.openapi.add_plain_routes"],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "redacted": {
            "()": "trust.logs.RedactingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "filters": {"repeats": {"()": "trust.logs.Repeats"}},
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "redacted",
            "filters": ["repeats"],
        }
    },
    "root": {
        "handlers": ["stderr"],
        "level": environment.read("LOG_LEVEL", environment.log_level, "warning"),
    },
    # Django warns of every 4xx with its path, which is the client's text and of no use here.
    "loggers": {"django": {"handlers": [], "level": "ERROR"}},
}
