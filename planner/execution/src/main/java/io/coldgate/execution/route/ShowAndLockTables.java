package io.coldgate.execution.route;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.statement.RoutingDecision;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.AdminCommand.LockTables;
import io.coldgate.sql.tree.AdminCommand.LockedTable;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the catalog out of what SHOW lists, and within what LOCK TABLES allows. */
final class ShowAndLockTables {
    private ShowAndLockTables() {}

    static void show(Statement sql, StatementContext context, ResultSink client) {
        context.forward(sql.text(), new ResultSink.Forwarding(client) {
            @Override
            public void row(byte[] @Nullable [] cells) {
                byte[] name = cells[0];
                if (name == null || !new String(name, ISO_8859_1).startsWith(CatalogTables.PREFIX)) {
                    super.row(cells);
                }
            }
        });
    }

    /**
     * A session that has locked tables can use no others, so an archived table's guard and tombstones are locked with
     * it. Returns false, having sent nothing, if the statement locks no such table.
     */
    static boolean lockTables(
            Statement sql,
            RoutingDecision decision,
            SessionTracker session,
            StatementContext context,
            ResultSink client) {
        if (!(sql.root() instanceof LockTables lock)) {
            return false;
        }
        List<ArchiveHandle> archives = decision.summary().watched().stream()
                .flatMap(name -> Stream.ofNullable(name.in(decision.schema())))
                .flatMap(name -> Stream.ofNullable(decision.catalog().reached(name)))
                .distinct()
                .toList();
        if (archives.isEmpty()) {
            return false;
        }
        boolean writes = lock.locks().stream().anyMatch(LockedTable::write);
        if (writes) {
            // The gateway cannot read the tombstones while they are locked, so it must be up to date when the lock is
            // granted.
            archives.forEach(archive -> context.hold(archive.table().id(), archive::holdEpoch));
        }
        String catalogLocks = archives.stream()
                .map(archive -> archive.table().catalog(CatalogTables.GUARD) + " READ, "
                        + archive.table().catalog(CatalogTables.TOMBSTONES) + (writes ? " WRITE, " : " READ, "))
                .distinct()
                .collect(joining());
        Edits edits = new Edits(sql);
        edits.prepend(lock.locks().get(0), sql.dialect().encode(catalogLocks));
        context.forward(edits.render(), client);
        session.lockedTables();
        return true;
    }
}
