package io.coldgate.execution.poll;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.BlockedName;
import io.coldgate.archive.catalog.CatalogPoll;
import io.coldgate.archive.catalog.DdlIntent;
import io.coldgate.archive.catalog.ExistingCatalogTables;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Reads all of a server's catalogs in one query, and a schema's tables and columns only when they have changed. Not thread-safe. */
public final class CatalogReader {
    private static final Duration RETRY_DAMAGED = Duration.ofSeconds(2);

    /** One schema's catalog. Its tables and its poll are of the same moment, or differ in no definition. */
    public record Schema(ExistingCatalogTables parts, List<ArchivedTable> tables, CatalogPoll poll) {}

    /**
     * What one reading found.
     *
     * @param damaged what is wrong with a catalog, by its schema
     * @param readOnly whether Coldgate must write nothing there
     * @param sharesStorage whether the server is changed by another that has the same disks, as an Aurora reader is
     * @param hasSource whether the server may be replicating from another
     * @param changed whether a definition may differ from the last reading's
     */
    public record Catalogs(
            List<Schema> schemas,
            Map<String, String> damaged,
            boolean readOnly,
            boolean sharesStorage,
            boolean hasSource,
            boolean changed) {
        /** The ids of each fence's tables, by the fence's. An intent is a fence too. */
        public Map<Long, Set<Long>> fences() {
            Map<Long, Set<Long>> found = new HashMap<>();
            for (Schema schema : schemas) {
                schema.poll().fences().forEach((fence, table) -> found.put(fence, Set.of(table)));
                for (ArchivedTable table : schema.tables()) {
                    DdlIntent intent = table.intent();
                    if (intent != null) {
                        found.computeIfAbsent(intent.id(), unused -> new HashSet<>())
                                .add(table.id());
                    }
                }
            }
            return found;
        }

        public Map<Long, Long> epochs() {
            Map<Long, Long> epochs = new HashMap<>();
            // A schema that was cloned has the table ids of its original.
            schemas.forEach(schema -> schema.poll()
                    .tables()
                    .forEach((id, table) -> epochs.merge(id, table.guard().epoch(), Math::min)));
            return epochs;
        }

        public Set<BlockedName> held() {
            return schemas.stream()
                    .flatMap(schema -> schema.poll().held().stream())
                    .collect(Collectors.toSet());
        }
    }

    private final Shard shard;
    private final Map<String, Schema> sound = new TreeMap<>();
    private final Map<String, String> damaged = new HashMap<>();
    private long retriedNanos = System.nanoTime();

    public CatalogReader(Shard shard) {
        this.shard = shard;
    }

    /** Drops what was read of a schema, whose catalog's tables have been replaced. */
    public void forget(String schema) {
        sound.remove(schema);
    }

    /** Reads what has changed. A {@code thorough} read also tries damaged catalogs again at once. */
    public Catalogs read(DbConnection db, List<ExistingCatalogTables> catalogs, boolean thorough) {
        Map<String, ExistingCatalogTables> listed = new HashMap<>();
        catalogs.forEach(parts -> listed.put(parts.schema(), parts));
        boolean changed = sound.values()
                .removeIf(schema ->
                        !schema.parts().equals(listed.get(schema.parts().schema())));
        changed |= damaged.keySet().retainAll(listed.keySet());
        CatalogPoll.Result polled = pollSound(db);
        boolean retry = thorough || System.nanoTime() - retriedNanos > RETRY_DAMAGED.toNanos();
        if (retry) {
            retriedNanos = System.nanoTime();
        }
        for (ExistingCatalogTables parts : catalogs) {
            if (!sound.containsKey(parts.schema()) && (retry || !damaged.containsKey(parts.schema()))) {
                changed = true;
                readWhole(db, parts);
            }
        }
        return new Catalogs(
                List.copyOf(sound.values()),
                Map.copyOf(damaged),
                polled.readOnly() || shard.server().settings().replica(),
                polled.sharesStorage(),
                polled.hasSource() || (polled.hadSource() && sound.isEmpty()),
                changed);
    }

    /** Leaves only the schemas whose definitions are as they were. */
    private CatalogPoll.Result pollSound(DbConnection db) {
        List<Schema> before = List.copyOf(sound.values());
        try {
            CatalogPoll.Result polled =
                    CatalogPoll.read(db, before.stream().map(Schema::parts).toList());
            for (int i = 0; i < before.size(); i++) {
                Schema schema = before.get(i);
                CatalogPoll poll = polled.polls().get(i);
                if (poll.definesAs(schema.poll())) {
                    sound.put(schema.parts().schema(), new Schema(schema.parts(), schema.tables(), poll));
                } else {
                    sound.remove(schema.parts().schema());
                }
            }
            return polled;
        } catch (DatabaseException e) {
            if (!isMisshapen(e)) {
                throw e;
            }
            // Reading each schema by itself shows which one it is.
            sound.clear();
            return CatalogPoll.read(db, List.of());
        }
    }

    private void readWhole(DbConnection db, ExistingCatalogTables parts) {
        String schema = parts.schema();
        try {
            parts.requireNoViews();
            parts.requireAll();
            sound.put(
                    schema,
                    db.transaction(() -> new Schema(
                            parts,
                            new TableCatalog(db, shard.name()).inSchema(schema),
                            CatalogPoll.read(db, List.of(parts)).polls().get(0))));
            damaged.remove(schema);
        } catch (RuntimeException e) {
            if (e instanceof DatabaseException failure && !isMisshapen(failure)) {
                throw e;
            }
            damaged.put(schema, "the catalog of schema " + schema + " cannot be used: " + e.getMessage());
        }
    }

    /** Whether a table is missing, or lacks the columns, index or types that the statement takes it to have. */
    private static boolean isMisshapen(DatabaseException e) {
        return e.missingTable()
                || e.code() == 1054
                || e.code() == 1176
                || e.code() == 1242
                || (e.code() == 0 && !e.unreachable());
    }
}
