"""One settings file, read from the environment. docs/settings.md lists the variables."""

from dataclasses import asdict
from datetime import timedelta
from pathlib import Path
from typing import Any

import django_stubs_ext
from babel.numbers import is_currency
from django.core.exceptions import ImproperlyConfigured

from benchcatalog.operations.environment import (
    data_dir,
    env,
    flag,
    service_url,
    stored_secret,
    whole_number,
)
from benchcatalog.visitors.limits import CheckLimits
from runs.fio.limits import Limits

# Lets Django's classes take the type arguments that mypy needs.
django_stubs_ext.monkeypatch()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates/ and static/ inside the package.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = data_dir()
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
FILE_UPLOAD_TEMP_DIR.mkdir(exist_ok=True)

# The product

SITE_CURRENCY = env.str("BENCHCATALOG_CURRENCY", "").upper() or "EUR"
if not is_currency(SITE_CURRENCY):
    raise ImproperlyConfigured(f"BENCHCATALOG_CURRENCY is not an ISO code: {SITE_CURRENCY!r}")
LIMITS = Limits.from_environment()
# docs/settings.md gives this setting two names.
SCHEDULER_SECONDS = whole_number(
    "BENCHCATALOG_UPKEEP_SECONDS", whole_number("BENCHCATALOG_SWEEP_SECONDS", 10)
)
LOST_AFTER_SECONDS = whole_number("BENCHCATALOG_LOST_AFTER_SECONDS", 120)
ANALYSIS_LEASE_SECONDS = whole_number("BENCHCATALOG_ANALYSIS_LEASE_SECONDS", 30)
WEB_PROCESSES = whole_number("BENCHCATALOG_WEB_PROCESSES", 2)
CLIENT_TIMEOUT_SECONDS = whole_number("BENCHCATALOG_CLIENT_TIMEOUT_SECONDS", 60)
ANALYSIS_PROCESSES = whole_number("BENCHCATALOG_ANALYSIS_PROCESSES", 1)
PAGE_CACHE_SECONDS = whole_number("BENCHCATALOG_PAGE_CACHE_SECONDS", 60, least=0)
PACKAGE_URL = env.str("BENCHCATALOG_PACKAGE_URL", "")
VISITOR_UPLOADS = flag("BENCHCATALOG_VISITOR_UPLOADS")
CHECK_LIMITS = CheckLimits(
    **{
        name: whole_number(f"BENCHCATALOG_CHECK_{name.upper()}", default)
        for name, default in asdict(CheckLimits()).items()
    }
)

# Services

DATABASE_URL = service_url("DATABASE_URL", "postgres", "postgresql", "sqlite")
DATABASES = {"default": env.db_url_config(DATABASE_URL or "sqlite://")}
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    if not DATABASE_URL:
        DATABASES["default"]["NAME"] = DATA_DIR / "catalog.sqlite3"
    # IMMEDIATE makes writers queue instead of fail. FULL keeps a commit through a power cut.
    # The standings and runs of 2,000 drives fit in 16 MB of cache, and not in the usual 2.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL;PRAGMA synchronous=FULL;PRAGMA cache_size=-16000",
    }
else:
    # A server that does not answer must not hold every web thread for minutes.
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = service_url("REDIS_URL", "redis", "rediss")
EMBEDDED_BROKER_FILE = DATA_DIR / "broker.sqlite3"
BROKER_URL = REDIS_URL or f"sqla+sqlite:///{EMBEDDED_BROKER_FILE}"
# By name, so that only a process that sends or takes a message loads Celery.
CELERY_APP = "benchcatalog.celery.app"

# Rate limits live in "default", which every web process must share.
CACHES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "OPTIONS": {"socket_connect_timeout": 1, "socket_timeout": 1},
    }
    if REDIS_URL
    else {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": DATA_DIR / "rate-limits",
    },
    **{
        name: {
            "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
            "LOCATION": name,
            "TIMEOUT": None,
            "OPTIONS": {"MAX_ENTRIES": page_count},
        }
        for name, page_count in (("pages", 300), ("new-pages", 100))
    },
    "pictures": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": DATA_DIR / "pictures",
        "TIMEOUT": 86_400,
        "OPTIONS": {"MAX_ENTRIES": 300},
    },
}

