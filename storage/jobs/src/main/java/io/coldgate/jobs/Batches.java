package io.coldgate.jobs;

import io.coldgate.archive.rowid.RowIdSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Splits a set of row ids into batches. */
public final class Batches {
    private Batches() {}

    public static void of(RowIdSet rows, int size, Consumer<List<Long>> work) {
        List<Long> batch = new ArrayList<>();
        rows.stream().forEachOrdered(rowId -> {
            batch.add(rowId);
            if (batch.size() == size) {
                work.accept(batch);
                batch.clear();
            }
        });
        if (!batch.isEmpty()) {
            work.accept(batch);
        }
    }
}
