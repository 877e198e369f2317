INSERT INTO totals SELECT id, price * 2 FROM orders
