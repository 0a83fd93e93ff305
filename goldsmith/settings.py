"""Django's settings. docs/settings.md lists the variables that change them."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured

from goldsmith.home import find_home, private_file, secret_in

PACKAGE = Path(__file__).resolve().parent
HOME = find_home()
SECRET_KEY = os.environ.get("GOLDSMITH_SECRET_KEY") or secret_in(HOME)
DEBUG = False

# Address

PUBLIC_URL = os.environ.get("GOLDSMITH_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise ImproperlyConfigured(
        f"GOLDSMITH_URL is {PUBLIC_URL!r}; it must be like https://goldsmith.example.com, no path."
    )
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
if _public.scheme == "https":  # behind a proxy that ends TLS
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = [r"^healthz$", r"^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Storage

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(os.environ["DATABASE_URL"])
    if os.environ.get("DATABASE_URL")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": private_file(HOME / "goldsmith.sqlite3")}
}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if os.environ.get("GOLDSMITH_DATABASE_POOLER") == "1":  # such as PgBouncer in transaction mode
    DATABASES["default"]["DISABLE_SERVER_SIDE_CURSORS"] = True
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A transaction that began as a reader cannot wait for the write lock; an immediate one can.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # Large pages shorten a large import's commit. The size applies to a new database only.
        "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; "
        "PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
REDIS_URL = os.environ.get("REDIS_URL", "")
OLLAMA_URL = os.environ.get("GOLDSMITH_OLLAMA_URL", "").rstrip("/")

# Application

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "knox",
    "rest_framework",
    "accounts",
    "labeling",
    "adjudication",
    "metrics.judge",
    "metrics.runs",
    "metrics.calibration",
    "metrics.diagnostics",
    "goldens",
    "goldsmith",
    "exchange",
]
MIDDLEWARE = [
    "goldsmith.server.monitoring.timed",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "accounts.middleware.no_nul",
    "goldsmith_core.web.unavailable.Outages",
    "goldsmith_core.database.refuse_later_database",
    "accounts.submissions.ActOnce",
    "goldsmith_core.web.unavailable.Sessions",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "accounts.middleware.SignInRequired",
    "accounts.middleware.never_stored",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "goldsmith.urls"
WSGI_APPLICATION = "goldsmith.wsgi.application"
TIME_ZONE = "UTC"
USE_I18N = False

# A wheel has the templates inside the package; a checkout has them beside it.
_templates = PACKAGE / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates if _templates.is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "accounts.pages.signed_in",
            ],
            "libraries": {"figures": "metrics.report.views.figure_tags"},
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "goldsmith_core.web.versions",
            ],
        },
    }
]
FORM_RENDERER = "goldsmith_core.web.rendering.FormRenderer"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # so there is no collectstatic step
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# Signing in

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {
        "NAME": "django.contrib.auth.password_validation.MinimumLengthValidator",
        "OPTIONS": {"min_length": 10},
    },
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
PASSWORD_RESET_TIMEOUT = 24 * 3600
# Cookies ignore the port, and other Django apps on localhost use the default names.
SESSION_COOKIE_NAME = "goldsmith_session"
CSRF_COOKIE_NAME = "goldsmith_csrf"
CSRF_FAILURE_VIEW = "accounts.middleware.stale_form"

OIDC_ISSUER = os.environ.get("GOLDSMITH_OIDC_ISSUER", "").rstrip("/")
OIDC_CLIENT_ID = os.environ.get("GOLDSMITH_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("GOLDSMITH_OIDC_CLIENT_SECRET", "")
OIDC_TRUST_EMAIL = os.environ.get("GOLDSMITH_OIDC_TRUST_EMAIL") == "1"

AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_FORM_FIELD = "username"
AXES_USERNAME_CALLABLE = "accounts.middleware.attempted_email"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

# Mail is optional: without a host, links are shown to whoever makes them.

EMAIL_HOST = os.environ.get("GOLDSMITH_SMTP_HOST", "")
EMAIL_PORT = int(os.environ.get("GOLDSMITH_SMTP_PORT", "587"))
EMAIL_HOST_USER = os.environ.get("GOLDSMITH_SMTP_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("GOLDSMITH_SMTP_PASSWORD", "")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and EMAIL_HOST not in ("localhost", "127.0.0.1")
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("GOLDSMITH_MAIL_FROM", "goldsmith@localhost")

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["accounts.bearer.BearerToken"],
    "DEFAULT_THROTTLE_CLASSES": ["accounts.bearer.CallLimit"],
    "DEFAULT_THROTTLE_RATES": {"user": f"{int(os.environ.get('GOLDSMITH_API_RATE', 500))}/second"},
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "goldsmith.api.Schema",
    "EXCEPTION_HANDLER": "goldsmith.api.as_error",
    "PAGE_SIZE": 50,
    "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.CursorPagination",
    "URL_FORMAT_OVERRIDE": None,
}
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer"}
SPECTACULAR_SETTINGS = {
    "ENUM_NAME_OVERRIDES": {"JudgeErrorKind": ["false_pass", "false_fail"]},
    "TITLE": "Goldsmith",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
}

# Watching

METRICS_TOKEN = os.environ.get("GOLDSMITH_METRICS_TOKEN", "")
_json_logs = os.environ.get("GOLDSMITH_LOG", "").lower() == "json"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "safe": {"()": f"goldsmith.server.logs.{'JsonLines' if _json_logs else 'PlainLines'}"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "safe"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {name: {"level": "ERROR"} for name in ("django", "axes", "waitress.queue")}
    | {"goldsmith.requests": {"level": "INFO" if _json_logs else "WARNING"}},
}
