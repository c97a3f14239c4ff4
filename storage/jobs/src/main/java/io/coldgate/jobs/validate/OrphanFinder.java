package io.coldgate.jobs.validate;

import io.coldgate.archive.catalog.ArchiveFile;
import io.coldgate.archive.dependents.ParentLookup;
import io.coldgate.archive.scan.StoredFile;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.value.Tuple;
import io.coldgate.jobs.compare.Difference;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Finds the archived rows that one foreign key has no parent for, a file at a time. */
final class OrphanFinder {
    private static final int MAX_REMEMBERED = 100_000;

    private final DbConnection db;
    private final ParentLookup parents;
    private final VisibleArchivedRows served;
    /** References whose parent was found for an earlier file. */
    private final Set<Tuple> found = new HashSet<>();

    OrphanFinder(DbConnection db, ParentLookup parents, VisibleArchivedRows served) {
        this.db = db;
        this.parents = parents;
        this.served = served;
    }

    void check(ArchiveFile file, StoredFile stored, Consumer<Difference> report) {
        Set<Tuple> asked = new HashSet<>();
        Set<Tuple> missing = new HashSet<>();
        Runnable ask = () -> {
            missing.addAll(parents.missing(db, asked));
            asked.removeAll(missing);
            if (found.size() + asked.size() > MAX_REMEMBERED) {
                found.clear();
            }
            found.addAll(asked);
            asked.clear();
        };
        served.forEach(stored, parents.columns(), (row, rowId) -> {
            Tuple reference = parents.referenceIn(row);
            if (reference != null && !found.contains(reference) && !missing.contains(reference)) {
                asked.add(reference);
            }
            if (asked.size() == MAX_REMEMBERED) {
                ask.run();
            }
        });
        ask.run();
        if (!missing.isEmpty()) {
            served.forEach(stored, served.layout().columns(), (row, rowId) -> {
                if (missing.contains(parents.referenceIn(row)) && served.stillHas(rowId)) {
                    report.accept(Difference.of(
                            Difference.Problem.ORPHAN,
                            served.layout(),
                            row,
                            null,
                            served.layout().hasher().hash(row),
                            file.name(),
                            parents.key().name()));
                }
            });
        }
    }
}
