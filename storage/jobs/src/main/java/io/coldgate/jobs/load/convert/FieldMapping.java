package io.coldgate.jobs.load.convert;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.table.Column;
import io.coldgate.jobs.load.input.BadRow;
import io.coldgate.jobs.load.input.FileHeader;
import io.coldgate.jobs.load.input.InputFile;
import io.coldgate.jobs.load.input.LoadOptions;
import io.coldgate.jobs.load.input.RecordField;
import io.coldgate.sql.stored.NameScanner;
import io.coldgate.sql.stored.NameScanner.UserVariable;
import java.nio.charset.Charset;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What each field of one file means for the table. */
public final class FieldMapping {
    private final LoadTable target;
    private final LoadOptions options;
    private final InputFile input;
    private final FileHeader header;
    private final Map<Column, String> computed = new LinkedHashMap<>();
    private final Set<String> referenced = new HashSet<>();

    /** By field; null where it goes to no column. */
    private final @Nullable Column[] columns;

    private final List<Column> given = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private final @Nullable Column source;
    private final @Nullable Column version;
    private final DateOrderDetector dateOrders = new DateOrderDetector(this);
    private final boolean repeatable;

    /** Reads the file's header, and throws unless every field is accounted for. */
    public FieldMapping(LoadTable target, LoadOptions options, InputFile input) {
        this.target = target;
        this.options = options;
        this.input = input;
        options.mapping().values().forEach(name -> named("--map", name));
        options.computed().forEach((name, expression) -> {
            computed.put(named("--set", name), expression);
            fieldsIn(expression).forEach(field -> referenced.add(loose(field.name())));
        });
        this.source = options.sourceColumn() == null ? null : named("--source-column", options.sourceColumn());
        this.version = options.versionColumn() == null ? null : named("--if-newer", options.versionColumn());
        this.header = FileHeader.find(input, options, name -> columnOf(name) != null || isLeftOut(name));
        this.columns = new Column[header.names().size()];
        for (int field = 0; field < columns.length; field++) {
            bind(field, header.names().get(field));
        }
        if (source != null) {
            if (given.contains(source) || computed.containsKey(source)) {
                throw refusal("has a value for " + source.name() + ", which is also the --source-column; give --ignore "
                        + source.name());
            }
            given.add(source);
        }
        given.addAll(computed.keySet());
        requireEnough();
        this.repeatable = keyed() && !ComputedKeys.areNondeterministic(target, computed);
        if (header.titleLines() > 0) {
            notes.add(input.label() + ": the header is line " + header.lines()
                    + ", and the lines above it are not loaded");
        }
    }

    /** An expression of {@code --set} refers to a field as to a user variable. */
    private List<UserVariable> fieldsIn(String expression) {
        return NameScanner.userVariables(expression, target.version());
    }

    /** The same for names that differ in case, or in what parts their words. */
    private static String loose(String name) {
        return Normalizer.normalize(name, Normalizer.Form.NFKC)
                .strip()
                .toLowerCase(Locale.ROOT)
                .replaceAll("[\\s_-]+", "_");
    }

    private Column named(String option, String name) {
        Column column = target.column(name.strip());
        if (column == null || target.isGenerated(column)) {
            throw new ConfigurationException(option + " names " + name + ", which is no column of " + target.name()
                    + " that takes a value; its columns are "
                    + target.columns().stream().map(Column::name).collect(joining(", ")));
        }
        return column;
    }

    private @Nullable Column columnOf(String field) {
        for (Map.Entry<String, String> mapped : options.mapping().entrySet()) {
            if (loose(mapped.getKey()).equals(loose(field))) {
                return target.column(mapped.getValue().strip());
            }
        }
        List<Column> alike = target.columns().stream()
                .filter(column -> loose(column.name()).equals(loose(field)))
                .toList();
        return alike.size() == 1 ? alike.get(0) : target.column(field.strip());
    }

    private boolean isIgnored(String field) {
        return options.ignored().stream().anyMatch(name -> loose(name).equals(loose(field)));
    }

    private boolean isLeftOut(String field) {
        return isIgnored(field) || referenced.contains(loose(field));
    }

    private void bind(int field, String name) {
        Column column = columnOf(name);
        if (isIgnored(name)
                || name.isBlank()
                || (referenced.contains(loose(name)) && (column == null || computed.containsKey(column)))) {
            return;
        }
        if (column == null) {
            throw refusal("has a field " + BadRow.quote(name) + ", and " + target.name() + " has no such column; "
                    + (name.indexOf('\uFFFD') >= 0
                            ? "name the file's encoding with --encoding"
                            : "give --map " + BadRow.quote(name + "=COLUMN") + " or --ignore " + BadRow.quote(name)));
        }
        if (target.isGenerated(column)) {
            notes.add(input.label() + ": " + column.name() + " is a generated column, so its field is not loaded");
        } else if (given.contains(column) || computed.containsKey(column)) {
            throw refusal(
                    given.contains(column)
                            ? "has two fields for column " + column.name()
                                    + "; rename one, or name all with --columns and --skip-lines"
                            : "has a field for " + column.name() + ", which --set computes without it; use it as @"
                                    + column.name() + ", or give --ignore");
        } else {
            columns[field] = column;
            given.add(column);
        }
    }

