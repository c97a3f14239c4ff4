package io.coldgate.storage.job;

import io.coldgate.storage.catalog.RowSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Cuts a set of rows into lists. */
final class Batches {
    private Batches() {}

    static void of(RowSet rows, int size, Consumer<List<Long>> work) {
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
