package io.coldgate.gateway.e2e.ddl;

import io.coldgate.gateway.testing.Client;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Pair;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An ALTER TABLE reports the rows that it copied, and none if it worked in place. */
@Tag("mysql")
class AlterRowCountTest {
    private static Installation app;

    @BeforeAll
    static void archive() {
        app = new Installation("copied").load("""
                CREATE TABLE cold (id INT PRIMARY KEY, n INT);
                INSERT INTO cold VALUES (1, 1), (2, 2), (3, 3);
                CREATE TABLE ranged (id INT PRIMARY KEY) PARTITION BY RANGE (id) (PARTITION old VALUES LESS THAN (4), PARTITION rest VALUES LESS THAN (99));
                INSERT INTO ranged VALUES (1), (2), (3), (4), (5);
                """);
        app.configure("tables: {copied.cold: {archive_when: id < 4}, copied.ranged: {archive_when: id < 4}}")
                .purge();
    }

    @AfterAll
    static void close() {
        app.close();
    }

    @Test
    void aCopyOfATableWithoutHotRowsCountsTheArchivedOnes() {
        Pair pair = app.pair(Client.TEXT);
        pair.assertSame("""
                ALTER TABLE cold MODIFY n BIGINT
                SELECT ROW_COUNT()
                ALTER TABLE cold ADD extra INT
                CREATE INDEX by_n ON cold (n) ALGORITHM = COPY
                ALTER TABLE cold ADD KEY again (n)
                SELECT @@warning_count
                ALTER TABLE cold FORCE
                ALTER TABLE cold PARTITION BY HASH (id) PARTITIONS 2
                ALTER TABLE cold ADD PARTITION PARTITIONS 1
                ALTER TABLE cold FORCE
                ALTER TABLE cold FORCE, ALGORITHM = COPY
                SELECT ROW_COUNT()
                """);
    }

    /** Every dump wraps a table's rows in these statements. */
    @Test
    void switchingKeysUnderLockTablesChangesNothing() {

        app.pair(Client.TEXT).assertSame("""
                LOCK TABLES ranged WRITE
                /*!40000 ALTER TABLE `ranged` DISABLE KEYS */
                SELECT ROW_COUNT()
                INSERT INTO ranged VALUES (1) -- error 1062
                INSERT INTO ranged VALUES (6)
                /*!40000 ALTER TABLE `ranged` ENABLE KEYS */
                ALTER TABLE cold DISABLE KEYS -- error 1100
                LOCK TABLES ranged READ
                ALTER TABLE ranged DISABLE KEYS -- error 1099
                UNLOCK TABLES
                SELECT * FROM ranged
                """);
    }

    @Test
    void aCopyOfOnePartitionDoesNotCountTheRowsOfOthers() {
        app.pair(Client.TEXT)
                .assertSame(
                        "ALTER TABLE ranged REORGANIZE PARTITION rest INTO (PARTITION next VALUES LESS THAN (9), PARTITION rest VALUES LESS THAN (99))\nALTER TABLE ranged ADD PARTITION (PARTITION last VALUES LESS THAN MAXVALUE)");
    }
}
