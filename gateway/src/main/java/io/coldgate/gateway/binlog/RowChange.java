package io.coldgate.gateway.binlog;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One row of a row event. An insert has no image before, and a delete none after. */
public record RowChange(@Nullable RowImage before, @Nullable RowImage after) {
    /** False only for an update that is known to leave the column as it was. */
    public boolean changes(int column) {
        return before == null
                || after == null
                || (after.has(column)
                        && !(before.has(column) && Objects.deepEquals(before.value(column), after.value(column))));
    }

    public List<RowImage> images() {
        return before == null
                ? List.of(requireNonNull(after))
                : after == null ? List.of(before) : List.of(before, after);
    }
}
