# Temporal on PostgreSQL, with its Web UI, and runners on request. See docs/operations.md.
#
#   docker compose up --detach --wait ui
#   export TEMPORAL_ADDRESS=127.0.0.1:7233 FLEET_TEMPORAL_UI=http://127.0.0.1:8233
#
# Nothing here has a login, so every port is on loopback.
name: fleet

x-job: &job
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh, -ec]
  restart: on-failure:10

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-temporal}
    volumes: [postgres:/var/lib/postgresql/data]
    networks: [database]
    healthcheck:
      # Over TCP, since the server that sets up a new database answers on its socket and then stops.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, temporal]
      interval: 3s
      retries: 40

  # Creates the two databases, or brings them up to this version of Temporal.
  schema:
    <<: *job
    depends_on:
      postgres: { condition: service_healthy }
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD:-temporal}
    networks: [database]
    command:
      - |
        sql() { temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u temporal --db "$$@"; }
        prepare() {
          sql "$$1" create
          sql "$$1" setup-schema -v 0.0
          sql "$$1" update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    depends_on:
      schema: { condition: service_completed_successfully }
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-temporal}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/fleet.yaml
    configs: [{ source: temporal, target: /etc/temporal/fleet.yaml }]
    networks: [database, default]
    ports: ['127.0.0.1:7233:7233']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 3s
      retries: 40

  # Creates the namespace and Fleet's search attributes, unless they are there.
  namespace:
    <<: *job
    depends_on:
      temporal: { condition: service_healthy }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - |
        temporal operator namespace describe --namespace default ||
          temporal operator namespace create --namespace default --retention 90d
        # The server takes some seconds to notice a new namespace.
        for try in $$(seq 30); do
          temporal operator search-attribute create --namespace default \
            --name FleetRoot --type Keyword --name FleetEpic --type Keyword \
            --name FleetTask --type Keyword --name FleetState --type Keyword && exit
          sleep 2
        done
        exit 1

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on:
      namespace: { condition: service_completed_successfully }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:8233:8080']
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '8080']
      interval: 3s
      retries: 40

  # FLEET_JOIN=$(fleet worker invite) docker compose --profile runners up --detach --build --scale runner=4
  runner:
    profiles: [runners]
    build:
      context: .
      args:
        AGENTS: ${FLEET_AGENTS:-}
    restart: unless-stopped
    depends_on:
      namespace: { condition: service_completed_successfully }
    command: [--join-file, /run/secrets/join, --slots, '${FLEET_SLOTS:-2}']
    secrets: [join]
    # The agents' keys, and what sandbox.env names.
    env_file: [{ path: runner.env, required: false }]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    # Each runner has a volume of its own. On Docker's own file system, workspaces could not use overlays.
    volumes: [/home/node/state]
    init: true
    # Draining lasts as long as the attempts do.
    stop_grace_period: 1h
    # bwrap makes namespaces and mounts /proc, which Docker forbids by default.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

configs:
  temporal:
    content: |
      # By default each activity waits some 70 ms for the server to notice it.
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]
      system.enableActivityEagerExecution: [{ value: true }]

secrets:
  join:
    environment: FLEET_JOIN

networks:
  database:
    internal: true

volumes:
  postgres:
