package io.coldgate.archive.shard;

import static java.util.stream.Collectors.joining;

import io.coldgate.archive.dependents.StoredProgram;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.LiveTable;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.table.TableName;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the configuration says of one table.
 *
 * @param acknowledged stored programs that the operator accepts will stop working, or see hot rows alone
 * @param directClients accounts, as {@code user@host}, that the operator accepts will see and change hot rows alone
 * @param fileRows the most rows in one file; wide rows end a file sooner
 */
public record TableSettings(
        TableName name,
        String archiveWhen,
        @Nullable String expireWhen,
        @Nullable String tenant,
        List<String> lookup,
        Set<TableName> acknowledged,
        Set<String> directClients,
        int fileRows) {
    public static final int DEFAULT_FILE_ROWS = 1_000_000;

    /** For a table that is not in the configuration. */
    public static TableSettings defaults(TableName name, @Nullable String tenant) {
        return new TableSettings(name, "FALSE", null, tenant, List.of(), Set.of(), Set.of(), DEFAULT_FILE_ROWS);
    }

    /** These settings under another spelling of the name. */
    public TableSettings named(TableName spelling) {
        return new TableSettings(
                spelling, archiveWhen, expireWhen, tenant, lookup, acknowledged, directClients, fileRows);
    }

    public boolean acknowledges(StoredProgram program) {
        return acknowledged.stream()
                .anyMatch(name -> name.lowerCase().equals(program.name().lowerCase()));
    }

    /** The layout of new files. The table must have a usable key. */
    public TableLayout layoutOf(LiveTable live) {
        Function<List<String>, List<Column>> columns =
                names -> names.stream().map(column -> columnOf(live, column)).toList();
        Set<List<Column>> lookups = new LinkedHashSet<>();
        live.uniqueKeys().stream()
                .filter(key -> !key.columns().isEmpty())
                .forEach(key -> lookups.add(columns.apply(key.columns())));
        Stream.concat(Stream.ofNullable(tenant), lookup.stream())
                .forEach(column -> lookups.add(List.of(columnOf(live, column))));
        return new TableLayout(
                live.name(),
                live.columns(),
                columns.apply(live.usableKey().orElseThrow().columns()),
                tenant == null ? null : columnOf(live, tenant),
                List.copyOf(lookups));
    }

    private Column columnOf(LiveTable live, String column) {
        return live.column(column)
                .orElseThrow(() -> new ConfigurationException(
                        name + " has no column " + column + "; correct its tenant or lookup setting (the columns are "
                                + live.columns().stream().map(Column::name).collect(joining(", ")) + ")"));
    }
}
