package io.coldgate.execution.table;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.schema.SchemaMismatchException;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks that the table on the server still fits one layout, for the statements that use that layout. */
public final class SchemaDriftCheck {
    private final CatalogPolling polling;
    private final TableObserver observer;
    private final SchemaChangeResolver resolver;
    private final AutoIncrementCheck autoIncrement;
    private final ArchivedTable table;
    private final LayoutRefCount refCount = new LayoutRefCount();

    /** The last observation that found nothing wrong. */
    private volatile @Nullable TableObservation cleared;

    /** @param table with the layout that statements work from */
    SchemaDriftCheck(
            CatalogPolling polling,
            TableObserver observer,
            SchemaChangeResolver resolver,
            AutoIncrementCheck autoIncrement,
            ArchivedTable table) {
        this.polling = polling;
        this.observer = observer;
        this.resolver = resolver;
        this.autoIncrement = autoIncrement;
        this.table = table;
    }

    ArchivedTable table() {
        return table;
    }

    LayoutRefCount refCount() {
        return refCount;
    }

    /** Returns the live table with the archive's column ids, or throws {@link StaleCatalogException} or a refusal. May block. */
    LiveTable requireNoDrift() {
        polling.requireCurrent();
        HeldTableLocks claims = HeldTableLocks.current();
        if (claims != null && !claims.claim(refCount)) {
            throw new StaleCatalogException(table.name());
        }
        Runnable stillWanted = claims == null ? () -> {} : claims::checkWanted;
        try {
            if (table.intent() != null) {
                LiveTable now =
                        claims != null && claims.hasMetadataLock(table.name()) ? observer.readLive(table) : null;
                if (fits(table.layout(), now)) {
                    return requireNonNull(now).as(table.layout());
                }
                resolver.awaitChange(table, stillWanted);
                throw new StaleCatalogException(table.name());
            }
            // DDL through a gateway waits for running statements, so this one may finish with the layout that it began
            // with.
            TableObservation earlier = cleared;
            return liveOf(earlier != null && refCount.isSuperseded() ? earlier : clear(stillWanted));
        } catch (SchemaMismatchException e) {
            throw refusal(e);
        }
    }

    private TableObservation clear(Runnable stillWanted) {
        TableObservation seen = observer.observe();
        if (!isSteady(seen)) {
            // An operator may have dealt with it a moment ago.
            polling.pollNow();
            if (refCount.isSuperseded()) {
                throw new StaleCatalogException(table.name());
            }
            seen = observer.observe();
        }
        SchemaMismatchException mismatch = seen.identity().mismatch();
        if (mismatch != null) {
            throw mismatch;
        }
        if (!isSteady(seen)) {
            resolver.examine(seen, stillWanted);
            throw new StaleCatalogException(table.name());
        }
        cleared = seen;
        return seen;
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isSteady(TableObservation seen) {
        return seen == cleared || (seen.identity().mismatch() == null && seen.fits(table.layout()));
    }

    private LiveTable liveOf(TableObservation seen) {
        return requireNonNull(seen.live()).as(table.layout());
    }

    /** A replica's tombstone could reach the source after its epoch had been settled there, and gateways would miss it. */
    void requireThawable() {
        if (polling.role().isWritableReplicaOf(table)) {
            polling.pollNow();
        }
        if (polling.role().isWritableReplicaOf(table)) {
            throw Refusal.THAW.of(
                    table.name(),
                    "this server is a replica; send it to the source, or if this one has taken its place, run `coldgate adopt`");
        }
    }

    /** Throws a refusal if AUTO_INCREMENT has fallen back into the archived ids. */
    void requireFreshIds(LiveTable live) {
        try {
            autoIncrement.require(table, live);
        } catch (SchemaMismatchException e) {
            throw refusal(e);
        }
    }

    /** The live table, or null if there is any doubt about it. Adds the use that the caller must leave. Never blocks. */
    @Nullable
    LiveTable enterIfSteady(List<LayoutRefCount> entered) {
        TableObservation seen = polling.isCurrent() ? observer.observedNow() : null;
        if (seen == null || table.intent() != null || !isSteady(seen) || !refCount.enter()) {
            return null;
        }
        entered.add(refCount);
        return liveOf(seen);
    }

    static boolean fits(TableLayout layout, @Nullable LiveTable live) {
        return live != null && live.canMoveRows() && layout.differenceFrom(live) == null;
    }

    public static SqlError refusal(SchemaMismatchException mismatch) {
        return Refusal.CHANGED.of(mismatch.table(), mismatch.problem() + "; " + mismatch.remedy());
    }
}
