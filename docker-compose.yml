# Copy examples/compose.env to .env and fill it in. docs/deploying.md has the rest.
name: benchcatalog

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # rotates, so that logs cannot fill the disk

x-site: &site
  <<: *service
  build:
    context: .
    target: site
    args:
      EXTRA_PACKAGES: ${BENCHCATALOG_S3_BUCKET:+django-storages[s3]}
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    BENCHCATALOG_DATA_DIR: /data
    BENCHCATALOG_HTTPS: ${BENCHCATALOG_HTTPS:-true}
    BENCHCATALOG_ALLOWED_HOSTS: ${BENCHCATALOG_ALLOWED_HOSTS:?set it in .env}
    BENCHCATALOG_SECRET_KEY: ${BENCHCATALOG_SECRET_KEY:?set it in .env}
    DATABASE_URL: postgres://benchcatalog:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/benchcatalog
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  volumes: ["data:/data"]
  tmpfs: [/tmp]
  stop_grace_period: 30s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

x-alive: &alive
  test: [CMD-SHELL, "find /tmp/alive -mmin -2 | grep -q ."]
  start_period: 1m

services:
  migrate:
    <<: *site
    command: [benchcatalog, prepare]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *site
    command: [benchcatalog, serve, --web-only, --bind, "0.0.0.0:8000"]
    # Only the proxy may reach this: the site believes its X-Forwarded-* headers.
    ports: ["127.0.0.1:${WEB_PORT:-8000}:8000"]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8000/healthz", timeout=10)
      start_period: 1m

  analyser:
    <<: *site
    command: [benchcatalog, analyser, --alive-file, /tmp/alive]
    healthcheck: *alive

  scheduler:
    <<: *site
    command: [benchcatalog, scheduler, --alive-file, /tmp/alive]
    healthcheck: *alive

  postgres:
    <<: *service
    image: postgres:17-bookworm
    environment:
      POSTGRES_DB: benchcatalog
      POSTGRES_USER: benchcatalog
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      # This locale sorts as SQLite does, and the same after every upgrade of the image.
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C.UTF-8 --data-checksums
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=benchcatalog]
      interval: 10s
      start_period: 2m

  redis:
    <<: *service
    image: redis:7-bookworm
    user: redis
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
      REDIS_TEST_HOSTS: ${REDIS_TEST_HOSTS:-}
    # Passwords go in on stdin, where ps cannot see them. A test host can only read its own queue.
    entrypoint:
      - sh
      - -efc
      - |
        exec redis-server - "$$@" <<END
        requirepass $$REDISCLI_AUTH
        $$(for host in $$REDIS_TEST_HOSTS; do
          echo "user $${host%%:*} on >$${host#*:} ~host.$${host%%:*} -@all +ping +brpop"
        done)
        END
      - redis
    command: [--appendonly, "yes", --save, ""]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"]
      interval: 10s

  # docker compose --profile test-host up -d
  test-host:
    <<: *service
    profiles: [test-host]
    build:
      context: .
      target: test-host
    command: [benchcatalog, worker, --config, /etc/benchcatalog/worker.toml]
    init: true
    devices: ["${TEST_DEVICE:-/dev/set-TEST_DEVICE}"]
    volumes:
      - type: bind
        source: ./worker.toml
        target: /etc/benchcatalog/worker.toml
        read_only: true
        bind: {create_host_path: false}
      - /run/udev:/run/udev:ro  # where lsblk finds serial numbers
      - test-host:/var/lib/benchcatalog-worker
    stop_grace_period: 2m
    depends_on:
      web: {condition: service_healthy}
      redis: {condition: service_healthy}

volumes:
  data:
  postgres:
  redis:
  test-host:
