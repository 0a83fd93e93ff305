# docs/production.md explains this file. It needs a .env: start from .env.example.

x-goldsmith: &goldsmith
  build: .
  env_file: .env
  environment:
    DATABASE_URL: postgres://goldsmith@postgres:5432/goldsmith
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis:6379/0
    GOLDSMITH_URL: ${GOLDSMITH_URL:?set GOLDSMITH_URL in .env}
    GOLDSMITH_SECRET_KEY: ${GOLDSMITH_SECRET_KEY:?set GOLDSMITH_SECRET_KEY in .env}
    GOLDSMITH_LOG: json
    GOLDSMITH_OLLAMA_URL: ${GOLDSMITH_OLLAMA_URL:-http://host.docker.internal:11434}
  extra_hosts: ["host.docker.internal:host-gateway"]
  init: true
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-heartbeat: &heartbeat
  test: ["CMD-SHELL", "find \"$$GOLDSMITH_HOME/heartbeat\" -mmin -1 | grep -q ."]
  interval: 15s
  start_period: 60s

services:
  migrate:
    <<: *goldsmith
    command: ["goldsmith", "manage", "migrate"]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *goldsmith
    command: ["goldsmith", "serve", "--no-worker", "--host", "0.0.0.0", "--port", "8000"]
    ports: ["${GOLDSMITH_PUBLISH:-127.0.0.1:8000}:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 15s
      start_period: 60s

  worker:
    <<: *goldsmith
    command: ["goldsmith", "worker"]
    stop_grace_period: 30s
    healthcheck: *heartbeat

  beat:
    <<: *goldsmith
    command: ["goldsmith", "beat"]
    healthcheck: *heartbeat

  postgres:
    image: postgres:17
    command: ["postgres", "-c", "max_connections=300"]
    environment:
      POSTGRES_USER: goldsmith
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    restart: unless-stopped
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "goldsmith"]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    volumes: ["redis:/data"]
    restart: unless-stopped
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 5s

volumes:
  postgres:
  redis:
