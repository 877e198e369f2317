CREATE TABLE orders (id int, email text, price decimal(9, 2), qty int, note text, spare text,
    total decimal(9, 2) AS (price * qty) STORED);
CREATE TABLE inbox (id int, email text, price decimal(9, 2), qty int, day date);
CREATE TABLE changes (id int, email text);
CREATE TABLE totals (email text, amount decimal(9, 2));
CREATE TABLE archive (note text);
CREATE TABLE report (who text);
CREATE VIEW paid AS SELECT id, email, total FROM orders WHERE price > 0;
CREATE VIEW buyers AS SELECT DISTINCT lower(email) AS who FROM paid;
CREATE VIEW unread AS SELECT upper(note) AS loud FROM orders;
CREATE PROCEDURE add_up()
BEGIN
    DELETE FROM totals;
    INSERT INTO totals SELECT email, sum(price) FROM orders GROUP BY email;
END;
CREATE PROCEDURE uncalled() INSERT INTO archive SELECT note FROM orders;
CREATE TRIGGER logged AFTER INSERT ON orders FOR EACH ROW INSERT INTO changes VALUES (NEW.id, NEW.email);
