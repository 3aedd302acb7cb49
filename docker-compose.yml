# An API and a separate worker, sharing one data folder.
name: covey

x-covey: &covey
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    COVEY_API_KEYS: ${COVEY_API_KEYS:-}
    # Callers reach a container through its bridge. Set keys before you publish beyond loopback.
    COVEY_ALLOW_ANONYMOUS: "true"
  volumes:
    - data:/data

services:
  api:
    <<: *covey
    command: ["serve", "--host", "0.0.0.0", "--no-worker"]
    ports:
      - "127.0.0.1:8000:8000"

  worker:
    <<: *covey
    # The port serves the image's health check, and is not published.
    command: ["worker", "--port", "8000"]

volumes:
  data:
