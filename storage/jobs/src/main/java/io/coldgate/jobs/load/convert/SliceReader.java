package io.coldgate.jobs.load.convert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.jobs.load.input.BadRow;
import io.coldgate.jobs.load.input.BadValueException;
import io.coldgate.jobs.load.input.RecordField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the records of one slice into rows. */
public final class SliceReader {
    private final FileSlice slice;
    private final FieldMapping mapping;
    private final List<String> names;
    private final int width;
    private final @Nullable FieldParser[] readers;
    private final Map<Column, Function<RecordField[], String>> expressions = new LinkedHashMap<>();
    private final @Nullable FieldParser sourceReader;
    private final RecordField sourceName;
    private final byte[] firstName;

    private final Consumer<BadRow> bad;

    public SliceReader(FileSlice slice, Consumer<BadRow> bad) {
        this.slice = slice;
        this.bad = bad;
        this.mapping = slice.mapping();
        this.names = mapping.header().names();
        this.width = mapping.target().columns().size();
        this.readers = new FieldParser[names.size()];
        Arrays.setAll(readers, field -> reader(mapping.columnAt(field), field));
        this.sourceReader = reader(mapping.source(), -1);
        this.sourceName = new RecordField(mapping.input().name().getBytes(UTF_8), RecordField.Form.BARE);
        this.firstName = names.get(0).getBytes(UTF_8);
        mapping.computed().forEach(column -> expressions.put(column, mapping.expression(column)));
    }

    /** The rows of some of the records. Blank records are no rows. */
    public List<FileRow> read(int from, int to) {
        List<FileRow> rows = new ArrayList<>(to - from);
        slice.forEach(from, to, (record, fields) -> add(record, fields, rows));
        return rows;
    }

    private @Nullable FieldParser reader(@Nullable Column column, int field) {
        return column == null
                ? null
                : new FieldParser(
                        mapping.target(),
                        column,
                        mapping.options(),
                        () -> field < 0
                                ? DateOrderDetector.Order.UNKNOWN
                                : mapping.dateOrders().of(field));
    }

    private void add(int record, RecordField @Nullable [] fields, List<FileRow> rows) {
        // MySQL writes a row of empty strings as a blank record.
        boolean mayBeRow = mapping.header().format().escapes() && fields != null && fields.length == names.size();
        if (fields != null && isBlank(fields) && !mayBeRow) {
            return;
        }
        String problem = fields == null
                ? "text follows a closing quote; double the quotes inside a field, or give --no-quotes"
                : problemOf(fields);
        if (problem != null) {
            bad.accept(slice.bad(record, "", "", problem + slice.hint(record, record + 1)));
        } else {
            convert(record, requireNonNull(fields), rows);
        }
    }

    private static boolean isBlank(RecordField[] fields) {
        for (RecordField field : fields) {
            if (!field.isBlank()) {
                return false;
            }
        }
        return true;
    }

    private @Nullable String problemOf(RecordField[] fields) {
        if (fields.length != names.size()) {
            return mapping.header().format().widths().isEmpty()
                    ? "it has " + fields.length + (fields.length == 1 ? " field" : " fields") + " and should have "
                            + names.size()
                            + (fields.length > names.size() ? "; quote a field that has the delimiter in it" : "")
                    : "it does not fit --widths";
        }
        for (int field = 0; field < fields.length; field++) {
            if (readers[field] == null
                    && names.get(field).isBlank()
                    && !fields[field].isBlank()
                    && !mapping.options().ignored().contains("")) {
                return "field " + (field + 1) + " has a value and no name; name it, or give --ignore ''";
            }
        }
        boolean header = fields.length > 1
                && Arrays.equals(fields[0].text(), firstName)
                && Stream.of(fields)
                        .map(field -> field.string().strip())
                        .toList()
                        .equals(names);
        return header ? "it is a header, not a row" : null;
    }

    private void convert(int record, RecordField[] fields, List<FileRow> rows) {
        FileRow row = new FileRow(record, new Object[width]);
        Column column = null;
        try {
            for (int field = 0; field < fields.length; field++) {
                FieldParser reader = readers[field];
                if (reader != null) {
                    column = requireNonNull(mapping.columnAt(field));
                    if (reader.takesText()) {
                        mapping.header().ambiguities().requireNone(fields, fields[field], reader.keepsNullWord());
                    }
                    row.values()[column.position()] = reader.read(fields[field]);
                }
            }
            if (sourceReader != null) {
                column = requireNonNull(mapping.source());
                row.values()[column.position()] = sourceReader.read(sourceName);
            }
            if (!expressions.isEmpty()) {
                row.expressions = new ArrayList<>();
                for (Map.Entry<Column, Function<RecordField[], String>> computed : expressions.entrySet()) {
                    column = computed.getKey();
                    row.expressions.add(computed.getValue().apply(fields));
                }
            }
            rows.add(row);
        } catch (BadValueException e) {
            Column faulty = requireNonNull(column);
            int field = mapping.fieldOf(faulty);
            bad.accept(slice.bad(
                    record,
                    faulty.name(),
                    (field < 0 ? sourceName : fields[field]).string(),
                    requireNonNull(e.getMessage())));
        }
    }
}
