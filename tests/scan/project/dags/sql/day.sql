-- One day.
INSERT INTO totals
SELECT id, price FROM orders WHERE status = '{{ ds }}'
