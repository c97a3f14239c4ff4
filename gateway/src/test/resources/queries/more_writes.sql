-- Each line runs in a transaction of its own over keys.sql. The tables are then compared, and it is rolled back.
-- Choosing rows
UPDATE invoice SET total = total + 1 WHERE id IN (1, 2, 79)
UPDATE invoice SET total = 0 WHERE id % 20 = 3
UPDATE invoice SET total = 0 WHERE UPPER(ref) LIKE 'R_1' AND state = 'paid'
UPDATE invoice SET state = 3 WHERE state = 1 AND id < 9
UPDATE invoice i JOIN customer c ON c.id = i.customer SET i.total = NULL, c.name = 'x' WHERE c.name = 'c5'
UPDATE invoice, chosen SET total = 0, note = ref WHERE invoice.id = chosen.id
UPDATE chosen c LEFT JOIN invoice i USING (id) SET note = i.ref
UPDATE chosen SET note = (SELECT ref FROM invoice WHERE invoice.id = chosen.id)
UPDATE chosen SET note = 'found' WHERE EXISTS (SELECT 1 FROM invoice WHERE ref = 'R9')
UPDATE invoice SET total = 9 ORDER BY made DESC LIMIT 25
UPDATE invoice SET total = 9 WHERE DAY(made) = 3 ORDER BY total LIMIT 1
UPDATE bills SET total = 1 WHERE no = 4
UPDATE bills SET code = 'R9' WHERE no = 4 -- error 1062
UPDATE LOW_PRIORITY IGNORE till.invoice SET total = 1
UPDATE invoice SET nothing = 1 WHERE id = 1 -- error 1054
UPDATE invoice SET total = 1e9 WHERE id < 4 -- error 1264
UPDATE IGNORE invoice SET total = 1e9 WHERE id < 4
UPDATE invoice SET -- error 1064
DELETE FROM invoice WHERE id IN (SELECT id FROM chosen)
DELETE invoice FROM invoice JOIN chosen USING (id)
DELETE FROM i, c USING invoice i JOIN chosen c ON c.id = i.id WHERE c.note <> 'b'
DELETE c FROM chosen c LEFT JOIN invoice i ON i.id = c.id + 70 WHERE i.id IS NULL
DELETE FROM invoice WHERE made < '2020-01-05' OR total > 99
DELETE FROM invoice ORDER BY id LIMIT 3
DELETE FROM invoice WHERE clerk = 2 LIMIT 0
DELETE FROM bills WHERE no < 7
DELETE FROM invoice WHERE id = 5 RETURNING ref, total
WITH old AS (SELECT 7 AS id) DELETE FROM invoice WHERE id = 7 AND id IN (SELECT id FROM old) -- error 1064 on MariaDB
SET STATEMENT max_statement_time = 9 FOR DELETE FROM invoice WHERE id = 8
-- Locking reads
SELECT * FROM invoice WHERE ref = 'R2' FOR UPDATE
SELECT id FROM invoice WHERE state = 'open' ORDER BY id LIMIT 2, 3 FOR UPDATE SKIP LOCKED
SELECT i.id, c.name FROM invoice i JOIN customer c ON c.id = i.customer WHERE c.id = 2 LOCK IN SHARE MODE
SELECT COUNT(*), SUM(total) FROM invoice WHERE id < 20 FOR UPDATE NOWAIT
SELECT id, (SELECT ref FROM invoice WHERE id = 4) FROM chosen FOR UPDATE
-- Keys, as written and as stored
INSERT INTO invoice (id, ref) VALUES (1, 'new') -- error 1062
INSERT INTO invoice (id, ref) VALUES ('2', 'new') -- error 1062
INSERT INTO invoice (id, ref) VALUES (2.6, 'new') -- error 1062
INSERT INTO invoice (id, ref) VALUES (4e0, 'new') -- error 1062
INSERT INTO invoice (id, ref) VALUES (1 + 4, 'new') -- error 1062
INSERT INTO invoice (id, ref) VALUES (100, 'fine'), (101, 'R3 ') -- error 1062
INSERT INTO invoice (id, ref) VALUES (100, CONCAT('r', 3)) -- error 1062
INSERT INTO invoice (id, ref) VALUES (100, x'7233') -- error 1062
INSERT INTO invoice (id, ref) VALUES (100, 'r3            ') -- error 1062
INSERT INTO invoice (id, ref) VALUES (100, (SELECT CONCAT('r', MIN(id)) FROM chosen)) -- error 1062
INSERT INTO invoice (id, ref) VALUES (100, CONCAT('r', 1 + FLOOR(RAND(1) * 2))) -- error 1062
INSERT INTO invoice (id) VALUES (100) -- error 1062
INSERT INTO invoice SET id = 100, ref = DEFAULT -- error 1062
INSERT INTO invoice (id, ref, customer, line) VALUES (100, 'new', 2, 13) -- error 1062
INSERT INTO invoice (id, ref, customer, line) VALUES (100, 'new', 2, 14), (101, 'newer', NULL, 13)
INSERT IGNORE INTO invoice (id, ref) VALUES ('7x', 'new'), (100, 'r8'), (101, 'fine')
INSERT INTO invoice (id, ref) SELECT i + 50, CONCAT('s', i) FROM n WHERE i IN (5, 70) -- error 1062
INSERT IGNORE INTO invoice (id, ref) SELECT i + 100, CONCAT('r', i * 9) FROM n WHERE i < 11 ORDER BY i
INSERT INTO invoice (id, ref) SELECT id + 100, CONCAT('c', ref) FROM invoice WHERE id < 3
INSERT INTO invoice (id, ref) (SELECT 100, 'a') UNION (SELECT 9, 'b') -- error 1062
INSERT INTO invoice (id, ref) VALUES (1, 'a', 'too many') -- error 1136
INSERT INTO chosen SELECT id + 100, ref FROM invoice WHERE customer = 3
INSERT INTO chosen VALUES (1, (SELECT ref FROM invoice WHERE id = 1))
INSERT INTO invoice (id, ref, total) VALUES (100, 'r5', 1) ON DUPLICATE KEY UPDATE total = total + VALUES(total), id = LAST_INSERT_ID(id)
INSERT INTO invoice (id, ref) VALUES (70, 'r6') ON DUPLICATE KEY UPDATE ref = VALUES(ref) -- error 1062
INSERT INTO invoice (id, ref) VALUES (70, 'new') ON DUPLICATE KEY UPDATE ref = 'r6' -- error 1062
INSERT INTO invoice (id, ref, line) VALUES (73, 'new', 13) ON DUPLICATE KEY UPDATE line = VALUES(line) -- error 1062
INSERT INTO invoice (id, ref) VALUES (6, 'new') AS fresh ON DUPLICATE KEY UPDATE ref = fresh.ref -- error 1064 on MariaDB
REPLACE INTO invoice (id, ref, customer, line) VALUES (1, 'r2', 4, 3)
REPLACE invoice SET id = 100, ref = 'r11'
UPDATE invoice SET ref = 'r1' WHERE id = 80 -- error 1062
UPDATE invoice SET ref = CONCAT('r', id - 70) WHERE id > 77 -- error 1062
UPDATE invoice SET id = id - 30 WHERE id = 75 -- error 1062
UPDATE invoice SET id = id + 1 WHERE id = 20 -- error 1062
UPDATE invoice SET id = id + 100 WHERE id < 4 ORDER BY id DESC LIMIT 2
UPDATE invoice SET line = 1 WHERE id = 73 -- error 1062
UPDATE invoice SET customer = 2 WHERE id = 74
UPDATE IGNORE invoice SET line = line - 12 WHERE id > 66 ORDER BY id
INSERT INTO reading (id, at) VALUES (1, '2020-01-01 00:00:01') -- error 1062
INSERT INTO reading (id, at) VALUES (1, '2020-1-1 0:0:1') -- error 1062
INSERT INTO reading (id, at) VALUES (1, '2020-01-01 00:00:01.0004') -- error 1062
INSERT INTO reading (id, at) VALUES (1, 20200101000001) -- error 1062
INSERT INTO reading (id, at) VALUES (1, '2020-01-01 00:00:02')
INSERT INTO reading (id, at, token) VALUES (100, NOW(), 0x05) -- error 1062
INSERT INTO reading (id, at, token) VALUES (100, NOW(), '0') -- error 1062
INSERT INTO reading (id, at, url) VALUES (100, NOW(), 'UUUUU7/other') -- error 1062
INSERT INTO reading (id, at, url) VALUES (100, NOW(), 'uuuuu')
INSERT INTO reading (id, at, word) VALUES (100, NOW(), 'CH12') -- error 1062
INSERT INTO reading (id, at, word) VALUES (100, NOW(), 'h12')
INSERT INTO reading (id, at, price) VALUES (100, NOW(), 0.26) -- error 1062
-- Foreign keys
DELETE FROM clerk WHERE id = 1 -- error 1451
DELETE FROM clerk WHERE id = 4
DELETE IGNORE FROM clerk
UPDATE clerk SET id = 9 WHERE id = 2 -- error 1451
DELETE FROM customer WHERE name = 'c3'
DELETE FROM customer WHERE id = 10
DELETE FROM customer WHERE id < 10 ORDER BY id DESC LIMIT 1
UPDATE customer SET id = id + 50 WHERE id = 4
DELETE c FROM customer c JOIN chosen USING (id)
DELETE FROM region WHERE code = 'n'
UPDATE region SET id = 7 WHERE id = 2
REPLACE INTO customer VALUES (5, 1, NULL, 'again')
INSERT INTO customer VALUES (6, 1, NULL, 'again') ON DUPLICATE KEY UPDATE id = 66
DELETE FROM shop WHERE town = 'oslo' AND no = 2
UPDATE shop SET no = 3 WHERE town = 'Bergen' -- error 1451
UPDATE label SET gone = 1 WHERE id = 5
UPDATE label SET gone = 2 WHERE id = 1 -- error 1451
UPDATE owing SET total = 0 WHERE id = 4
-- Rarer spellings
INSERT INTO plain () VALUES (4, 0) -- error 1062
INSERT INTO plain () SELECT 4, 0 -- error 1062
INSERT INTO plain (VALUES (4, 0)) -- error 1062
REPLACE INTO customer () VALUES (5, 1, NULL, 'again')
INSERT INTO odd (id, legacy) VALUES (100, x'e9') -- error 1062
INSERT INTO odd (id, g, e) VALUES (100, 1, 1) -- error 1062
INSERT INTO odd (id) VALUES ('1e001') -- error 1062
INSERT INTO invoice (id, ref) VALUES (70, 'r6') ON DUPLICATE KEY UPDATE ref = COALESCE(VALUES(ref), ref), id = LAST_INSERT_ID(invoice.id) -- error 1062
INSERT INTO invoice (id, ref) VALUES (6, 'new') ON DUPLICATE KEY UPDATE ref = IF(total > 1, VALUES(ref), ref)
UPDATE clerk duplicate, invoice SET invoice.total = 1 WHERE invoice.id = 7
UPDATE (clerk LEFT JOIN invoice ON invoice.clerk = clerk.id) SET invoice.total = 1 WHERE invoice.id < 9
/*M! SET STATEMENT max_statement_time = 100 FOR */ UPDATE invoice SET total = 1 WHERE id = 7
