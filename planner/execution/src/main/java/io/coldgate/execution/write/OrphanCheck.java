package io.coldgate.execution.write;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.dependents.ParentLookup;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.RowInserts;
import io.coldgate.core.table.TableLayout;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.sql.error.Refusal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a thaw from leaving a row without a parent in InnoDB, which would never notice. A statement may still delete
 * such a row or give it a parent.
 */
final class OrphanCheck {
    /** Thawed rows whose parent Coldgate's own connection did not find. The transaction may have inserted it. */
    private record Suspects(TableLayout layout, ParentLookup parents, List<List<Object>> keys) {}

    private final Shard shard;
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final List<Suspects> suspects = new ArrayList<>();

    OrphanCheck(Shard shard, StatementContext context, CatalogSnapshot catalog) {
        this.shard = shard;
        this.context = context;
        this.catalog = catalog;
    }

    /** Takes rows that have been thawed. It locks no parent, as the statement would not have. */
    void lookAmong(ArchiveHandle archive, List<@Nullable Object[]> rows) {
        if (!context.state().foreignKeyChecks()) {
            return;
        }
        TableLayout layout = archive.layout();
        for (ParentLookup parents : ParentLookup.of(layout, catalog.keysFrom(archive.name()))) {
            List<@Nullable Object[]> found = shard.server().call(db -> parents.orphans(db, rows));
            if (!found.isEmpty()) {
                suspects.add(new Suspects(
                        layout, parents, found.stream().map(layout::keyOf).toList()));
            }
        }
    }

    /** Throws if one of those rows is in its table without a parent. */
    void requireNone() {
        for (Suspects some : suspects) {
            List<Column> key = some.layout().key();
            String rows = some.keys().stream()
                    .map(values -> IntStream.range(0, key.size())
                            .mapToObj(i -> key.get(i).sql() + " = "
                                    + RowInserts.literalInAnyZone(key.get(i).type(), values.get(i)))
                            .collect(joining(" AND ")))
                    .collect(joining(" OR "));
            String query = "SELECT 1 FROM " + some.layout().name().sql() + " WHERE (" + rows + ") AND "
                    + some.parents().isOrphan() + " LIMIT 1 LOCK IN SHARE MODE";
            if (!context.rows(context.dialect().encode(query)).isEmpty()) {
                throw Refusal.THAW.of(
                        some.layout().name(),
                        "one of them has no parent under foreign key "
                                + some.parents().key().name()
                                + "; delete it, give it a parent, or SET foreign_key_checks = 0 to keep it as it is. `coldgate validate` lists such rows");
            }
        }
    }
}
