package io.coldgate.jobs.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.CatalogTables;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.mysql.DatabaseException;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.access.Grants;
import io.coldgate.jobs.load.convert.FieldMapping;
import io.coldgate.jobs.load.convert.FilePosition;
import io.coldgate.jobs.load.convert.FileSlice;
import io.coldgate.jobs.load.convert.FileSlicer;
import io.coldgate.jobs.load.convert.LoadTable;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Records how far each file is loaded. A slice's transaction writes it, so a load resumes exactly where it stopped.
 *
 * <p>A file is known by its path, or in another folder by its name and its first row. Its mark is the position up to
 * which it is loaded, and is trusted only if the bytes before it still have the recorded hash.
 */
public final class LoadLedger {

    /** @param numbered whether a row before the mark took the next id, although the file has a field for it */
    private record Entry(FilePosition mark, long options, boolean numbered) {}

    private final LoadTable target;
    private final String table;
    private final long tableId;
    private final boolean again;

    /** @param again whether files are to load although an earlier command has loaded them */
    public LoadLedger(DbConnection db, LoadTable target, boolean again) {
        this.again = again;
        this.target = target;
        this.table = CatalogTables.sql(target.name().schema(), CatalogTables.PREFIX + "loads");
        this.tableId = hash(target.name().name());
        CatalogTables.requireNoViews(db, target.name().schema());
        try {
            db.update("CREATE TABLE IF NOT EXISTS " + table + """
                     (table_hash BIGINT NOT NULL, name_hash BIGINT NOT NULL, opening_hash BIGINT NOT NULL,
                    location TEXT NOT NULL, options_hash BIGINT NOT NULL, byte_count BIGINT NOT NULL, line_count BIGINT NOT NULL,
                    content_hash BIGINT NOT NULL, finished BOOL NOT NULL, numbered BOOL NOT NULL,
                    repeating BOOL NOT NULL, PRIMARY KEY (table_hash, name_hash, opening_hash))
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

    /** A WHERE clause for the file's entry. It takes the file's location as its one argument. */
    private String of(FieldMapping file) {
        return " WHERE table_hash = " + tableId + " AND name_hash = "
                + hash(file.input().name()) + " AND (opening_hash = "
                + file.header().opening() + " OR location = ?)";
    }

    /** Throws if two files would share an entry, since a later run could not tell their rows apart. */
    public static void requireDistinct(Collection<FieldMapping> files) {
        Map<Map.Entry<String, Long>, FieldMapping> seen = new HashMap<>();
        for (FieldMapping file : files) {
            FieldMapping alike =
                    seen.put(Map.entry(file.input().name(), file.header().opening()), file);
            if (alike != null && !(alike.repeatable() && file.repeatable())) {
                throw new ColdgateException(
                        alike.input().label() + " and " + file.input().label()
                                + " have the same name and first row, and no key; leave one out if it is a copy, or rename it");
            }
        }
    }

    /** For a table that has no row, and so none from any file. */
    public void forgetAll(DbConnection db) {
        db.update("DELETE FROM " + table + " WHERE table_hash = " + tableId);
    }

    /** Makes the files load from their start, unless a run that was told so has stopped halfway. */
    public void repeat(DbConnection db, Collection<FieldMapping> files) {
        files.forEach(file -> db.update(
                "DELETE FROM " + table + of(file) + " AND NOT repeating",
                file.input().location()));
    }

    /**
     * Call this once every file is loaded. It updates them all in one transaction, or a kill would leave some to be
     * repeated.
     */
    public void finish(DbConnection db, Collection<FieldMapping> files) {
        db.inTransaction(() -> files.forEach(file -> db.update(
                "UPDATE " + table + " SET repeating = FALSE" + of(file),
                file.input().location())));
    }

    private @Nullable Entry entryOf(DbConnection db, FieldMapping file) {
        return db
                .list(
                        "SELECT byte_count, line_count, content_hash, finished, options_hash, numbered FROM " + table
                                + of(file) + " ORDER BY opening_hash = ? DESC",
                        row -> new Entry(
                                new FilePosition(row.getLong(1), row.getLong(2), row.getLong(3), row.getBoolean(4)),
                                row.getLong(5),
                                row.getBoolean(6)),
                        file.input().location(),
                        file.header().opening())
                .stream()
                .findFirst()
                .orElse(null);
    }

    /** Whether the file's rows up to its mark are stored under their keys, and will not be loaded again. */
    private boolean staysLoaded(DbConnection db, FieldMapping file) {
        Entry entry = entryOf(db, file);
        if (entry == null
                || !file.keyed()
                || entry.options() != hash(file.options().fingerprint())) {
            return false;
        }
        try (FileSlicer slicer = at(file, 1, unread -> unread.skipTo(entry.mark()))) {
            return slicer != null;
        }
    }

    /**
     * Opens the file at the first row that is not loaded.
     *
     * @param later the files that follow it in the command
     */
    public FileSlicer open(
            DbConnection db, FieldMapping file, Collection<FieldMapping> later, int sliceRows, Consumer<String> note) {
        Entry entry = entryOf(db, file);
        boolean wouldDouble = entry != null && (!file.repeatable() || entry.numbered());
        String label = file.input().label();
        if (entry != null
                && (wouldDouble || entry.options() == hash(file.options().fingerprint()))) {
            FileSlicer slicer = at(file, sliceRows, unread -> unread.skipTo(entry.mark()));
            if (slicer != null) {
                note.accept(label
                        + (slicer.atEnd()
                                ? " is loaded already; --again loads it once more"
                                : ": going on after line " + entry.mark().lines()));
                return slicer;
            }
        }
        if (entry != null && wouldDouble && !again) {
            throw new ColdgateException("the first " + entry.mark().lines() + " lines of " + label
                    + " were loaded and have changed since, and without the key of " + target.name()
                    + " its rows cannot replace those; to add every row of the file, give --again");
        }
        if (entry != null) {
            for (FieldMapping other : file.keyed() ? later : List.<FieldMapping>of()) {
                if (staysLoaded(db, other)) {
                    throw new ColdgateException(
                            label + " must load from its start, and would replace rows of "
                                    + other.input().label()
                                    + ", which comes after it and is loaded already; load them all anew with --again, or name it alone");
                }
            }
            db.update("DELETE FROM " + table + of(file), file.input().location());
        }
        return requireNonNull(at(file, sliceRows, unread -> {
            unread.skipHeader();
            return true;
        }));
    }

    private static @Nullable FileSlicer at(FieldMapping file, int sliceRows, Predicate<FileSlicer> move) {
        FileSlicer slicer = new FileSlicer(file, sliceRows);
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
    public void record(DbConnection db, FileSlice slice, boolean numbered) {
        FieldMapping file = slice.mapping();
        FilePosition mark = slice.end();
        boolean before = db.number(
                        "SELECT MAX(numbered) FROM " + table
                                + " WHERE table_hash = ? AND name_hash = ? AND opening_hash = ? FOR UPDATE",
                        tableId,
                        hash(file.input().name()),
                        file.header().opening())
                != 0;
        db.update(
                "REPLACE INTO " + table + " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                tableId,
                hash(file.input().name()),
                file.header().opening(),
                file.input().location(),
                hash(file.options().fingerprint()),
                mark.bytes(),
                mark.lines(),
                mark.digest(),
                mark.finished(),
                numbered || before,
                again);
    }
}
