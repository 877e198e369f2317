"""A small pipeline with one of everything: typed SQL, a mask, a Python step, stock's untyped lineage and a check."""

from tests.graph.making import dataset, event

REVENUE_SQL = """CREATE TABLE revenue AS
SELECT c.id AS customer_id, c.email, sum(o.price) AS total
FROM customers c JOIN orders o ON c.id = o.customer_id
WHERE o.status = 'F'
GROUP BY c.id, c.email"""
PYTHON = {"sourceCode": {"language": "python", "sourceCode": "def score(): ..."}}
CUSTOMERS = dataset(
    "customers", columns=["id", "email", "phone"], tags={"tags": [{"key": "pii", "value": "true", "field": "email"}]}
)
ORDERS = dataset("orders", columns=["customer_id", "price", "status", "note"])


def on(day, owner, dag="shop"):
    """What Airflow says of a task's run."""
    run = {"run_id": f"daily_{day}", "logical_date": f"2026-03-{day:02}T00:00:00+00:00"}
    return {"dag": {"dag_id": dag}, "dagRun": run, "task": {"owner": owner}, "taskInstance": {"try_number": 1}}


EVENTS = [
    event(
        "shop.load_orders",
        "orders.price <- raw_orders.cents TRANSFORMATION",
        "orders.status <- raw_orders.state IDENTITY",
        "orders.customer_id <- raw_orders.buyer IDENTITY",
        writes=[ORDERS],
        sql="INSERT INTO orders SELECT buyer, cents / 100, state, NULL FROM raw_orders",
        airflow=on(1, "ana"),
        at=1,
    ),
    event(
        "shop.revenue",
        "revenue.customer_id <- customers.id IDENTITY",
        "revenue.email <- customers.email IDENTITY",
        "revenue.total <- orders.price AGGREGATION",
        "revenue <- customers.id JOIN",
        "revenue <- orders.customer_id JOIN",
        "revenue <- orders.status FILTER",
        "revenue <- customers.id GROUP_BY",
        "revenue <- customers.email GROUP_BY",
        reads=[CUSTOMERS, ORDERS],
        sql=REVENUE_SQL,
        rows=1234,
        airflow=on(1, "ana"),
        at=10,
    ),
    event(
        "shop.tiers",
        "tiers.contact <- revenue.email TRANSFORMATION masked",
        "tiers.total <- revenue.total IDENTITY",
        "tiers.tier <- revenue.total CONDITIONAL",
        sql="CREATE TABLE tiers AS SELECT md5(email) contact, total, if(total > 9, 'gold', 'tin') tier FROM revenue",
        rows=1234,
        airflow=on(1, "raj"),
        at=11,
    ),
    event("ml.score", reads=["revenue"], writes=[dataset("scores", columns=["score"])], job_facets=PYTHON, at=12),
    event("bi.copy", "dashboard.tier <- tiers.tier", sql="INSERT INTO dashboard SELECT tier FROM tiers", at=13),
]
