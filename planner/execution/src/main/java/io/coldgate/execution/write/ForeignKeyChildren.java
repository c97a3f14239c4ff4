package io.coldgate.execution.write;

import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.rowid.RowIds;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableName;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.execution.table.ArchiveHandle;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.prune.ReadSet;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.RawSql;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows foreign keys from rows that a statement deletes or rekeys, through cascades, to the archived rows that refer to them. */
final class ForeignKeyChildren {
    /** InnoDB fails a deeper cascade. */
    private static final int MAX_DEPTH = 15;

    private final ReadContext readContext;
    private final StatementContext context;
    private final CatalogSnapshot catalog;
    private final LockingProbes probes;
    private final PhantomCheck phantoms;
    private final Consumer<ReadSet> wanted;

    /** Gives a query for some columns of the changed rows, or null if there is none. */
    interface Parents {
        @Nullable
        RawSql select(List<String> columns);
    }

    ForeignKeyChildren(
            ReadContext readContext,
            StatementContext context,
            CatalogSnapshot catalog,
            LockingProbes probes,
            PhantomCheck phantoms,
            Consumer<ReadSet> wanted) {
        this.phantoms = phantoms;
        this.readContext = readContext;
        this.context = context;
        this.catalog = catalog;
        this.probes = probes;
        this.wanted = wanted;
    }

    /**
     * The foreign keys that a change to the table triggers, and that may lead to an archive.
     *
     * @param updated the columns that are set, or null for a delete
     */
    static List<ServerObjects.ForeignKey> triggeredKeys(
            CatalogSnapshot catalog, TableName parent, @Nullable Collection<String> updated) {
        return catalog.keysTo(parent).stream()
                .filter(key -> updated == null
                        || (!updated.isEmpty()
                                && (key.computed()
                                        || key.parentColumns().stream()
                                                .anyMatch(column -> updated.stream()
                                                                .anyMatch(column::equalsIgnoreCase)
                                                        || catalog.triggerSets(key.parent(), "UPDATE", column)))))
                .filter(key -> catalog.archived(key.child()) != null
                        || (key.rule(updated == null) != ServerObjects.Rule.RESTRICT
                                && !catalog.keysTo(key.child()).isEmpty()))
                .toList();
    }

    void follow(TableName parent, @Nullable Collection<String> updated, Parents rows) {
        follow(parent, updated, rows, 0);
    }

    private void follow(TableName parent, @Nullable Collection<String> updated, Parents rows, int depth) {
        for (ServerObjects.ForeignKey key : triggeredKeys(catalog, parent, updated)) {
            RawSql parents = rows.select(key.parentColumns());
            ArchiveHandle archive = catalog.archived(key.child());
            ServerObjects.Rule rule = key.rule(updated == null);
            if (archive != null) {
                find(key, archive, parents, rule == ServerObjects.Rule.RESTRICT);
            } else if (depth < MAX_DEPTH && (parents == null || any(parents))) {
                if (parents != null && phantoms.arePossible()) {
                    keepChildrenOut(key, parents);
                }
                follow(
                        key.child(),
                        updated == null && rule == ServerObjects.Rule.CASCADE ? null : key.childColumns(),
                        columns -> parents == null ? null : referring(key, parents, columns),
                        depth + 1);
            }
        }
    }

    private boolean any(RawSql query) {
        List<List<Constant>> rows =
                probes.values(RawSql.format("SELECT 1 FROM (%s) AS p LIMIT 1", query), List.of(RowIds.COLUMN));
        return rows == null || !rows.isEmpty();
    }

    /**
     * Keeps other transactions from pointing further rows at these parents. InnoDB checks a foreign key by sharing the
     * parent's entry in the index that the key refers to, so that entry is the one to lock.
     */
    private void keepChildrenOut(ServerObjects.ForeignKey key, RawSql parents) {
        context.run(RawSql.format("SELECT COUNT(*)%s FOR UPDATE", joined(parents, key.parent(), key.parentColumns())))
                .close();
    }

    private RawSql referring(ServerObjects.ForeignKey key, RawSql parents, List<String> columns) {
        return RawSql.format(
                "%s%s LOCK IN SHARE MODE",
                IntStream.range(0, columns.size())
                        .mapToObj(i -> RawSql.format(
                                "c.%s AS _coldgate_%s", context.dialect().name(columns.get(i)), i))
                        .collect(RawSql.joining(", ", "SELECT ", "")),
                joined(parents, key.child(), key.childColumns()));
    }

    private RawSql joined(RawSql parents, TableName table, List<String> columns) {
        Dialect dialect = context.dialect();
        return RawSql.format(
                " FROM (%s) AS p STRAIGHT_JOIN %s AS c ON %s",
                parents,
                dialect.encode(table.sql()),
                IntStream.range(0, columns.size())
                        .mapToObj(i -> RawSql.format("c.%s = p._coldgate_%s", dialect.name(columns.get(i)), i))
                        .collect(RawSql.joining(" AND ")));
    }

    /** Under RESTRICT, one child of each parent is enough for MySQL to refuse. */
    private void find(
            ServerObjects.ForeignKey key, ArchiveHandle archive, @Nullable RawSql parents, boolean restricts) {
        archive.requireUnchanged();
        List<Column> columns = key.childColumns().stream()
                .flatMap(name -> Stream.ofNullable(archive.layout().column(name)))
                .toList();
        List<List<Constant>> values =
                columns.size() < key.childColumns().size() ? null : probes.values(parents, columns);
        KeyMatcher match = values == null
                ? null
                : new KeyMatcher(
                        readContext.shard(),
                        context.state(),
                        columns,
                        Collections.nCopies(columns.size(), 0),
                        values,
                        false);
        if (match == null || !match.isEmpty()) {
            wanted.accept(Optional.ofNullable(match)
                    .map(known -> known.wanted(archive, restricts))
                    .orElseThrow(() -> phantoms.refusal(
                            archive.name(), Refusal.PARENTS.of(key.parent(), archive.name(), LockingProbes.MAX_ROWS))));
        }
    }
}
