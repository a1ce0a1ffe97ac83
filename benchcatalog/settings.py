import environ
from pathlib import Path
env = environ.Env()
DATA_DIR = Path(env.str("BENCHCATALOG_DATA_DIR", "data")).resolve()
DATA_DIR.mkdir(exist_ok=True, parents=True)
SECRET_KEY = "x"
SITE_CURRENCY = "EUR"
USE_TZ = True
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = ["django.contrib.auth", "django.contrib.contenttypes", "drives"]
DATABASES = {"default": env.db("DATABASE_URL", default=f"sqlite:///{DATA_DIR}/catalog.sqlite3")}
