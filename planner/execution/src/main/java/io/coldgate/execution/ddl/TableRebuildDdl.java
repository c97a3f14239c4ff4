package io.coldgate.execution.ddl;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.mysql.Sql;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.Reply;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.jobs.ddl.TableChanges;
import io.coldgate.jobs.ddl.TableRebuilds;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Passes on DDL that leaves the archive as it is, such as OPTIMIZE TABLE or a new index, and records the ids that it may give
 * archived tables. Unlike a {@link SchemaChangeCoordinator}, it waits for no job and no other gateway.
 */
final class TableRebuildDdl {
    private final DdlContext ddl;
    private final Shard shard;
    private final StatementContext context;
    private final long id = DdlIntent.newId();

    TableRebuildDdl(DdlContext ddl, StatementContext context) {
        this.ddl = ddl;
        this.shard = ddl.shard();
        this.context = context;
    }

    /**
     * Runs the statement, and sends its result to the client.
     *
     * @param repartitions whether it may replace partitions by others
     * @param typed the statement as the client sent it
     */
    void forward(List<ArchiveHandle> archives, boolean repartitions, RawSql typed, ResultSink client) {
        if (archives.isEmpty()) {
            run(typed, client);
            return;
        }
        String lock = Sql.string(DdlIntent.lockName(id));
        context.backend().query(RawSql.format("DO GET_LOCK(%s, 0)", lock)).close();
        AtomicBoolean warned = new AtomicBoolean();
        try (DbConnection db = shard.server().connect()) {
            TableChanges changes = new TableChanges(shard, db, () -> {});
            List<ArchivedTable> tables = db.isReadOnly() ? List.of() : begin(db, archives);
            try {
                run(typed, new ResultSink.Forwarding(client) {
                    @Override
                    public void end(Completion completion) {
                        tables.forEach(table -> changes.endRebuild(
                                table,
                                id,
                                repartitions
                                        ? TableRebuilds.RebuildEffect.REPARTITIONED
                                        : TableRebuilds.RebuildEffect.APPLIED));
                        warned.set(completion.warnings() > 0);
                        super.end(completion);
                    }
                });
            } catch (SqlError e) {
                // If the session is lost, the statement may still be running. Table maintenance will record its
                // outcome.
                if (!e.fatal()) {
                    tables.forEach(table -> changes.endRebuild(table, id, TableRebuilds.RebuildEffect.FAILED));
                    warned.set(true);
                }
                throw e;
            }
        } finally {
            // On MySQL any further statement would clear the conditions. The lock means nothing once the rebuild is
            // recorded.
            if (!warned.get()) {
                context.backend()
                        .query(RawSql.format("DO RELEASE_LOCK(%s)", lock))
                        .close();
            }
        }
    }

    private List<ArchivedTable> begin(DbConnection db, List<ArchiveHandle> archives) {
        List<ArchivedTable> begun = new ArrayList<>();
        for (ArchiveHandle archive : archives) {
            new TableCatalog(db, shard.name())
                    .reload(archive.table())
                    .filter(table -> table.name().equals(archive.name())
                            && TableRebuilds.beginUnlessRefused(shard, db, table, id))
                    .ifPresent(begun::add);
        }
        return begun;
    }

    /** Keys, defaults and foreign keys may have changed, which the client's next statement must find. */
    private void run(RawSql typed, ResultSink client) {
        List<Completion> ends = new ArrayList<>();
        try (Reply reply = context.answer(typed)) {
            reply.forwardTo(new ResultSink.Forwarding(client) {
                @Override
                public void end(Completion completion) {
                    ends.add(completion);
                }
            });
        }
        ddl.catalogCache().objectsChanged();
        // DDL has one result. Its end waits until the session is free, since the client's sink may ask it something.
        ends.forEach(client::end);
    }
}
