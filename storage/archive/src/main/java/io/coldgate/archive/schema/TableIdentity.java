package io.coldgate.archive.schema;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.ServerVersion;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableName;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The InnoDB ids and the definition of the table that archived rows belong to, as Coldgate last saw them. It is stored
 * as JSON in the catalog.
 *
 * @param revision rises whenever other ids are accepted, which tells a replica that its own may have changed too
 * @param rebuilds statements of Coldgate's own, or sent through a gateway, that may be giving the table other ids
 * @param finding a direct change that was noticed, for replicas and copies, whose ids cannot show it
 * @param jobsOn see {@link #jobServer}; null if that is the server of the ids
 */
public record TableIdentity(
        @JsonProperty("revision") long revision,
        @JsonProperty("ids") InnoDbIds.Ids ids,
        @JsonProperty("definition") TableDefinition definition,
        @JsonProperty("trace") DdlFingerprint trace,
        @JsonProperty("columns") ColumnCounts columns,
        @JsonProperty("rebuilds") List<Rebuild> rebuilds,
        @JsonProperty("finding") @Nullable DirectChange finding,
        @JsonProperty("jobsOn") @Nullable String jobsOn) {
    /**
     * A statement that may rebuild the table. Its session holds the lock of {@link DdlIntent#lockName} while it runs.
     *
     * @param before the server's counts when the statement began
     * @param hadRows whether MySQL held any row of the table then; null if the table was locked
     */
    public record Rebuild(
            @JsonProperty("id") long id,
            @JsonProperty("before") StatementCounts before,
            @JsonProperty("hadRows") @Nullable Boolean hadRows) {}

    /**
     * A direct change that the archive cannot follow by itself.
     *
     * @param rowsIn the table that has the table's rows now
     * @param ofCatalog whether it is the catalog that was replaced
     */
    public record DirectChange(
            @JsonProperty("problem") String problem,
            @JsonProperty("remedy") String remedy,
            @JsonProperty("rowsIn") @Nullable TableName rowsIn,
            @JsonProperty("ofCatalog") boolean ofCatalog) {
        public DirectChange(String problem, String remedy) {
            this(problem, remedy, null, false);
        }

        public static DirectChange replaced(TableName table, @Nullable TableName rowsIn) {
            SchemaMismatchException mismatch =
                    SchemaMismatchException.replaced(table, Objects.requireNonNullElse(rowsIn, table));
            return new DirectChange(mismatch.problem(), mismatch.remedy(), rowsIn, false);
        }

        public SchemaMismatchException about(TableName table) {
            return new SchemaMismatchException(table, problem, remedy);
        }
    }

    /** The table must fit the archive's layout. */
    public static TableIdentity observe(
            DbConnection db, ServerVersion version, ArchivedTable table, LiveTable live, InnoDbIds ids) {
        return new TableIdentity(
                0,
                ids.of(table.name()),
                TableDefinition.read(db, version, table, live),
                DdlFingerprint.read(db, live.name()),
                ids.columnCounts(table.name()),
                List.of(),
                null,
                null);
    }

    /** The server that the table's jobs last ran on, and so raise their fences on. A clone records its own ids, but keeps this. */
    public String jobServer() {
        return jobsOn == null ? ids.server() : jobsOn;
    }

    /** This identity, as the record that replaces an earlier one. */
    public TableIdentity succeeding(TableIdentity earlier, boolean vouched) {
        boolean rebuilt = ids.server().equals(earlier.ids.server())
                && !earlier.ids.changedIn(ids).isEmpty();
        return new TableIdentity(
                        earlier.revision + (vouched || rebuilt || earlier.finding != null ? 1 : 0),
                        ids,
                        definition,
                        trace,
                        columns,
                        rebuilds,
                        null,
                        null)
                .withJobServer(earlier.jobServer());
    }

    /** Whether this record already says all that {@code now} does. */
    public boolean describes(TableIdentity now) {
        return ids.equals(now.ids)
                && definition.equals(now.definition)
                && trace.altered() == now.trace.altered()
                && trace.text() == now.trace.text()
                && trace.counters().instantAlters() == now.trace.counters().instantAlters()
                && !now.trace.counters().restartedSince(trace.counters())
                && rebuilds.isEmpty()
                && finding == null;
    }

    public TableIdentity withIds(InnoDbIds.Ids changed) {
        return new TableIdentity(revision, changed, definition, trace, columns, rebuilds, finding, null)
                .withJobServer(jobServer());
    }

    TableIdentity withJobServer(String server) {
        return new TableIdentity(
                revision,
                ids,
                definition,
                trace,
                columns,
                rebuilds,
                finding,
                server.equals(ids.server()) ? null : server);
    }

    public TableIdentity withRevision(long changed) {
        return new TableIdentity(changed, ids, definition, trace, columns, rebuilds, finding, jobsOn);
    }

    public TableIdentity withRebuilds(List<Rebuild> changed) {
        return new TableIdentity(revision, ids, definition, trace, columns, changed, finding, jobsOn);
    }

    public TableIdentity withFinding(@Nullable DirectChange changed) {
        return new TableIdentity(revision, ids, definition, trace, columns, rebuilds, changed, jobsOn);
    }
}