STORAGES: dict[str, dict[str, Any]] = {
    "default": {
        "BACKEND": "runs.ingest.raw_files.DurableStorage",
        "OPTIONS": {"location": DATA_DIR / "raw"},
    },
    "checks": {
        "BACKEND": "runs.ingest.raw_files.DurableStorage",
        "OPTIONS": {"location": DATA_DIR / "checks"},
    },
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := env.str("BENCHCATALOG_S3_BUCKET", ""):
    for alias, folder in (("default", "raw"), ("checks", "checks")):
        STORAGES[alias] = {
            "BACKEND": "runs.ingest.s3.ImpatientS3Storage",
            "OPTIONS": {"bucket_name": bucket, "location": folder, "max_memory_size": 2**23},
        }

# Security

DEBUG = flag("BENCHCATALOG_DEBUG")
SECRET_KEY = env.str("BENCHCATALOG_SECRET_KEY", "") or stored_secret(DATA_DIR / "secret-key")
ALLOWED_HOSTS = [
    *(host.strip() for host in env.list("BENCHCATALOG_ALLOWED_HOSTS", default=[])),
    "localhost",
    "127.0.0.1",
    "[::1]",
]
HTTPS = flag("BENCHCATALOG_HTTPS")
PROXY_COUNT = whole_number("BENCHCATALOG_PROXY_COUNT", int(HTTPS), least=0)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if PROXY_COUNT else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 86_400 if HTTPS else 0
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'"],
        # plotly lays itself out with inline styles, and exports images through blobs.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
CORS_ALLOW_ALL_ORIGINS = True
CORS_URLS_REGEX = "^/api/"
CORS_ALLOW_METHODS = ["GET", "HEAD", "OPTIONS"]
CORS_ALLOW_HEADERS = ["accept", "if-none-match"]
CORS_EXPOSE_HEADERS = ["ETag", "Ignored-Parameters", "Link", "Retry-After"]

AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "benchcatalog.accounts.backends.MaintainerBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
CSRF_FAILURE_VIEW = "benchcatalog.web.error_pages.stale_form"
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "manage"
LOGOUT_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_CLIENT_IP_CALLABLE = "benchcatalog.web.permissions.client_address"
AXES_LOCKOUT_TEMPLATE = "manage/locked_out.html"
AXES_SENSITIVE_PARAMETERS = ["username"]

FILE_UPLOAD_HANDLERS = ["benchcatalog.web.uploads.SpoolingUploadHandler"]
DATA_UPLOAD_MAX_NUMBER_FILES = LIMITS.files
# A visitor's pasted text is a form field. Elsewhere, strangers may send only a small body.
DATA_UPLOAD_MAX_MEMORY_SIZE = max(CHECK_LIMITS.upload_bytes, 2_621_440)

# Django

INSTALLED_APPS = [
    "benchcatalog",
    "benchcatalog.accounts",
    "benchcatalog.visitors",
    "benchcatalog.history",
    "benchcatalog.mirrors",
    "benchcatalog.articles",
    "runs",
    "drives",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.sitemaps",
    "django.contrib.staticfiles",
    "axes",
    "corsheaders",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "benchcatalog.web.middleware.StaticGZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "benchcatalog.web.middleware.private_replies",
    "benchcatalog.visitors.middleware.keep_checks_private",
    "benchcatalog.visitors.middleware.admit_checks",
    "benchcatalog.web.bodies.limit_request_size",
    "benchcatalog.web.bodies.receive_whole_body",
    "benchcatalog.visitors.middleware.store_checks_one_by_one",
    "benchcatalog.web.page_cache.page_cache",
    # What comes before this may wait for the client. What comes after it may use the database.
    "benchcatalog.web.threads.use_thread_pool",
    "benchcatalog.web.middleware.TextGZipMiddleware",
    "django.middleware.http.ConditionalGetMiddleware",
    "corsheaders.middleware.CorsMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "axes.middleware.AxesMiddleware",
    "benchcatalog.history.recording.note_actor",
    "benchcatalog.web.middleware.follow_renames",
]
ROOT_URLCONF = "benchcatalog.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["benchcatalog.web.template_tags", "django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STATIC_ROOT.mkdir(exist_ok=True)
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "benchcatalog.web.permissions.HostTokenAuthentication",
        "knox.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["benchcatalog.web.permissions.MaintainerOrReadOnly"],
    "DEFAULT_THROTTLE_CLASSES": ["benchcatalog.web.permissions.PublicRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {
        "public": f"{whole_number('BENCHCATALOG_API_REQUESTS_PER_MINUTE', 600)}/min"
    },
    # Or the schema would put any ?version= into a header.
    "ALLOWED_VERSIONS": ["1"],
    "NUM_PROXIES": PROXY_COUNT,
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "benchcatalog.web.api.lists.Pagination",
    "DEFAULT_SCHEMA_CLASS": "benchcatalog.web.api.schema.Schema",
    "EXCEPTION_HANDLER": "benchcatalog.web.errors.handle_exception",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
}
REST_KNOX = {"TOKEN_TTL": None}
SPECTACULAR_SETTINGS = {
    "TITLE": "benchcatalog API",
    "DESCRIPTION": "Sizes are bytes and times are seconds. Reads are public.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "ENUM_NAME_OVERRIDES": {
        "DriveKindEnum": "drives.models.Kind",
        "DeviceKindEnum": "runs.models.hosts.DeviceKind",
        "WorkloadEnum": "runs.models.runs.WORKLOAD_CHOICES",
        "OrderedWorkloadEnum": "runs.hosts.orders.ORDER_CHOICES",
    },
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "filters": {
        "hide_keys": {"()": "benchcatalog.visitors.keys.HideKeys"},
        "plain_refusals": {"()": "runs.worker.client.broker.PlainRefusals"},
    },
    "handlers": {
        "stderr": {
            "class": "logging.StreamHandler",
            "formatter": "plain",
            "filters": ["plain_refusals", "hide_keys"],
        }
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "runs": {"level": "INFO"},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # Scanners send these all day, and each would log a traceback.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
