USE app
-- ENUM and SET keep their numbers and their order
SELECT id, UPPER(state) FROM edge_values ORDER BY state, id
SELECT id + 0, state FROM edge_values ORDER BY 2 DESC, 1
SELECT id + 0, state AS s FROM edge_values ORDER BY s, 1
SELECT id + 0, tags FROM edge_values ORDER BY tags, id
SELECT x.id FROM (SELECT id, state AS s FROM edge_values) x ORDER BY x.s DESC, x.id
WITH c AS (SELECT * FROM edge_values) SELECT id, state * 2 FROM c WHERE state IN (1, 3)
SELECT SUM(state), AVG(state), MIN(state), COUNT(DISTINCT state), GROUP_CONCAT(state ORDER BY state, id) FROM edge_values
SELECT id, CASE state WHEN 'paid' THEN 1 ELSE 0 END, CASE state WHEN 1 THEN 'one' END, CAST(state AS UNSIGNED), CAST(tags AS CHAR) FROM edge_values
SELECT id FROM edge_values WHERE state = flag OR 2 = state OR tags & 4 OR state BETWEEN 'a' AND 'd'
SELECT id, ROW_NUMBER() OVER (PARTITION BY flag ORDER BY state, id) FROM edge_values
SELECT l.action, b.plan FROM action_log l JOIN bases b USING (base_id) WHERE l.id < 40 ORDER BY b.plan, l.action, l.id
SELECT action, COUNT(*) + 0 FROM action_log GROUP BY action ORDER BY action DESC
(SELECT id, state FROM edge_values) ORDER BY state, id
SELECT state FROM edge_values UNION SELECT action FROM action_log WHERE id < 9 ORDER BY 1
-- Other types through the stage path
SELECT id + 0, flag, padded, big, ubig, wide, f, d, mask, y, span, legacy, fixed, bytes, doc, place FROM edge_values
SELECT id + 0, day, moment, stamp FROM edge_values
SELECT CONCAT(padded), padded + 1, HEX(mask), mask | 1, y + 1, f * 2, -d, wide * 1, span + 0, LENGTH(bytes) FROM edge_values WHERE id <> 1
SELECT id, DATE_FORMAT(moment, '%Y %f'), DATE(stamp), day + INTERVAL 1 DAY FROM edge_values WHERE id >= 3
SELECT MIN(ci), MAX(bin), MIN(fixed), MIN(moment), MAX(stamp), MIN(span), MAX(wide), MIN(ubig), AVG(ubig), AVG(big) FROM edge_values WHERE id IN (1, 3, 6, 8)
SELECT id FROM edge_values WHERE stamp > '2024-01-01' ORDER BY stamp DESC, id
SELECT id FROM edge_values WHERE day IS NULL OR moment > '2024-02-29' OR y = 24
-- Aggregates over totals
SELECT MONTH(created_at) m, COUNT(*), COUNT(cost), SUM(cost), AVG(cost), MIN(cost), MAX(created_at), COUNT(DISTINCT action) FROM action_log GROUP BY m HAVING COUNT(*) > 10 ORDER BY SUM(cost)
SELECT AVG(cost) * 3, AVG(IF(action = 'undo', cost, NULL)), SUM(record_id % 3), COUNT(NULLIF(action, 'undo')) FROM action_log WHERE user_id > 100
SELECT COUNT(*) + 1, SUM(cost), AVG(cost) + 0 FROM action_log WHERE id < 0
SELECT b.plan, COUNT(*), COUNT(l.id), SUM(l.cost), SUM(LENGTH(b.name)) FROM bases b LEFT JOIN action_log l ON l.base_id = b.base_id AND l.action = 'undo' GROUP BY 1
SELECT DISTINCT YEAR(created_at), HOUR(created_at) DIV 12 FROM action_log
SELECT DATE(DATE_SUB(created_at, INTERVAL DAYOFWEEK(created_at) - 1 DAY)) w, COUNT(*) FROM action_log GROUP BY w
SELECT DATE(created_at + INTERVAL 90 MINUTE) d, COUNT(*) FROM action_log GROUP BY d
SELECT FLOOR(UNIX_TIMESTAMP(created_at) / 21600) * 21600 t, MAX(cost) FROM action_log WHERE id < 3000 GROUP BY t
SELECT l.id, l.cost, COUNT(*) FROM action_log l JOIN bases b USING (base_id) WHERE l.id < 30 GROUP BY l.id
-- Outer joins and scopes
SELECT b.base_id FROM bases b LEFT JOIN action_log l ON l.base_id = b.base_id WHERE l.cost IS NULL AND b.name LIKE 'Roadmap 2_'
SELECT COUNT(*), COUNT(b.name) FROM bases b RIGHT JOIN action_log l ON l.base_id = b.base_id AND l.id < 100 AND b.plan = 'free'
SELECT COUNT(*), COUNT(b.name) FROM action_log l LEFT JOIN bases b ON l.base_id = b.base_id AND l.id < 100 WHERE l.id < 900
SELECT e.id, (SELECT COUNT(*) FROM action_log WHERE id < 5 AND record_id > flag) FROM edge_values e
SELECT id FROM action_log a WHERE id < 60 AND EXISTS (SELECT * FROM action_log WHERE id = a.id + 17000 AND action = a.action)
SELECT * FROM (SELECT id, cost FROM action_log ORDER BY id LIMIT 50) x WHERE cost > 30
SELECT * FROM (SELECT id, RANK() OVER (ORDER BY id DESC) r FROM action_log WHERE id < 100) x WHERE id = 7
WITH RECURSIVE n AS (SELECT id FROM action_log WHERE id = 1 UNION ALL SELECT l.id FROM n JOIN action_log l ON l.id = n.id * 3) SELECT * FROM n
SELECT l.id, j.v FROM action_log l, JSON_TABLE(l.payload, '$.client' COLUMNS (v INT PATH '$.build')) j WHERE l.id < 5
SELECT COUNT(*) FROM bases NATURAL JOIN action_log WHERE id < 90
SELECT id FROM action_log WHERE id = 5 AND cost BETWEEN 0 AND 100 AND CASE WHEN id > 1 AND id < 9 THEN 1 END
SELECT id FROM action_log WHERE id > 19990 AND 1 = 1 OR id = 3
SELECT /*+ NO_ICP(action_log) */ id + 0 FROM action_log FORCE INDEX FOR ORDER BY (PRIMARY) WHERE id < 3
SELECT id FROM action_log WHERE id < 3 /*!99999 AND 0 */ /*!40000 AND id > 1 */ # note
SELECT id FROM action_log ORDER BY id LIMIT 5, 10
SELECT FOUND_ROWS()
SET @n = (SELECT COUNT(*) FROM action_log), @m = 1
SELECT @n, @m
-- Time zones and character sets
SET time_zone = '-03:30'
SELECT id, stamp FROM edge_values WHERE stamp < '2024-10-26 21:30:00'
SELECT DATE(stamp), COUNT(*) FROM edge_values WHERE id > 0 GROUP BY 1
SET time_zone = DEFAULT
SET character_set_results = binary
SELECT * FROM edge_values
SET character_set_results = utf8mb3
SELECT id, ci, uca, bin, legacy, state FROM edge_values
SET character_set_results = gbk
SELECT id, ci, legacy FROM edge_values
SET character_set_results = NULL
-- The server's own errors
SELECT id FROM action_log WHERE -- error 1064
SELECT id FROM action_log WHERE (id = 1 -- error 1064
SELECT id FROM (action_log -- error 1064
SELECT id FROM action_log l JOIN edge_values e -- error 1052
SELECT id FROM action_log ORDER BY 9 -- error 1054
SELECT id FROM action_log WHERE ci = 'x' COLLATE nonsense -- error 1273
SELECT 18446744073709551615 + id FROM action_log WHERE id = 3 -- error 1690
-- Which column a name means
SELECT base_id, COUNT(DISTINCT action) AS action FROM action_log GROUP BY base_id HAVING action >= 5
SELECT id, -id AS record_id FROM action_log WHERE id < 900 ORDER BY (record_id) DESC LIMIT 3
SELECT b.* FROM action_log a JOIN action_log b ON b.id = a.id + 1 WHERE a.id < 9 AND b.id < 20 ORDER BY action, id
SELECT id, action FROM action_log WHERE id < 9 UNION ALL SELECT id, action FROM action_log WHERE id > 19990 ORDER BY action, id LIMIT 3
SELECT action, COUNT(*) + 0 FROM action_log GROUP BY action ORDER BY `COUNT(*) + 0` DESC
SELECT x.`COUNT(*)` FROM (SELECT YEAR(created_at), COUNT(*) FROM action_log GROUP BY 1) x
SELECT (SELECT SUM(LENGTH(name)) FROM action_log WHERE id = 1) FROM bases
-- More places where an ENUM sorts or compares
SELECT GROUP_CONCAT(DISTINCT state ORDER BY 1 SEPARATOR '|') FROM edge_values
(SELECT id, state FROM edge_values) ORDER BY 2, 1 LIMIT 4
SELECT *, id + 0 FROM action_log WHERE id < 30 ORDER BY 5 DESC, 1
SELECT id, LOCATE('do', action), 'undo' IN (action, request_id), 2 IN (action, 9) FROM action_log WHERE id < 30
SELECT id FROM action_log WHERE id < 30 AND action = ANY (SELECT 'undo' UNION SELECT 'create')
-- Quotients, documents, wrapped tables and keys from a subquery
SELECT COUNT(*) FROM action_log WHERE id BETWEEN 300001 / 100000 AND 10
SELECT JSON_OBJECT('p', payload, 'q', COALESCE(payload, payload)), JSON_ARRAY((SELECT payload FROM action_log WHERE id = 2)) FROM action_log WHERE id = 1
SELECT id, JSON_ARRAY(doc) FROM edge_values
SELECT action, SUM(cost) FROM (SELECT * FROM action_log l WHERE l.cost > 40 OR action = 'undo') x WHERE id < 100 OR id > 19900 GROUP BY action
SELECT id AS cost, COUNT(*) FROM (SELECT id FROM action_log WHERE id < 50) x GROUP BY cost
SELECT id FROM action_log WHERE base_id IN (SELECT base_id FROM bases WHERE name LIKE 'HIRING 3_')
SELECT id FROM action_log WHERE base_id = (SELECT base_id FROM bases WHERE name = 'no such name')
SELECT id DIV 5, SUM(d), AVG(d), SUM(f) FROM edge_values WHERE id IN (4, 6, 8, 9) GROUP BY 1
SELECT flag, SUM(d), AVG(f), COUNT(d) FROM edge_values WHERE id >= 4 GROUP BY flag
SELECT id FROM edge_values WHERE state OR NOT tags
SELECT id, 'cost' FROM action_log WHERE id < 900 ORDER BY cost DESC, id LIMIT 5
SELECT id FROM edge_values WHERE day NOT BETWEEN '2024-02-29 12:00:00' AND '2024-03-01' AND id > 2
-- ENUM and SET in lists that the server sorts, in rows and in conditions
SELECT GROUP_CONCAT(DISTINCT state), GROUP_CONCAT(DISTINCT tags SEPARATOR '|'), GROUP_CONCAT(DISTINCT flag, ':', state) FROM edge_values
SELECT YEAR(created_at), GROUP_CONCAT(DISTINCT action) FROM action_log WHERE id % 100 = 0 GROUP BY 1
SELECT JSON_ARRAYAGG(DISTINCT action) FROM action_log WHERE id < 90
SELECT action, COUNT(*) FROM action_log GROUP BY action WITH ROLLUP LIMIT 3
SELECT CONCAT(action), COUNT(*) FROM action_log GROUP BY action WITH ROLLUP ORDER BY action -- error 1221 on MariaDB
SELECT action, GROUPING(action), COUNT(*) FROM action_log GROUP BY action WITH ROLLUP LIMIT 6 -- error 1305 on MariaDB
SELECT * FROM (SELECT action, COUNT(*) AS n FROM action_log GROUP BY action WITH ROLLUP) x ORDER BY action
SELECT id, GREATEST(state, 'd'), LEAST(state, tags), GREATEST(state, 2), LEAST(tags, 2.5), GREATEST(state, id) FROM edge_values
SELECT id FROM edge_values WHERE LEAST(state, 'o') = 'new'
SELECT id, state || 0, 0 || tags, tags AND 1, 1 XOR state, CASE WHEN tags THEN 1 END, CASE 2 WHEN state THEN 1 END, 2 BETWEEN state AND 5, 'o' NOT BETWEEN 'a' AND state FROM edge_values
SET sql_mode = 'PIPES_AS_CONCAT'
SELECT id, state || '/' || tags, 0 || state, padded || '' FROM edge_values
SET sql_mode = DEFAULT
SELECT id FROM edge_values WHERE (state, flag) IN (('paid', 1), ('new', 9))
SELECT id FROM edge_values WHERE (state, flag) IN ((2, 1), (1, 9))
SELECT id, (state, id) = (2, 3), (id, tags) <> (1, 'x,m'), ROW(state, id) > ROW('new', 2), (2, 4) < (state, id), (1, 2) IN ((state, id), (9, 9)), (state, flag) NOT IN ((2, 1), (1, 9)) FROM edge_values
SELECT id FROM action_log WHERE id < 90 AND (base_id, action) IN (SELECT base_id, action FROM action_log WHERE id > 19900)
SELECT id FROM edge_values WHERE (state, id) IN (SELECT state, MAX(id) FROM edge_values GROUP BY state)
SELECT id FROM edge_values WHERE id IN (SELECT state FROM edge_values)
SELECT id FROM edge_values WHERE (flag, id) IN (SELECT state, id FROM edge_values)
SELECT SUM(IF(flag = 1, state, 0)), SUM(CASE WHEN flag = 1 THEN state END), SUM(IF(flag, state, 0) = 2) FROM edge_values
SELECT e.id FROM edge_values e ORDER BY (SELECT action FROM action_log WHERE id = e.id + 10), e.id
-- Names that only a table has
SELECT _rowid, l._ROWID + 1, action FROM action_log l WHERE _rowid < 4 OR _rowid > 19998 ORDER BY _rowid DESC
SELECT x._rowid, (SELECT COUNT(*) FROM bases WHERE e._rowid > 4) FROM (SELECT _rowid FROM edge_values) x JOIN edge_values e ON e._rowid = x._rowid
SELECT -id AS _rowid FROM edge_values ORDER BY _rowid
SELECT _rowid FROM edge_values, action_log -- error 1054
SELECT id, DEFAULT(cost), DEFAULT(user_id) FROM action_log WHERE id < 3
SELECT DEFAULT(record_id) FROM action_log WHERE id < 3 -- error 1364
-- Aggregates over derived tables whose names differ from the table's
SELECT cost, SUM(user_id) FROM (SELECT record_id % 3 AS cost, cost AS user_id FROM action_log) s GROUP BY cost ORDER BY cost
SELECT YEAR(t) AS created_at, COUNT(*) FROM (SELECT created_at AS t FROM action_log) s GROUP BY created_at
SELECT k % 2 AS k, COUNT(*) FROM (SELECT record_id % 4 AS k FROM action_log) s GROUP BY k
SELECT y, COUNT(*) FROM (SELECT YEAR(created_at) AS y FROM action_log) s GROUP BY y HAVING y > 2023
SELECT y + 1, SUM(x * 2), SUM(-x) FROM (SELECT YEAR(created_at) AS y, record_id - 1 AS x FROM action_log) s GROUP BY y
SELECT two, COUNT(*) FROM (SELECT 2 AS two, id FROM action_log WHERE id < 50) s GROUP BY two
SELECT a, a + 0, COUNT(*) FROM (SELECT action AS a FROM action_log) s GROUP BY a HAVING a <> 'undo' ORDER BY a DESC
SELECT TRIM(LEADING p FROM r), COUNT(*) FROM (SELECT 'c' AS p, LEFT(request_id, 1) AS r FROM action_log WHERE id < 90) s GROUP BY 1
SELECT COUNT(*), SUM(one) FROM bases b LEFT JOIN (SELECT base_id AS k, 1 AS one FROM action_log WHERE id < 50) s ON k = b.base_id
SELECT x.`SUM(c)` FROM (SELECT y, SUM(c) FROM (SELECT YEAR(created_at) y, cost c FROM action_log) s GROUP BY y) x
SELECT SUM(cost) FROM (SELECT cost AS c FROM action_log) s -- error 1054
SELECT MONTH(created_at), SUM(cost * 1.25), AVG(cost / 100), MIN(2 * record_id), MAX(cost / 1000), SUM(cost / 100000), AVG(cost / 3) FROM action_log WHERE id < 900 GROUP BY 1
SELECT SUM(big * 2) FROM edge_values -- error 1690
-- ENUM and SET as arguments
SELECT id, FIND_IN_SET('m', tags), FIND_IN_SET('B', tags), FIND_IN_SET('q', tags), FIND_IN_SET('', tags), FIND_IN_SET(IF(id, 'm', 'b'), tags), FIND_IN_SET('paid', state) FROM edge_values
SELECT id FROM edge_values WHERE FIND_IN_SET('b', tags) = 2
SELECT id, ELT(state, 'a', state, 'c'), FIELD('paid', state), FIELD(2, state), NULLIF('paid', state), FORMAT(state, 1), REPEAT('x', state) FROM edge_values
SELECT id, INSERT(state, state, 1, tags), LPAD('x', 9, state), RPAD(state, state, '.'), SUBSTRING_INDEX('apaidb', state, 1), POSITION('a' IN state), POSITION(state IN 'xpaid') FROM edge_values
SELECT id, EXPORT_SET(tags, '1', '0', '', 3), MAKE_SET(tags, 'a', 'b', 'c') FROM edge_values
SELECT COUNT(ALL state), SUM(ALL state) FROM edge_values
WITH a AS (SELECT id, state FROM edge_values), b AS (SELECT * FROM a) SELECT * FROM b ORDER BY 2, 1
SELECT id, FIND_IN_SET('m', tags) FROM (SELECT id, tags FROM edge_values) x
SELECT id, FIND_IN_SET('m', t) FROM (SELECT id, tags AS t FROM edge_values LIMIT 99) x
SELECT id, CONCAT(IF(id, padded, 0)), CONCAT((SELECT padded)), (SELECT state) + 0, (SELECT state FROM edge_values WHERE id = 3) + 0 FROM edge_values
SELECT id, LAG(action) OVER w FROM action_log WHERE id < 30 WINDOW w AS (ORDER BY action DESC, id)
SELECT SUM((SELECT state)), COUNT(*) FROM edge_values WHERE FIND_IN_SET(state, tags) = 0
