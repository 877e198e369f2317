CREATE TABLE orders (id int, price numeric);
CREATE TABLE totals (id int, total numeric);
