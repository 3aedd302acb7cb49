# Covey with a Dask scheduler and workers, reading the Parquet in a folder of this machine:
#   SOURCES=/path/to/parquet docker compose -f docker-compose.dask.yml up --scale dask-worker=4
# The folder is then file:///sources. Whoever reaches Dask's ports can run code on its workers, so
# they are on a network that has no way out or in, and only the API is published.
name: covey-dask

x-covey: &covey
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  restart: unless-stopped

x-sources: &sources ${SOURCES:-./samples}:/sources:ro

x-dask: &dask
  <<: *covey
  entrypoint: ["dask"]
  networks: [dask]
  healthcheck: { disable: true }

services:
  covey:
    <<: *covey
    stop_grace_period: 30s
    environment:
      COVEY_SOURCES: file:///sources
      COVEY_DASK_SCHEDULER: tcp://dask-scheduler:8786
      COVEY_API_KEYS: ${COVEY_API_KEYS:-}
      # Callers reach a container through its bridge. Set keys before you publish beyond loopback.
      COVEY_ALLOW_ANONYMOUS: "true"
    networks: [default, dask]
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - data:/data
      - *sources

  dask-scheduler:
    <<: *dask
    command: ["scheduler", "--no-dashboard"]

  dask-worker:
    <<: *dask
    command: ["worker", "tcp://dask-scheduler:8786", "--nthreads", "1", "--no-dashboard"]
    volumes:
      - *sources

networks:
  dask:
    internal: true

volumes:
  data:
