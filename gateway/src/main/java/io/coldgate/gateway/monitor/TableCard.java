package io.coldgate.gateway.monitor;

import io.coldgate.archive.catalog.TableTotals;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.text.HumanNumbers;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * One table on the page, over all its shards.
 *
 * @param shards those that need attention first
 */
record TableCard(
        String name,
        boolean refused,
        List<Figure> figures,
        @Nullable SizeChart chart,
        List<Row> shards) {
    /** @param series names the line of the chart that it belongs to, if any */
    record Figure(String title, String value, String detail, String series) {}

    record Row(String shard, String hot, String archive, StatusBadge job, StatusBadge validation) {
        static Row of(TableReport table) {
            return new Row(
                    table.shard(),
                    HumanNumbers.bytes(table.totals().hotBytes()),
                    HumanNumbers.bytes(table.totals().archiveBytes()),
                    StatusBadge.ofJob(table),
                    StatusBadge.ofValidation(table));
        }

        boolean needsAttention() {
            return job.tone().needsAttention() || validation.tone().needsAttention();
        }
    }

    static TableCard of(TableName name, List<TableReport> shards) {
        return new TableCard(
                name.toString(),
                shards.stream().anyMatch(TableReport::refused),
                figures(shards),
                SizeChart.of(shards),
                shards.stream()
                        .map(Row::of)
                        .sorted(Comparator.comparing(row -> !row.needsAttention()))
                        .toList());
    }

    /** Of any tables together. */
    static List<Figure> figures(List<TableReport> tables) {
        long copied = sum(tables, TableTotals::copiedRows);
        List<Double> savings = tables.stream()
                .map(TableReport::monthlySavingDollars)
                .filter(Objects::nonNull)
                .toList();
        return List.of(
                new Figure(
                        "In MySQL",
                        HumanNumbers.bytes(sum(tables, TableTotals::hotBytes)),
                        "about " + HumanNumbers.count(sum(tables, TableTotals::hotRows), "row"),
                        "hot"),
                new Figure(
                        "In the archive",
                        HumanNumbers.bytes(sum(tables, TableTotals::archiveBytes)),
                        HumanNumbers.count(sum(tables, TableTotals::archivedRows), "row") + " in "
                                + HumanNumbers.count(sum(tables, TableTotals::files), "file")
                                + (copied == 0 ? "" : "; " + HumanNumbers.count(copied) + " more to purge"),
                        "archive"),
                new Figure(
                        "Saving a month",
                        savings.isEmpty()
                                ? "Unknown"
                                : PageFormats.dollars(savings.stream()
                                        .mapToDouble(Double::doubleValue)
                                        .sum()),
                        savings.size() == tables.size() || savings.isEmpty()
                                ? condition(tables)
                                : "leaving out what is not known",
                        ""));
    }

    /** What must happen before the saving is real. */
    private static String condition(List<TableReport> tables) {
        if (tables.stream().noneMatch(TableReport::awaitsReclaim)) {
            return "at list prices";
        }
        return tables.stream().anyMatch(table -> table.reclaimedRows() > 0)
                ? "some of it after the next reclaim"
                : "once the space is reclaimed";
    }

    private static long sum(List<TableReport> tables, ToLongFunction<TableTotals> figure) {
        return tables.stream().map(TableReport::totals).mapToLong(figure).sum();
    }
}
