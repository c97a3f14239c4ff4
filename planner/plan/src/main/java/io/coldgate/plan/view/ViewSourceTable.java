package io.coldgate.plan.view;

import io.coldgate.core.table.LiveTable;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A table that a view reads.
 *
 * @param names of all its columns, in the order of a row image in the binlog
 */
public record ViewSourceTable(LiveTable live, List<String> names) {
    /** -1 if it has no such column. */
    int position(String column) {
        return IntStream.range(0, names.size())
                .filter(i -> names.get(i).equalsIgnoreCase(column))
                .findFirst()
                .orElse(-1);
    }
}
