package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** All that a JDBC caller can see of a statement's result. */
public record Answer(int error, String message, List<String> columns, List<List<String>> rows) {
    static Answer of(SQLException failure) {
        return new Answer(failure.getErrorCode(), failure.getMessage(), List.of(), List.of());
    }

    static Answer of(ResultSet result, boolean binary) throws SQLException {
        ResultSetMetaData meta = result.getMetaData();
        List<String> columns = new ArrayList<>();
        for (int i = 1; i <= meta.getColumnCount(); i++) {
            columns.add(meta.getColumnLabel(i) + " " + meta.getColumnTypeName(i) + " scale " + meta.getScale(i));
        }
        List<List<String>> rows = new ArrayList<>();
        while (result.next()) {
            List<String> row = new ArrayList<>();
            for (int i = 1; i <= columns.size(); i++) {
                row.add(binary && meta.getColumnTypeName(i).contains("INT") ? result.getString(i) : value(result, i));
            }
            rows.add(row);
        }
        return new Answer(0, "", columns, rows);
    }

    /** The bytes as they came, so that nothing hides behind the driver's conversions. */
    private static String value(ResultSet result, int column) throws SQLException {
        byte[] bytes = result.getBytes(column);
        if (bytes == null) {
            return null;
        }
        String text = new String(bytes, UTF_8);
        return text.chars().anyMatch(c -> c < ' ' || c == 0xFFFD)
                ? "0x" + HexFormat.of().formatHex(bytes)
                : text;
    }

    public boolean refused() {
        return message.startsWith("Coldgate: ");
    }

    /** How this differs from the twin's answer; empty if it does not. */
    public Optional<String> differenceFrom(Answer twin, boolean ordered) {
        if (error != twin.error) {
            return Optional.of("error " + error + " " + message + ", but the twin: " + twin.error + " " + twin.message);
        }
        if (!columns.equals(twin.columns)) {
            return Optional.of("columns " + columns + ", but the twin: " + twin.columns);
        }
        List<String> ours = lines(ordered);
        List<String> theirs = twin.lines(ordered);
        return IntStream.range(0, Math.max(ours.size(), theirs.size()))
                .filter(i ->
                        i >= ours.size() || i >= theirs.size() || !ours.get(i).equals(theirs.get(i)))
                .mapToObj(i -> "row " + i + " of " + ours.size() + " is " + shown(ours, i) + ", but the twin's, of "
                        + theirs.size() + ": " + shown(theirs, i))
                .findFirst();
    }

    private List<String> lines(boolean ordered) {
        Stream<String> lines = rows.stream()
                .map(row -> row.stream()
                        .map(value -> value == null ? "NULL" : "'" + value + "'")
                        .collect(joining(",")));
        return (ordered ? lines : lines.sorted()).toList();
    }

    private static String shown(List<String> lines, int index) {
        return index >= lines.size()
                ? "absent"
                : lines.get(index).substring(0, Math.min(500, lines.get(index).length()));
    }
}
