# Airflow with this package, PostgreSQL and Marquez, for trying things out on one machine: docs/start/compose.md.
# Nothing asks for a login and the passwords are public, so every port is bound to localhost.
name: airflow-ol-ext

x-checks: &checks
  interval: 15s
  timeout: 30s
  retries: 10
  start_period: 60s

x-airflow: &airflow
  build:
    context: .
    dockerfile: docker/Dockerfile
  environment:
    # The first is all that the package needs. The rest are the examples' own, from dags_examples/acme/.
    AIRFLOW__OPENLINEAGE__EXTRACTORS: >-
      airflow_ol_ext.extractors.AutoExtractor;
      acme.extractors.AcmeSqlExtractor;
      acme.extractors.AcmeS3ToSnowflakeExtractor;
      acme.extractors.AcmeSplitExtractor
    AIRFLOW__OPENLINEAGE__NAMESPACE: examples
    AIRFLOW__OPENLINEAGE__TRANSPORT: >-
      {"type": "composite", "transports": [
      {"type": "airflow_ol_ext.transports.SpoolTransport", "directory": "/opt/airflow/spool-store",
      "transport": {"type": "airflow_ol_ext.transports.StoreTransport"}},
      {"type": "airflow_ol_ext.transports.SpoolTransport", "directory": "/opt/airflow/spool",
      "transport": {"type": "airflow_ol_ext.transports.HttpTransport", "url": "http://marquez:5000"}}]}
    AIRFLOW__OL_EXT__STORE: postgresql://lineage:lineage@postgres/lineage
    AIRFLOW_CONN_WAREHOUSE: postgres://warehouse:warehouse@postgres:5432/warehouse
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:airflow@postgres/airflow
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__PARALLELISM: "4"
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow-api-server:8080/execution/
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: "true"
    AIRFLOW__SCHEDULER__ENABLE_HEALTH_CHECK: "true"
    # Left alone, each container would make up its own keys.
    AIRFLOW__CORE__FERNET_KEY: ""
    AIRFLOW__API__SECRET_KEY: only-for-trying-things-out
    AIRFLOW__API_AUTH__JWT_SECRET: only-for-trying-things-out-on-one-machine-and-never-for-anything-else
    PYTHONPATH: /opt/airflow/dags
  volumes:
    - ./dags_examples:/opt/airflow/dags:ro
    - logs:/opt/airflow/logs
    - spool:/opt/airflow/spool
    - spool-store:/opt/airflow/spool-store
  depends_on:
    airflow-migrate:
      condition: service_completed_successfully

services:
  postgres:
    image: postgres:16.10
    environment:
      POSTGRES_PASSWORD: postgres
    volumes:
      - ./docker/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
      - postgres:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:${POSTGRES_PORT:-5433}:5432
    healthcheck:
      <<: *checks
      # Over TCP, which opens only once the databases are made.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 3s

  marquez:
    image: marquezproject/marquez:0.51.1
    platform: linux/amd64
    environment:
      MARQUEZ_CONFIG: /etc/marquez.yml
    volumes:
      - ./docker/marquez.yml:/etc/marquez.yml:ro
    ports:
      # macOS keeps port 5000 for itself.
      - 127.0.0.1:${MARQUEZ_API_PORT:-5002}:5000
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:5001/healthcheck"]
    depends_on:
      postgres:
        condition: service_healthy

  marquez-web:
    image: marquezproject/marquez-web:0.51.1
    platform: linux/amd64
    environment:
      MARQUEZ_HOST: marquez
      MARQUEZ_PORT: "5000"
      WEB_PORT: "3000"
    ports:
      - 127.0.0.1:${MARQUEZ_WEB_PORT:-3000}:3000
    healthcheck:
      <<: *checks
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/healthcheck"]
    depends_on:
      marquez:
        condition: service_healthy

  airflow-migrate:
    <<: *airflow
    command: [db, migrate]
    depends_on:
      postgres:
        condition: service_healthy

  airflow-api-server:
    <<: *airflow
    command: [api-server]
    ports:
      - 127.0.0.1:${AIRFLOW_PORT:-8080}:8080
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/api/v2/monitor/health"]

  airflow-scheduler:
    <<: *airflow
    command: [scheduler]
    healthcheck:
      <<: *checks
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8974/health"]
    depends_on:
      airflow-api-server:
        condition: service_healthy

  airflow-dag-processor:
    <<: *airflow
    command: [dag-processor]
    healthcheck:
      <<: *checks
      test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local]

  airflow-triggerer:
    <<: *airflow
    command: [triggerer]
    healthcheck:
      <<: *checks
      test: [CMD, airflow, jobs, check, --job-type, TriggererJob, --local]

  # Gives the Lineage tab and Marquez something to show. It fails, and is restarted, until the DAG processor has read the DAG.
  first-run:
    <<: *airflow
    command: [dags, trigger, customer_revenue]
    restart: on-failure:20
    depends_on:
      airflow-scheduler:
        condition: service_healthy
      airflow-dag-processor:
        condition: service_healthy
      marquez:
        condition: service_healthy

volumes:
  postgres:
  logs:
  spool:
  spool-store:
