package io.coldgate.jobs.load.convert;

import io.coldgate.core.table.Column;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out the whole rows that the table would hold, from the values that a file gives. */
public final class RowCompleter {
    private final FieldMapping mapping;
    private final LoadTable target;
    private final ServerConverter bench;
    private final List<Column> absent;
    private final List<Column> defaulted;
    private final List<Column> stamped;
    private final List<Column> json;

    public RowCompleter(FieldMapping mapping, ServerConverter bench) {
        this.mapping = mapping;
        this.target = mapping.target();
        this.bench = bench;
        this.absent = mapping.absent();
        this.defaulted = absent.stream()
                .filter(column -> target.defaultOf(column) != null)
                .toList();
        this.stamped = absent.stream()
                .filter(column -> target.live().stampedOnUpdate().contains(column.name()))
                .toList();
        this.json = mapping.given().stream().filter(target::isJsonText).toList();
    }

    /** Whether a new row is more than its given values and NULLs. */
    public boolean addsValues() {
        return target.hasRowRules() || !defaulted.isEmpty();
    }

    /**
     * Sets each row's {@link FileRow#whole}, but for those that MySQL would refuse as they stand. No given value may await
     * the server if {@link #addsValues}, or if the row has a stored one.
     *
     * @param stored the row that each updates, if any
     * @param kept those that leave their stored row as it is
     */
    public void complete(List<FileRow> rows, Map<FileRow, @Nullable Object[]> stored, Set<FileRow> kept) {
        boolean rules = target.hasRowRules();
        boolean canAdd = mapping.lacking().isEmpty();
        boolean constant = defaulted.stream().allMatch(target::hasConstantDefault);
        List<FileRow> forServer = new ArrayList<>();
        List<FileRow> awaitingDefaults = new ArrayList<>();
        Set<FileRow> changed = new HashSet<>();
        for (FileRow row : rows) {
            @Nullable Object[] old = stored.isEmpty() ? null : stored.get(row);
            if (old == null ? !canAdd : kept.contains(row)) {
                row.whole = old;
                continue;
            }
            row.whole = old == null ? row.values() : overlaid(old, row);
            if (old != null && !stamped.isEmpty() && !Arrays.deepEquals(old, row.whole)) {
                changed.add(row);
            }
            boolean needsDefaults = old == null && !defaulted.isEmpty();
            if (rules
                    || (!changed.isEmpty() && changed.contains(row))
                    || (needsDefaults && !constant)
                    || !hasValidJson(row)) {
                forServer.add(row);
            } else if (needsDefaults) {
                awaitingDefaults.add(row);
            }
        }
        if (!awaitingDefaults.isEmpty()) {
            forServer.add(awaitingDefaults.get(0));
        }
        if (!forServer.isEmpty()) {
            bench.complete(
                    forServer,
                    (row, column) -> !stored.containsKey(row)
                            ? defaulted.contains(column) ? "DEFAULT" : null
                            : changed.contains(row) && stamped.contains(column)
                                    ? "NOW(" + column.type().scale() + ")"
                                    : null);
        }
        for (FileRow row : awaitingDefaults) {
            @Nullable Object[] model = awaitingDefaults.get(0).whole;
            row.whole = model == null ? null : row.values();
            for (int i = 0; model != null && i < defaulted.size(); i++) {
                row.values()[defaulted.get(i).position()] =
                        model[defaulted.get(i).position()];
            }
        }
    }

    private @Nullable Object[] overlaid(@Nullable Object[] old, FileRow row) {
        @Nullable Object[] merged = old.clone();
        mapping.given().forEach(column -> merged[column.position()] = row.values()[column.position()]);
        return merged;
    }

    private boolean hasValidJson(FileRow row) {
        for (Column column : json) {
            Object value = row.values()[column.position()];
            if (value != null && !(value instanceof byte[] text && JsonText.certainlyValid(text))) {
                return false;
            }
        }
        return true;
    }
}
