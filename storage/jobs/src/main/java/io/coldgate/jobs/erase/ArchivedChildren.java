package io.coldgate.jobs.erase;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.dependents.ServerObjects;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Finds the foreign keys by which a delete reaches archived rows, which MySQL would neither check nor change. */
final class ArchivedChildren {
    /** @param columns those that are set to another value; empty for a delete */
    private record Change(TableName table, List<String> columns) {
        boolean concerns(ServerObjects.ForeignKey key) {
            return key.parent().lowerCase().equals(table.lowerCase())
                    && (columns.isEmpty()
                            || key.parentColumns().stream()
                                    .anyMatch(part -> columns.stream().anyMatch(part::equalsIgnoreCase)));
        }
    }

    private final Set<TableName> archived;
    private final List<ServerObjects.ForeignKey> keys;
    private final Set<Change> seen = new HashSet<>();

    private ArchivedChildren(Shard shard, DbConnection db) {
        archived = shard.tables().stream()
                .filter(ArchivedTable::announced)
                .map(table -> table.name().lowerCase())
                .collect(Collectors.toSet());
        keys = ServerObjects.read(db).foreignKeys();
    }

    static void requireNone(Shard shard, DbConnection db, TableName parent) {
        new ArchivedChildren(shard, db).reachedBy(new Change(parent, List.of())).ifPresent(key -> {
            throw new ColdgateException(
                    "deleting from " + parent + " reaches the archived rows of " + key.child()
                            + " by foreign key " + key.name()
                            + ", which MySQL cannot apply to them; delete the rows through the gateway, and run the command again");
        });
    }

    private Optional<ServerObjects.ForeignKey> reachedBy(Change change) {
        return !seen.add(change)
                ? Optional.empty()
                : keys.stream()
                        .filter(change::concerns)
                        .flatMap(key -> through(key, change.columns().isEmpty()).stream())
                        .findFirst();
    }

    private Optional<ServerObjects.ForeignKey> through(ServerObjects.ForeignKey key, boolean delete) {
        if (archived.contains(key.child().lowerCase())) {
            return Optional.of(key);
        }
        return switch (key.rule(delete)) {
            case RESTRICT -> Optional.empty();
            case CASCADE -> reachedBy(new Change(key.child(), delete ? List.of() : key.childColumns()));
            case SET_NULL -> reachedBy(new Change(key.child(), key.childColumns()));
        };
    }
}
