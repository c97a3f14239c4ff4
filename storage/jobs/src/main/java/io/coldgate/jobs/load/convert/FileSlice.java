package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import de.siegmar.fastcsv.reader.CsvParseException;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.table.Column;
import io.coldgate.jobs.load.input.BadRow;
import io.coldgate.jobs.load.input.RecordField;
import io.coldgate.jobs.load.input.RecordFormat;
import java.util.Iterator;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Some whole records of a file, which are converted by one thread and stored in one transaction.
 *
 * @param starts where each record starts in the text, and where the last ends
 * @param lines the line that each record starts on
 * @param end how far the file is loaded once this is
 */
public record FileSlice(FieldMapping mapping, byte[] text, int[] starts, long[] lines, FilePosition end) {
    /** Takes records. */
    interface Sink {
        /** The fields are null for a record with text after a closing quote. */
        void accept(int record, RecordField @Nullable [] fields);
    }

    public int size() {
        return lines.length;
    }

    /** The same slice, for when its text is put aside or fetched again. */
    public FileSlice withText(byte[] other) {
        return new FileSlice(mapping, other, starts, lines, end);
    }

    void forEach(int from, int to, Sink sink) {
        RecordFormat format = mapping.header().format();
        Iterator<RecordField[]> records = null;
        for (int record = from; record < to; record++) {
            if (!format.widths().isEmpty()) {
                sink.accept(record, format.cut(text, starts[record], starts[record + 1]));
                continue;
            }
            records = records == null ? format.split(text, starts[record], starts[to]) : records;
            RecordField[] fields;
            try {
                fields = records.hasNext() ? records.next() : null;
            } catch (CsvParseException e) {
                fields = null;
                records = null;
            }
            sink.accept(record, fields);
        }
        if (records != null && records.hasNext()) {
            throw new ColdgateException(mapping.input().label() + " has unbalanced quotes between lines " + lines[from]
                    + " and " + lines[to - 1] + "; correct them, or give --no-quotes" + hint(from, to));
        }
    }

    /** The end of a message about these records, which cannot be split as they should. */
    String hint(int from, int to) {
        return mapping.header().ambiguities().hintFor(text, starts[from], starts[to]);
    }

    /** A record that cannot be loaded, with what it has for the columns at fault. */
    public BadRow bad(int record, List<Column> columns, String reason) {
        StringJoiner value = new StringJoiner(", ");
        forEach(
                record,
                record + 1,
                (unused, fields) -> columns.stream()
                        .mapToInt(mapping::fieldOf)
                        .filter(field -> fields != null && field >= 0 && field < fields.length)
                        .forEach(field -> value.add(requireNonNull(fields)[field].string())));
        return bad(record, columns.stream().map(Column::name).collect(joining(", ")), value.toString(), reason);
    }

    BadRow bad(int record, String column, String value, String reason) {
        String whole = new String(text, starts[record], starts[record + 1] - starts[record], UTF_8);
        return new BadRow(
                mapping.input().label(),
                lines[record],
                column,
                value,
                reason,
                whole.replaceFirst("(\\r\\n|\\r|\\n)\\z", ""));
    }
}
