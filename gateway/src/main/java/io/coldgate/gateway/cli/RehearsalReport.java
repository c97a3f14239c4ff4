package io.coldgate.gateway.cli;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.catalog.ArchivedTable;
import io.coldgate.archive.catalog.FileCatalog;
import io.coldgate.archive.catalog.RehearsalCatalog;
import io.coldgate.archive.catalog.RehearsalCatalog.Entry;
import io.coldgate.archive.catalog.RehearsalCatalog.Tally;
import io.coldgate.archive.catalog.RehearsalCatalog.Verdict;
import io.coldgate.archive.catalog.TableCatalog;
import io.coldgate.archive.shard.Shard;
import io.coldgate.core.table.TableName;
import io.coldgate.gateway.config.Configuration;
import io.coldgate.gateway.text.HumanNumbers;
import java.io.PrintWriter;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the rehearsal has found for a table that awaits its first purge.
 *
 * @param shapes those with findings first
 */
record RehearsalReport(boolean enabled, List<Shape> shapes) {
    private static final Set<Verdict> FINDINGS = EnumSet.of(Verdict.DIFFERENT, Verdict.REFUSED, Verdict.REORDERED);
    private static final Set<Verdict> TIMED = EnumSet.of(Verdict.SAME, Verdict.REORDERED, Verdict.DIFFERENT);
    private static final int MAX_PLAIN_SHAPES = 20;

    /**
     * @param runs by verdict
     * @param mysqlMillis the mean, or null if no run was compared
     * @param notes a note on the last run of each verdict other than SAME
     */
    record Shape(
            String shape,
            Map<String, Long> runs,
            @Nullable Double mysqlMillis,
            @Nullable Double gatewayMillis,
            List<String> notes) {
        static Shape of(List<Entry> entries) {
            List<Tally> tallies = entries.stream().map(Entry::tally).toList();
            Optional<Tally> timed = tallies.stream()
                    .filter(tally -> TIMED.contains(tally.verdict()))
                    .reduce(Tally::plus);
            return new Shape(
                    tallies.get(0).shape().replaceAll("\\p{Cntrl}", " "),
                    tallies.stream()
                            .collect(Collectors.toMap(
                                    tally -> key(tally.verdict()), Tally::runs, Long::sum, TreeMap::new)),
                    timed.map(sum -> sum.mysqlMicros() / 1000.0 / sum.runs()).orElse(null),
                    timed.map(sum -> sum.gatewayMicros() / 1000.0 / sum.runs()).orElse(null),
                    entries.stream()
                            .filter(entry -> entry.tally().verdict() != Verdict.SAME)
                            .map(RehearsalReport::note)
                            .toList());
        }

        long count(Verdict verdict) {
            return runs.getOrDefault(key(verdict), 0L);
        }

        private long findings() {
            return FINDINGS.stream().mapToLong(this::count).sum();
        }

        private long total() {
            return runs.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    /** Null once the table has been purged. */
    static @Nullable RehearsalReport read(Configuration configuration, Shard shard, TableName table) {
        return shard.server()
                .call(db -> {
                    Optional<ArchivedTable> archived = new TableCatalog(db, shard.name()).find(table);
                    if (archived.isPresent() && new FileCatalog(db, archived.get()).purgedTo() > 0) {
                        return Optional.<RehearsalReport>empty();
                    }
                    return Optional.of(new RehearsalReport(
                            configuration.rehearsal() != null,
                            archived.stream()
                                    .flatMap(found -> new RehearsalCatalog(db, found).all().stream())
                                    .collect(Collectors.groupingBy(
                                            entry -> entry.tally().shape()))
                                    .values()
                                    .stream()
                                    .map(Shape::of)
                                    .sorted(Comparator.comparingLong((Shape shape) -> -shape.count(Verdict.DIFFERENT))
                                            .thenComparingLong(shape -> -shape.count(Verdict.REFUSED))
                                            .thenComparingLong(shape -> -shape.findings())
                                            .thenComparingLong(shape -> -shape.total())
                                            .thenComparing(Shape::shape))
                                    .toList()));
                })
                .orElse(null);
    }

    private static String key(Verdict verdict) {
        return verdict.name().toLowerCase(Locale.ROOT);
    }

    private static String words(Verdict verdict) {
        return switch (verdict) {
            case SAME -> "the same";
            case REORDERED -> "in another order";
            case DIFFERENT -> "different";
            case REFUSED -> "refused";
            case TOO_SLOW -> "too slow to compare";
            case CHANGED -> "over changed rows";
        };
    }

    private static String note(Entry entry) {
        String detail = entry.tally().detail().replaceAll("\\p{Cntrl}", " ");
        return HumanNumbers.count(entry.tally().runs()) + " "
                + words(entry.tally().verdict()) + ", last at " + entry.lastAt() + " UTC"
                + (detail.isEmpty() ? "" : ": " + detail);
    }

    void print(PrintWriter out) {
        if (shapes.isEmpty()) {
            out.println("  rehearsal    "
                    + (enabled
                            ? "no read yet; it begins once `coldgate archive` has validated the copy and clients use the gateway"
                            : "off; to try live reads against the copy before the purge, set rehearsal.percent"));
            return;
        }
        out.println("  rehearsal    "
                + HumanNumbers.count(shapes.stream().mapToLong(Shape::total).sum(), "read") + " of "
                + HumanNumbers.count(shapes.size(), "shape") + ": "
                + Stream.of(Verdict.values())
                        .map(verdict -> Map.entry(
                                verdict,
                                shapes.stream()
                                        .mapToLong(shape -> shape.count(verdict))
                                        .sum()))
                        .filter(sum -> sum.getValue() > 0)
                        .map(sum -> HumanNumbers.count(sum.getValue()) + " " + words(sum.getKey()))
                        .collect(joining(", ")));
        long shown = shapes.stream().filter(shape -> shape.findings() > 0).count() + MAX_PLAIN_SHAPES;
        for (Shape shape : shapes.stream().limit(shown).toList()) {
            out.println("    " + shape.shape());
            out.println("      " + HumanNumbers.count(shape.total(), "read")
                    + (shape.mysqlMillis() == null
                            ? ""
                            : String.format(
                                    Locale.ROOT,
                                    ", %.1f ms now, %.1f ms with the archive",
                                    shape.mysqlMillis(),
                                    shape.gatewayMillis())));
            shape.notes().forEach(note -> out.println("      " + note));
        }
        if (shapes.size() > shown) {
            out.println("    and " + (shapes.size() - shown) + " more without findings, which --json lists");
        }
    }
}
