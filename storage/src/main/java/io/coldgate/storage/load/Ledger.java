package io.coldgate.storage.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.catalog.CatalogTables;
import io.coldgate.storage.job.Grants;
import io.coldgate.storage.mysql.Database;
import io.coldgate.storage.mysql.DatabaseException;
import io.coldgate.storage.value.RowHasher;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * How far each file is loaded. A slice's transaction writes it, so a load resumes exactly where it stopped.
 *
 * <p>A file is known by its name and its first row, wherever it lies. It counts as loaded up to its mark if the bytes
 * before the mark still have their hash.
 */
public final class Ledger {
    /**
     * A place between two records.
     *
     * @param bytes of the text, unzipped and as UTF-8
     * @param digest of those bytes
     */
    public record Mark(long bytes, long lines, long digest, boolean finished) {}

    private record Entry(Mark mark, long options) {}

    private final LoadTable target;
    private final String table;
    private final long tableId;

    public Ledger(Database db, LoadTable target) {
        this.target = target;
        this.table = CatalogTables.sql(target.name().schema(), CatalogTables.PREFIX + "loads");
        this.tableId = hash(target.name().name());
        try {
            db.update("CREATE TABLE IF NOT EXISTS " + table + """
                     (table_hash BIGINT NOT NULL, name_hash BIGINT NOT NULL, opening_hash BIGINT NOT NULL,
                    location TEXT NOT NULL, options_hash BIGINT NOT NULL, byte_count BIGINT NOT NULL, line_count BIGINT NOT NULL,
                    content_hash BIGINT NOT NULL, finished BOOL NOT NULL, PRIMARY KEY (table_hash, name_hash, opening_hash))
                    ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin""");
        } catch (DatabaseException e) {
            throw e.denied()
                    ? Grants.needed(
                            db, "CREATE, INSERT, UPDATE, DELETE", target.name().schema())
                    : e;
        }
    }

    private static long hash(Object value) {
        return RowHasher.hashBytes(value.toString().getBytes(UTF_8));
    }

    private String ofName(Binding file) {
        return " FROM " + table + " WHERE table_hash = " + tableId + " AND name_hash = "
                + hash(file.input().name());
    }

    /** For a table that has no row, and so none from any file. */
    public void forgetAll(Database db) {
        db.update("DELETE FROM " + table + " WHERE table_hash = " + tableId);
    }

    /** Makes the file load from its start. */
    public void forget(Database db, Binding file) {
        db.update(
                "DELETE" + ofName(file) + " AND (opening_hash = ? OR location = ?)",
                file.header().opening(),
                file.input().location());
    }

    /** Opens the file at the first row that is not loaded. */
    public Slicer open(Database db, Binding file, int sliceRows, Consumer<String> note) {
        // A file that was stopped by a bad row may have been saved anew since, with another first line.
        Entry entry = db
                .list(
                        "SELECT byte_count, line_count, content_hash, finished, options_hash" + ofName(file)
                                + " AND (opening_hash = ? OR location = ? AND NOT finished) ORDER BY finished",
                        row -> new Entry(
                                new Mark(row.getLong(1), row.getLong(2), row.getLong(3), row.getBoolean(4)),
                                row.getLong(5)),
                        file.header().opening(),
                        file.input().location())
                .stream()
                .findFirst()
                .orElse(null);
        String label = file.input().label();
        if (entry != null && (!file.keyed() || entry.options() == hash(file.options()))) {
            Slicer slicer = at(file, sliceRows, unread -> unread.skipTo(entry.mark()));
            if (slicer != null) {
                note.accept(label
                        + (slicer.atEnd()
                                ? " is loaded already; --again loads it once more"
                                : ": going on after line " + entry.mark().lines()));
                return slicer;
            }
        }
        if (entry != null && !file.keyed()) {
            throw new ColdgateException("the first " + entry.mark().lines() + " lines of " + label
                    + " were loaded and have changed since, and without the key of " + target.name()
                    + " its rows cannot replace those; to add every row of the file, give --again");
        }
        if (file.keyed()) {
            forget(db, file);
        }
        return requireNonNull(at(file, sliceRows, unread -> {
            unread.skipHeader();
            return true;
        }));
    }

    private static @Nullable Slicer at(Binding file, int sliceRows, Predicate<Slicer> move) {
        Slicer slicer = new Slicer(file, sliceRows);
        boolean there = false;
        try {
            there = move.test(slicer);
            return there ? slicer : null;
        } finally {
            if (!there) {
                slicer.close();
            }
        }
    }

    /** Part of the slice's transaction. */
    public void record(Database db, Slice slice) {
        Binding file = slice.binding();
        Mark mark = slice.end();
        db.update(
                "REPLACE INTO " + table + " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                tableId,
                hash(file.input().name()),
                file.header().opening(),
                file.input().location(),
                hash(file.options()),
                mark.bytes(),
                mark.lines(),
                mark.digest(),
                mark.finished());
    }
}
