FROM python:3.11-slim-bookworm AS installed
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /src
COPY requirements.txt ./
# "django-storages[s3]" for raw files in an S3-compatible store.
ARG EXTRA_PACKAGES=""
RUN pip install -r requirements.txt $EXTRA_PACKAGES
COPY . ./
RUN pip install --no-deps .

# Stays root, to open the device that is passed in.
FROM installed AS test-host
RUN apt-get update \
    && apt-get install -y --no-install-recommends fio pciutils smartmontools \
    && rm -rf /var/lib/apt/lists/*
# Makes the default state_dir Compose's volume, so that unsent results outlive the container.
ENV XDG_STATE_HOME=/var/lib
CMD ["benchcatalog", "worker", "--config", "/etc/benchcatalog/worker.toml"]

FROM installed AS site
RUN useradd --uid 10001 benchcatalog && install -d -o benchcatalog -m 700 /data
USER benchcatalog
ENV BENCHCATALOG_DATA_DIR=/data
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["benchcatalog", "serve", "--bind", "0.0.0.0:8000"]
