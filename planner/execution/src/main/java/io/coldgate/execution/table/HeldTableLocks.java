package io.coldgate.execution.table;

import io.coldgate.core.table.TableName;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the statement on this worker thread has claimed: the table layouts that it works from, for which DDL through a
 * gateway must wait, and the tables whose metadata locks its session holds.
 */
public final class HeldTableLocks implements AutoCloseable {
    private static final ThreadLocal<@Nullable HeldTableLocks> CURRENT = new ThreadLocal<>();

    private final Runnable stillWanted;
    private final Set<LayoutRefCount> layouts = new HashSet<>();
    private final Set<TableName> locked = new HashSet<>();

    private HeldTableLocks(Runnable stillWanted) {
        this.stillWanted = stillWanted;
    }

    /**
     * Collects this thread's claims until it is closed.
     *
     * @param stillWanted throws if the statement has been killed
     */
    public static HeldTableLocks open(Runnable stillWanted) {
        HeldTableLocks claims = new HeldTableLocks(stillWanted);
        CURRENT.set(claims);
        return claims;
    }

    /** Null on a thread that is not answering a statement. */
    static @Nullable HeldTableLocks current() {
        return CURRENT.get();
    }

    /** Gives up the layouts that this thread's statement has used so far. */
    public static void releaseLayouts() {
        HeldTableLocks claims = current();
        if (claims != null) {
            claims.layouts.forEach(LayoutRefCount::leave);
            claims.layouts.clear();
        }
    }

    /** Returns false if the gateway has a newer layout. */
    boolean claim(LayoutRefCount layout) {
        return layouts.contains(layout) || (layout.enter() && layouts.add(layout));
    }

    public void noteMetadataLock(TableName table) {
        locked.add(table);
    }

    boolean hasMetadataLock(TableName table) {
        return locked.contains(table);
    }

    void checkWanted() {
        stillWanted.run();
    }

    @Override
    public void close() {
        releaseLayouts();
        CURRENT.remove();
    }
}
