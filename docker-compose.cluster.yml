# Replicas behind a proxy, with PostgreSQL and Dask. See docs/deployment.md.
name: refclass

x-build: &build
  context: .
  args:
    EXTRAS: cluster

x-confined: &confined
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-dask: &dask
  <<: *confined
  build: *build
  networks: [compute]
  # The image's own check asks for the service, which these containers do not run.
  healthcheck:
    disable: true

services:
  proxy:
    <<: *confined
    image: nginx:stable-alpine
    user: "101:101"
    read_only: true
    tmpfs: ["/tmp:size=512m,mode=1777"]
    ports:
      - ${REFCLASS_PUBLISH:-127.0.0.1:8000}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
      - ./deploy/${REFCLASS_SCHEME:-http}.conf:/etc/nginx/listen.conf:ro
      - ./deploy/certificates:/etc/nginx/certificates:ro
    networks: [front]
    depends_on:
      refclass:
        condition: service_healthy

  refclass:
    extends:
      file: docker-compose.yml
      service: refclass
    build: *build
    # Not the one-container image, which lacks the extra.
    image: refclass-cluster
    pull_policy: build
    ports: !reset []
    environment:
      REFCLASS_DATABASE_URL: postgresql://refclass@postgres:5432/refclass
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a long random secret}
      REFCLASS_DASK_ADDRESS: tcp://scheduler:8786
    deploy:
      replicas: ${REFCLASS_REPLICAS:-2}
    networks: [front, records, compute, metrics]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    # A replica holds up to six connections, and the default allows 100 in all.
    command: [postgres, -c, max_connections=500]
    environment:
      POSTGRES_USER: refclass
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while it first sets up, the image answers on its socket alone.
      test: [CMD, pg_isready, --quiet, --host, 127.0.0.1, --username, refclass]
      interval: 3s
      retries: 40
    networks: [records]
    restart: unless-stopped
    security_opt: [no-new-privileges:true]

  scheduler:
    <<: *dask
    command: [dask, scheduler, --port, "8786", --no-dashboard]

  worker:
    <<: *dask
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]
    volumes:
      - models_store:/data:ro
    deploy:
      replicas: ${REFCLASS_DASK_WORKERS:-2}
    depends_on: [scheduler]

networks:
  front:
  records:
    internal: true
  # Dask runs any code that it is sent, so only the replicas may reach it.
  compute:
    internal: true
  # For a Prometheus to join, so that it can ask each replica. See deploy/prometheus.yml.
  metrics:
    name: refclass-metrics
    internal: true

volumes:
  models_store:
  postgres:
