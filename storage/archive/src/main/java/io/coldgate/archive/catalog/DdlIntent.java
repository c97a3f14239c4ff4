package io.coldgate.archive.catalog;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.ColumnType;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change that a client's DDL statement is about to make to a table. DDL cannot commit together with the catalog, so
 * the intent is recorded first. Once the statement has ended, any gateway or job can update the catalog from it.
 *
 * @param id shared by all the tables of one statement
 * @param name the table's name afterwards
 * @param columns the columns afterwards, in any order; empty if they stay
 * @param clock the statement's time, which a new column may take as its default
 * @param witness a table whose existence shows whether a RENAME or DROP has happened
 * @param counter before a TRUNCATE, the next AUTO_INCREMENT value
 * @param hadRows before a TRUNCATE, whether MySQL held any row
 */
public record DdlIntent(
        @JsonProperty("id") long id,
        @JsonProperty("kind") Kind kind,
        @JsonProperty("name") String name,
        @JsonProperty("columns") List<Planned> columns,
        @JsonProperty("clock") @Nullable Clock clock,
        @JsonProperty("witness") @Nullable Witness witness,
        @JsonProperty("counter") BigDecimal counter,
        @JsonProperty("hadRows") boolean hadRows) {
    /** What the statement does to the table. */
    public enum Kind {
        /** Keeps the table's name. If it changes the meaning of a column, the table's definition shows that. */
        @JsonProperty("ALTER")
        ALTER,
        /** May replace a column by another of the same definition. */
        @JsonProperty("REPLACE_COLUMN")
        REPLACE_COLUMN,
        @JsonProperty("RENAME")
        RENAME,
        @JsonProperty("TRUNCATE")
        TRUNCATE,
        @JsonProperty("DROP")
        DROP,
        /** Only in a catalog of format 1: the table seemed to have been replaced directly. The name is where its rows were found. */
        @JsonProperty("REPLACED")
        REPLACED
    }

    /**
     * A column as the statement is expected to leave it. Archived rows are known to fit this.
     *
     * @param id 0 for a new one
     */
    public record Planned(
            @JsonProperty("id") int id,
            @JsonProperty("name") String name,
            @JsonProperty("type") String type,
            @JsonProperty("collation") @Nullable String collation,
            @JsonProperty("nullable") boolean nullable) {
        public static Planned of(int id, String name, ColumnType type, boolean nullable) {
            return new Planned(id, name, type.declared(), type.collation(), nullable);
        }
    }

    /** One moment in two forms: as a DATETIME holds it, and as a TIMESTAMP does. */
    public record Clock(
            @JsonProperty("local") long local,
            @JsonProperty("epochMicros") long epochMicros) {}

    /** A table of the same schema that the statement creates or removes. */
    public record Witness(
            @JsonProperty("table") String table,
            @JsonProperty("existsAfter") boolean existsAfter) {}

    public static long newId() {
        return new java.security.SecureRandom().nextLong() >>> 1;
    }

    /** The lock that the client's session holds, which the server keeps for as long as the statement may still run. */
    public static String lockName(long id) {
        return "coldgate change " + id;
    }

    public boolean running(DbConnection db) {
        return db.number("SELECT IS_USED_LOCK(?)", lockName(id)) != 0;
    }
}
