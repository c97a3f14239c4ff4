package io.coldgate.jobs.snapshot;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.mysql.Sql;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.Charsets;
import io.coldgate.core.value.ColumnType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Whether an export's columns are a table's, and which of them may not have come out exactly. */
public final class ExportSchema {
    /** The kinds of column whose export AWS does not describe fully. */
    public enum Unverified {
        BIT,
        /** TINYINT(1), which a driver may have read as true or false. */
        BOOLEAN,
        /** Text that is not in UTF-8 or ASCII. */
        CHARSET,
        /** Also a zero DATETIME, for which the format has no place. */
        DATE,
        FLOAT,
        GEOMETRY,
        JSON,
        TIME,
        TIMESTAMP;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** MariaDB's JSON is LONGTEXT. */
    private static final Map<String, String> SYNONYMS =
            Map.of("integer", "int", "numeric", "decimal", "json", "longtext", "geomcollection", "geometrycollection");

    private ExportSchema() {}

    static void requireSame(SnapshotExport export, TableLayout layout, JsonNode mappings) {
        List<String> problems = new ArrayList<>();
        Set<Column> unseen = new LinkedHashSet<>(layout.columns());
        for (JsonNode mapping : mappings) {
            String name = mapping.path("columnName").asText();
            String type = mapping.path("originalType").asText();
            Column column = layout.column(name);
            if (column == null) {
                problems.add("the table has no column " + Sql.name(name));
            } else if (!bare(type).equals(bare(column.type().declared()))) {
                problems.add("column " + column.sql() + " was " + type + " and is now "
                        + column.type().declared());
            }
            unseen.remove(column);
        }
        unseen.forEach(column -> problems.add("the export has no column " + column.sql()));
        if (!problems.isEmpty()) {
            throw new ExportException("the schema of " + layout.name() + " does not match " + export + ": "
                    + String.join(", ", problems) + "; export a new snapshot, or use `coldgate archive`");
        }
    }

    private static String bare(String type) {
        String name = type.toLowerCase(Locale.ROOT).replaceFirst("(?s)[ (].*", "");
        return SYNONYMS.getOrDefault(name, name);
    }

    /**
     * Throws unless the operator has acknowledged each kind that the table has.
     *
     * @param withZeroDates the DATETIME columns in which an exported NULL may have been a zero date
     */
    public static void requireAcknowledged(
            TableLayout layout, Set<Column> withZeroDates, Set<Unverified> acknowledged) {
        List<Column> doubtful = layout.columns().stream()
                .filter(column -> kindOf(column, withZeroDates).anyMatch(kind -> !acknowledged.contains(kind)))
                .toList();
        if (!doubtful.isEmpty()) {
            throw new ConfigurationException("how RDS exports "
                    + doubtful.stream()
                            .map(column -> column.sql() + " " + column.type().declared()
                                    + (kindOf(column, withZeroDates).anyMatch(Unverified.CHARSET::equals)
                                            ? " in " + column.type().charset()
                                            : ""))
                            .collect(joining(", "))
                    + " of " + layout.name()
                    + " is unverified, and MySQL has no rows to compare with; check some values, then add --acknowledge "
                    + layout.columns().stream()
                            .flatMap(column -> kindOf(column, withZeroDates))
                            .distinct()
                            .sorted()
                            .map(Unverified::toString)
                            .collect(joining(",")));
        }
    }

    private static Stream<Unverified> kindOf(Column column, Set<Column> withZeroDates) {
        ColumnType type = column.type();
        return Stream.ofNullable(
                switch (type.family()) {
                    case BIT, DATE, FLOAT, GEOMETRY, JSON, TIME, TIMESTAMP ->
                        Unverified.valueOf(type.family().name());
                    case INTEGER -> type.declared().startsWith("tinyint(1)") ? Unverified.BOOLEAN : null;
                    case TEXT, ENUM, SET ->
                        Charsets.isUtf8(type.charset()) || type.charset().equals("ascii") ? null : Unverified.CHARSET;
                    case DATETIME -> withZeroDates.contains(column) ? Unverified.DATE : null;
                    case DECIMAL, DOUBLE, YEAR, BINARY -> null;
                });
    }
}
