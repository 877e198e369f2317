FROM apache/airflow:3.3.2-python3.12

COPY --chown=airflow:root pyproject.toml README.md LICENSE /tmp/airflow-ol-ext/
COPY --chown=airflow:root airflow_ol_ext /tmp/airflow-ol-ext/airflow_ol_ext
# Naming Airflow's version keeps pip from replacing it.
RUN pip install --no-cache-dir "apache-airflow==${AIRFLOW_VERSION}" apache-airflow-providers-postgres /tmp/airflow-ol-ext

# A new volume takes its owner and mode from the folder that it covers.
RUN mkdir --mode=700 /opt/airflow/spool /opt/airflow/spool-store
