"""What only tests do with the Airflow of `devstack`."""
