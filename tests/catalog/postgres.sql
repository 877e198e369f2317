CREATE TABLE orders (id int, email text, price numeric, qty int, note text, spare text,
    total numeric GENERATED ALWAYS AS (price * qty) STORED);
CREATE TABLE inbox (id int, email text, price numeric, qty int, day date);
CREATE TABLE changes (id int, email text);
CREATE TABLE totals (email text, amount numeric);
CREATE TABLE archive (note text);
CREATE TABLE report (who text);
CREATE TABLE ranks (who text);
CREATE TABLE visits (day date, who text) PARTITION BY RANGE (day);
CREATE TABLE visits_old PARTITION OF visits FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE visits_new PARTITION OF visits FOR VALUES FROM ('2020-01-01') TO (MAXVALUE);
CREATE VIEW paid AS SELECT id, email, total FROM orders WHERE price > 0;
CREATE VIEW buyers AS SELECT DISTINCT lower(email) AS who FROM paid;
CREATE VIEW unread AS SELECT upper(note) AS loud FROM orders;
CREATE MATERIALIZED VIEW spending AS SELECT email, sum(total) AS spent FROM paid GROUP BY email;
CREATE PROCEDURE add_up() LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM totals;
    INSERT INTO totals SELECT email, sum(price) FROM orders GROUP BY email;
END $$;
CREATE PROCEDURE uncalled() LANGUAGE sql AS $$ INSERT INTO archive SELECT note FROM orders $$;
CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO changes VALUES (NEW.id, NEW.email);
    RETURN NEW;
END $$;
CREATE TRIGGER logged AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION log_change();