    private void requireEnough() {
        for (String field : referenced) {
            if (header.names().stream().map(FieldMapping::loose).noneMatch(field::equals)) {
                throw refusal("has no field " + BadRow.quote(field) + ", which --set refers to");
            }
        }
        if (given.isEmpty()) {
            throw refusal("has no field that goes to a column");
        }
        if (version != null && !(keyed() && given.contains(version))) {
            throw refusal("must have the table's key and " + version.name() + " for --if-newer");
        }
        if (!keyed() && !lacking().isEmpty()) {
            throw refusal("has no field for " + lacking().get(0).name()
                    + ", which is NOT NULL and has no default; give --map or --set");
        }
    }

    private ColdgateException refusal(String problem) {
        return new ColdgateException(input.label() + " " + problem);
    }

    /** The columns without which the file cannot add a row. */
    List<Column> lacking() {
        return absent().stream()
                .filter(column -> !column.nullable()
                        && target.defaultOf(column) == null
                        && !column.equals(target.autoIncrementColumn()))
                .toList();
    }

    /** The columns that could take a value and get none. */
    public List<Column> absent() {
        return target.columns().stream()
                .filter(column -> !given.contains(column) && !target.isGenerated(column))
                .toList();
    }

    /** Whether its rows can name stored ones. Otherwise each is new. */
    public boolean keyed() {
        return !target.key().isEmpty() && given.containsAll(target.key());
    }

    /** Whether its rows get the same keys each time that it is loaded. */
    public boolean repeatable() {
        return repeatable;
    }

    /** Whether what a row becomes depends on the stored one. */
    public boolean merges() {
        return keyed() && (version != null || !absent().isEmpty());
    }

    /** The columns that get a value, those that are computed last. */
    public List<Column> given() {
        return given;
    }

    public @Nullable Column version() {
        return version;
    }

    public InputFile input() {
        return input;
    }

    /** What the operator should know of how the file is read. */
    public List<String> notes() {
        return notes;
    }

    public LoadTable target() {
        return target;
    }

    public LoadOptions options() {
        return options;
    }

    public FileHeader header() {
        return header;
    }

    DateOrderDetector dateOrders() {
        return dateOrders;
    }

    Charset encoding() {
        return options.syntax().encoding();
    }

    int width() {
        return Math.max(columns.length, target.columns().size());
    }

    @Nullable
    Column columnAt(int field) {
        return columns[field];
    }

    @Nullable
    Column source() {
        return source;
    }

    public Set<Column> computed() {
        return computed.keySet();
    }

    /** The field that a column takes or is first computed from; -1 if there is none. */
    int fieldOf(Column column) {
        return fieldsIn(computed.getOrDefault(column, "")).stream()
                .map(field -> fieldNamed(loose(field.name())))
                .findFirst()
                .orElseGet(() -> Arrays.asList(columns).indexOf(column));
    }

    private int fieldNamed(String looseName) {
        return header.names().stream().map(FieldMapping::loose).toList().indexOf(looseName);
    }

    /** Gives a computed column's expression, with a record's fields in it. */
    Function<RecordField[], String> expression(Column column) {
        String expression = requireNonNull(computed.get(column));
        List<UserVariable> references = fieldsIn(expression);
        int[] fields = references.stream()
                .mapToInt(field -> fieldNamed(loose(field.name())))
                .toArray();
        boolean emptyIsNull = target.emptyIsNull(column);
        byte[] nullMark = options.valueFormat().nullMark();
        return record -> {
            StringBuilder sql = new StringBuilder("(");
            int done = 0;
            for (int i = 0; i < fields.length; i++) {
                sql.append(expression, done, references.get(i).start()).append(' ');
                RecordField field = record[fields[i]];
                header.ambiguities().requireNone(record, field, column.nullable());
                String text = FieldParser.decode(field.text());
                if (field.isNull(nullMark)
                        || (emptyIsNull && (text.isBlank() || Arrays.equals(field.text(), nullMark)))) {
                    sql.append("NULL ");
                } else {
                    LoadTable.quote(sql, text);
                }
                done = references.get(i).end();
            }
            return sql.append(expression, done, expression.length())
                    .append("\n)")
                    .toString();
        };
    }
}
