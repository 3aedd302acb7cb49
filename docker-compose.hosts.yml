# An API and any number of workers that share PostgreSQL and S3, and no disk:
#   docker compose -f docker-compose.hosts.yml up --scale worker=3
# Only the API is published. Set the two passwords for anything but a trial.
name: covey-hosts

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: covey
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:-covey}

x-covey: &covey
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    <<: *s3-keys
    AWS_ENDPOINT_URL: http://s3:8333
    COVEY_STORAGE_URL: s3://covey
    COVEY_DATABASE_URL: postgresql://covey@postgres/covey
    # In the URL, a password with / or @ would have to be percent-encoded.
    PGPASSWORD: ${POSTGRES_PASSWORD:-covey}
    COVEY_API_KEYS: ${COVEY_API_KEYS:-}
    # Callers reach a container through its bridge. Set keys before you publish beyond loopback.
    COVEY_ALLOW_ANONYMOUS: "true"
  depends_on:
    postgres: { condition: service_healthy }
    s3: { condition: service_healthy }

services:
  api:
    <<: *covey
    command: ["serve", "--host", "0.0.0.0", "--no-worker"]
    ports:
      - "127.0.0.1:8000:8000"

  worker:
    <<: *covey
    # The port serves the image's health check and /metrics, and is not published.
    command: ["worker", "--host", "0.0.0.0", "--port", "8000"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: covey
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-covey}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "covey"]
      interval: 2s
      retries: 30

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # It makes the bucket at the first write.
    command: ["server", "-s3", "-dir=/data", "-ip=s3", "-ip.bind=0.0.0.0", "-master.telemetry=false"]
    environment: *s3-keys
    volumes:
      - s3:/data
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 60

volumes:
  postgres:
  s3:
