package io.coldgate.archive.schema;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableMap;
import java.util.stream.IntStream;

/**
 * How many stored columns a server's InnoDB tables have. MariaDB counts instant changes of columns only for the whole
 * server, and this shows how many of them added or dropped one. The tables are summed in groups, to keep the record small.
 * The first group is the archived table alone.
 *
 * @param lastId the highest id that is counted
 * @param tables how many tables and partitions each group has
 */
public record ColumnCounts(
        @JsonProperty("lastId") long lastId,
        @JsonProperty("tables") List<Integer> tables,
        @JsonProperty("columns") List<Integer> columns) {
    private static final int GROUPS = 32;

    /** @param own the archived table's ids */
    static ColumnCounts of(NavigableMap<Long, Integer> columnsById, List<Long> own, long lastId) {
        int[] tables = new int[GROUPS];
        int[] columns = new int[GROUPS];
        columnsById.headMap(lastId, true).forEach((id, count) -> {
            int group = own.contains(id) ? 0 : 1 + (int) (id % (GROUPS - 1));
            tables[group]++;
            columns[group] += count;
        });
        return new ColumnCounts(
                lastId,
                Arrays.stream(tables).boxed().toList(),
                Arrays.stream(columns).boxed().toList());
    }

    /**
     * How many ALTER statements would explain the changes since these counts. That is one for each group that has
     * changed, since one statement may have made all of a group's changes. A group that has lost a table is ignored.
     */
    int changesIn(NavigableMap<Long, Integer> columnsById, List<Long> own) {
        ColumnCounts now = of(columnsById, own, lastId);
        return (int) IntStream.range(0, GROUPS)
                .filter(group -> tables.get(group).equals(now.tables.get(group)))
                .filter(group -> !columns.get(group).equals(now.columns.get(group)))
                .count();
    }
}
