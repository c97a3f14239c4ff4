package io.coldgate.gateway.view;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.binlog.RowChange;
import io.coldgate.gateway.binlog.TransactionAssembler;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Tells rows that only move between tiers from rows that really change, within one transaction. It goes by what the
 * transaction first writes to the catalog: a purge advances the guard's {@code purged_to} and deletes, and a thaw or
 * restore inserts one row for each new tombstone.
 */
final class TierMoveDetector {
    private static final int TABLE_ID = 0;
    private static final int GUARD_PURGED_TO = 1;
    private static final int FILE_STATE = 4;

    private final Set<ChangeBatch.ArchiveId> tombstoned = new HashSet<>();
    private final Set<ChangeBatch.ArchiveId> admitted = new HashSet<>();
    private boolean purging;
    private long returning;

    void catalog(TableName table, TransactionAssembler.Verb verb, Supplier<List<RowChange>> rows) {
        if (verb == TransactionAssembler.Verb.INSERT && table.name().equals(CatalogTables.TOMBSTONES)) {
            for (RowChange row : rows.get()) {
                returning++;
                tombstoned.add(archive(table, row));
            }
        } else if (verb == TransactionAssembler.Verb.UPDATE && table.name().equals(CatalogTables.GUARD)) {
            purging |= rows.get().stream().anyMatch(row -> row.changes(GUARD_PURGED_TO));
        } else if (verb == TransactionAssembler.Verb.UPDATE && table.name().equals(CatalogTables.FILES) && purging) {
            rows.get().stream()
                    .filter(row ->
                            requireNonNull(row.before()).text(FILE_STATE).equals(ArchiveFile.State.ADMITTING.name()))
                    .forEach(row -> admitted.add(archive(table, row)));
        }
    }

    private static ChangeBatch.ArchiveId archive(TableName table, RowChange row) {
        return new ChangeBatch.ArchiveId(table.schema(), row.images().get(0).number(TABLE_ID));
    }

    /** Those of an event's rows that are not moves. */
    List<RowChange> changesAmong(TransactionAssembler.Verb verb, Supplier<List<RowChange>> event) {
        if (verb == TransactionAssembler.Verb.DELETE && purging) {
            return List.of();
        }
        List<RowChange> rows = event.get();
        int moved = verb == TransactionAssembler.Verb.INSERT ? (int) Math.min(returning, rows.size()) : 0;
        returning -= moved;
        return rows.subList(moved, rows.size());
    }

    /** The tombstones so far were for a table that is of no interest, or have been rolled back. */
    void forgetTombstones() {
        returning = 0;
    }

    /**
     * Once the transaction has ended: the archives where files were admitted, or where rows got tombstones without
     * returning to MySQL.
     */
    Set<ChangeBatch.ArchiveId> changedArchives() {
        return returning > 0 && !purging ? tombstoned : admitted;
    }
}
