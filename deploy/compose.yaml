# Put POSTGRES_PASSWORD, GLASSDESK_SECRET_KEY and your model's settings in deploy/.env, then:
#   docker compose -f deploy/compose.yaml up --build
name: glassdesk

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file: .env
  environment:
    GLASSDESK_DATABASE_URL: postgresql://glassdesk@postgres/glassdesk
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    GLASSDESK_SECRET_KEY: ${GLASSDESK_SECRET_KEY:?set a long random value in deploy/.env}
    GLASSDESK_PUBLIC_URL: ${GLASSDESK_PUBLIC_URL:-http://localhost:8080}
    GLASSDESK_LOG_FORMAT: json
    OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
    FORWARDED_ALLOW_IPS: "*" # only the proxy can reach a replica
  volumes:
    - data:/data # the sample company, your agents, downloaded models and the audit log's mark
  depends_on:
    postgres:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 40s

services:
  glassdesk-1: *replica
  glassdesk-2: *replica

  postgres:
    image: pgvector/pgvector:pg18
    environment:
      POSTGRES_USER: glassdesk
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=glassdesk]
      interval: 2s
      retries: 30
    restart: unless-stopped

  proxy:
    image: nginxinc/nginx-unprivileged:1.28-alpine
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    ports:
      - 127.0.0.1:8080:8080
    depends_on: # it looks their addresses up only when it starts
      glassdesk-1: { condition: service_healthy, restart: true }
      glassdesk-2: { condition: service_healthy, restart: true }
    restart: unless-stopped

  jaeger:
    image: jaegertracing/all-in-one:1.76.0
    ports:
      - 127.0.0.1:16686:16686
    restart: unless-stopped

volumes:
  data:
  postgres:
