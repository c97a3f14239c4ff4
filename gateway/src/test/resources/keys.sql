-- Tables with each kind of unique and foreign key. Rows with an id up to 60 are archived.
SET NAMES utf8mb4;
CREATE TABLE n (i INT PRIMARY KEY);
INSERT INTO n WITH RECURSIVE s (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM s WHERE i < 80) SELECT i FROM s;

CREATE TABLE region (id INT PRIMARY KEY, code CHAR(2) UNIQUE);
CREATE TABLE customer (
  id INT PRIMARY KEY, region INT, boss INT, name VARCHAR(9),
  FOREIGN KEY (region) REFERENCES region (id) ON DELETE CASCADE ON UPDATE CASCADE,
  FOREIGN KEY (boss) REFERENCES customer (id) ON DELETE CASCADE);
CREATE TABLE clerk (id INT PRIMARY KEY);
CREATE TABLE shop (town VARCHAR(9), no INT, PRIMARY KEY (town, no)) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
CREATE TABLE invoice (
  id INT AUTO_INCREMENT PRIMARY KEY, customer INT, clerk INT, town VARCHAR(9), shop INT,
  ref VARCHAR(8) NOT NULL DEFAULT 'r7', line INT, total DECIMAL(8, 2), state ENUM('open', 'paid', 'void'),
  made DATETIME NOT NULL DEFAULT '2025-01-01', touched TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP,
  UNIQUE KEY by_ref (ref), UNIQUE KEY by_line (customer, line),
  CONSTRAINT owes FOREIGN KEY (customer) REFERENCES customer (id) ON DELETE CASCADE ON UPDATE CASCADE,
  CONSTRAINT wrote FOREIGN KEY (clerk) REFERENCES clerk (id),
  CONSTRAINT sold FOREIGN KEY (town, shop) REFERENCES shop (town, no) ON DELETE SET NULL
) DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_general_ci;
CREATE TABLE reading (
  id INT NOT NULL, at DATETIME(3) NOT NULL, token BINARY(4), url VARCHAR(40), word VARCHAR(9) COLLATE utf8mb4_czech_ci,
  price DECIMAL(5, 1), hits INT NOT NULL DEFAULT 0,
  PRIMARY KEY (id, at), UNIQUE (token), UNIQUE (url(6)), UNIQUE (word), UNIQUE (price)
) DEFAULT CHARSET = utf8mb4;
CREATE TABLE chosen (id INT PRIMARY KEY, note VARCHAR(30));

INSERT INTO region VALUES (1, 'n'), (2, 's'), (3, 'e');
INSERT INTO customer SELECT i, 1 + i % 3, NULL, CONCAT('c', i) FROM n WHERE i <= 12;
UPDATE customer SET boss = id - 1 WHERE id IN (11, 12);
INSERT INTO clerk SELECT i FROM n WHERE i <= 4;
INSERT INTO shop VALUES ('Oslo', 1), ('Oslo', 2), ('Bergen', 1);
INSERT INTO invoice (id, customer, clerk, town, shop, ref, line, total, state, made)
SELECT i, 1 + i % 12, IF(i <= 60, 1 + i % 2, 3), IF(i % 2, 'OSLO', 'Bergen'), IF(i % 4 = 1, 2, 1), CONCAT('r', i), i, i * 1.25,
       1 + i % 3, '2020-01-01' + INTERVAL i DAY
FROM n;
INSERT INTO reading
SELECT i, '2020-01-01' + INTERVAL i SECOND, CHAR(i), CONCAT(LPAD(i, 6, 'u'), '/tail'), CONCAT('ch', i), i / 10, 0 FROM n;
INSERT INTO chosen VALUES (3, 'a'), (14, 'b'), (70, 'c');
CREATE VIEW bills AS SELECT id AS no, ref AS code, total FROM invoice WHERE state <> 'void';
CREATE VIEW owing AS SELECT i.id, total, name, c.id AS who FROM invoice i JOIN customer c ON c.id = i.customer;

-- A parent whose keys change without being named, and keys that values reach by conversion.
CREATE TABLE label (id INT PRIMARY KEY, code CHAR(5) UNIQUE, gone INT, twice INT AS (id * 2 + gone DIV 2) STORED UNIQUE);
CREATE TRIGGER retire BEFORE UPDATE ON label FOR EACH ROW SET NEW.code = IF(NEW.gone = 1, CONCAT(OLD.code, '-'), NEW.code);
CREATE TABLE odd (
  id BIGINT PRIMARY KEY, code CHAR(5), twice INT, legacy VARCHAR(4) CHARACTER SET latin1 UNIQUE, g INT, e ENUM('3', '2', '1'),
  UNIQUE (g, e), FOREIGN KEY (code) REFERENCES label (code) ON UPDATE CASCADE, FOREIGN KEY (twice) REFERENCES label (twice));
INSERT INTO label (id, code, gone) VALUES (1, 'a', 0), (5, 'b', 0);
INSERT INTO odd VALUES (1, 'a', 2, 'é', 1, '3'), (10, 'b', 10, 'x', 2, '2');
CREATE TABLE plain (id INT AUTO_INCREMENT PRIMARY KEY, n INT);
INSERT INTO plain SELECT i, 0 FROM n;
