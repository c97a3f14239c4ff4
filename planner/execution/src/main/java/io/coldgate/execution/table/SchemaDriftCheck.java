package io.coldgate.execution.table;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.execution.table.TableTracker.Observation;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks, for the statements that work from one layout of a table, that the table on the server still fits it. */
public final class SchemaDriftCheck {
    private final TableTracker watch;
    private final ArchivedTable table;
    private final LayoutRefCount use = new LayoutRefCount();

    /** The last look that found nothing wrong. */
    private volatile @Nullable Observation cleared;

    /** @param table with the layout that statements work from */
    SchemaDriftCheck(TableTracker watch, ArchivedTable table) {
        this.watch = watch;
        this.table = table;
    }

    ArchivedTable table() {
        return table;
    }

    LayoutRefCount use() {
        return use;
    }

    /** Returns the live table with the archive's column ids, or throws {@link StaleCatalogException} or a refusal. May block. */
    LiveTable requireNone() {
        watch.polling().requireCurrent();
        TableClaims claims = TableClaims.current();
        if (claims != null && !claims.claim(use)) {
            throw new StaleCatalogException(table.name());
        }
        Runnable stillWanted = claims == null ? () -> {} : claims::checkWanted;
        try {
            if (table.intent() != null) {
                LiveTable now = claims != null && claims.hasMetadataLock(table.name()) ? watch.readLive(table) : null;
                if (fits(table.layout(), now)) {
                    return requireNonNull(now).as(table.layout());
                }
                watch.awaitChange(table, stillWanted);
                throw new StaleCatalogException(table.name());
            }
            // A change through a gateway waits for a statement that has begun, which may therefore finish as it began.
            Observation earlier = cleared;
            return liveOf(earlier != null && use.isSuperseded() ? earlier : clear(stillWanted));
        } catch (SchemaMismatchException e) {
            throw refusal(e);
        }
    }

    private Observation clear(Runnable stillWanted) {
        Observation seen = watch.observe();
        if (!isSteady(seen)) {
            // An operator may have dealt with it a moment ago.
            watch.polling().pollNow();
            if (use.isSuperseded()) {
                throw new StaleCatalogException(table.name());
            }
            seen = watch.observe();
        }
        SchemaMismatchException mismatch = seen.identity().mismatch();
        if (mismatch != null) {
            throw mismatch;
        }
        if (!isSteady(seen)) {
            watch.examine(seen, stillWanted);
            throw new StaleCatalogException(table.name());
        }
        cleared = seen;
        return seen;
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isSteady(Observation seen) {
        return seen == cleared || (seen.identity().mismatch() == null && seen.fits(table.layout()));
    }

    private LiveTable liveOf(Observation seen) {
        return requireNonNull(seen.live()).as(table.layout());
    }

    /** Throws a refusal if AUTO_INCREMENT has fallen back into the archived ids. */
    void requireFreshIds(LiveTable live) {
        try {
            watch.requireFreshIds(table, live);
        } catch (SchemaMismatchException e) {
            throw refusal(e);
        }
    }

    /** The live table, or null if there is any doubt about it. Adds the use that the caller must leave. Never blocks. */
    @Nullable
    LiveTable enterIfSteady(List<LayoutRefCount> entered) {
        Observation seen = watch.polling().isCurrent() ? watch.observedNow() : null;
        if (seen == null || table.intent() != null || !isSteady(seen) || !use.enter()) {
            return null;
        }
        entered.add(use);
        return liveOf(seen);
    }

    static boolean fits(TableLayout layout, @Nullable LiveTable live) {
        return live != null && live.canMoveRows() && layout.differenceFrom(live) == null;
    }

    public static SqlError refusal(SchemaMismatchException mismatch) {
        return Refusal.CHANGED.of(mismatch.table(), mismatch.problem() + "; " + mismatch.remedy());
    }
}
