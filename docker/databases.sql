CREATE USER airflow PASSWORD 'airflow';
CREATE DATABASE airflow OWNER airflow;

CREATE USER warehouse PASSWORD 'warehouse';
CREATE DATABASE warehouse OWNER warehouse;

CREATE USER lineage PASSWORD 'lineage';
CREATE DATABASE lineage OWNER lineage;

CREATE USER marquez PASSWORD 'marquez';
CREATE DATABASE marquez OWNER marquez;
