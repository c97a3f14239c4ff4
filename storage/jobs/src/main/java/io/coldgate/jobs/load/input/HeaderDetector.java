package io.coldgate.jobs.load.input;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import de.siegmar.fastcsv.reader.CsvParseException;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.value.RowHasher;
import io.coldgate.jobs.load.input.RecordFormat.Escaping;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds the header and the format of a file from its first bytes. */
final class HeaderDetector {
    private static final int SEARCH_LINES = 50;
    private static final int SAMPLE_RECORDS = 1000;
    private static final Pattern LINE = Pattern.compile("[^\\r\\n]*+(?:\\r\\n|\\r|\\n)|[^\\r\\n]++");
    private static final Pattern LINE_BREAK = Pattern.compile("\\r\\n|\\r|\\n");

    private final InputFile input;
    private final LoadOptions options;
    private final LoadOptions.Syntax syntax;
    private final byte[] start;

    /** Whether these bytes are all of the file. */
    private final boolean whole;

    /** Where each line starts, and where the last ends. */
    private final List<Integer> starts;

    HeaderDetector(InputFile input, LoadOptions options, byte[] start) {
        this.input = input;
        this.options = options;
        this.syntax = options.syntax();
        this.start = start;
        this.whole = start.length < FileHeader.SEARCH_BYTES;
        this.starts = Stream.concat(
                        Stream.of(0),
                        LINE.matcher(new String(start, ISO_8859_1)).results().map(MatchResult::end))
                .toList();
    }

    FileHeader find(Predicate<String> known) {
        int first = syntax.skipLines();
        if (first >= starts.size() - 1) {
            throw new ColdgateException(input.label()
                    + (first == 0
                            ? " is empty; leave it out"
                            : " has no line near its start after the " + first + " to skip; correct --skip-lines"));
        }
        FileHeader header = options.columns().isEmpty() ? search(first, known) : withoutNames(first);
        requireKnownQuoting(header);
        return header;
    }

    /** The header is the first of the records that name the most columns, in whichever format makes them do so. */
    private FileHeader search(int first, Predicate<String> known) {
        Supplier<FileHeader> best = null;
        long bestScore = 0;
        for (int i = first; i < Math.min(first + SEARCH_LINES, starts.size() - 1); i++) {
            int line = i;
            String text = lineAt(line);
            for (RecordFormat format : formats(text.endsWith("\r\n"), delimiter -> isSpaced(text, delimiter))) {
                RecordField[] fields =
                        records(format, line, 1).stream().findFirst().orElse(new RecordField[0]);
                List<String> names =
                        Stream.of(fields).map(field -> field.string().strip()).toList();
                long score = names.stream().filter(known).count();
                int rows = lineAfter(format, line, fields);
                if (score > bestScore && rows >= 0 && rows < starts.size() - (whole ? 0 : 1)) {
                    int titles = (int) IntStream.range(first, line)
                            .filter(above -> !lineAt(above).isBlank())
                            .count();
                    best = () -> header(format, names, rows, titles);
                    bestScore = score;
                }
            }
        }
        if (best == null) {
            throw notFound(input, new String(lineAt(first).getBytes(ISO_8859_1), UTF_8));
        }
        return best.get();
    }

    /** The line after a record, whose fields may have line breaks of their own. Negative if the record does not end. */
    private int lineAfter(RecordFormat format, int line, RecordField[] fields) {
        if (format.escapes()) {
            int from = starts.get(line);
            return Collections.binarySearch(
                    starts, new EscapedRecordReader(format, start, from, start.length).endOfRecord(from, whole));
        }
        return line
                + 1
                + Stream.of(fields)
                        .mapToInt(field -> (int)
                                LINE_BREAK.matcher(field.string()).results().count())
                        .sum();
    }

    /** The first format in which the most records, from the first on, have a field for each of {@code --columns}. */
    private FileHeader withoutNames(int first) {
        boolean crlf = mayEndLinesInCrlf(first);
        RecordFormat best = formats(crlf, delimiter -> false).stream()
                .max(Comparator.comparingLong(format -> fittingRecords(format, first)))
                .orElseThrow();
        return header(best, options.columns(), first, 0);
    }

    /** MySQL escapes only the first character of a line ending, so a value may hold what looks like the other ending. */
    private boolean mayEndLinesInCrlf(int first) {
        String last = lineAt(starts.size() - 2);
        if (whole && last.endsWith("\n")) {
            return last.endsWith("\r\n");
        }
        List<String> lines = IntStream.range(first, starts.size() - 1)
                .mapToObj(this::lineAt)
                .filter(line -> line.endsWith("\n"))
                .toList();
        long crlf = lines.stream().filter(line -> line.endsWith("\r\n")).count();
        // With one column, no count of fields would show a wrong choice.
        return crlf > (options.columns().size() == 1 ? lines.size() / 2 : 0);
    }

    /** Records that all fit count as the most, since a wrong line ending may cut one record into two that fit. */
    private long fittingRecords(RecordFormat format, int first) {
        List<RecordField[]> sample = records(format, first, SAMPLE_RECORDS);
        long fitting = sample.stream()
                .takeWhile(fields -> fields.length == options.columns().size())
                .count();
        return fitting > 0 && fitting == sample.size() ? Long.MAX_VALUE : fitting;
    }

    /**
     * The formats that the options leave open, the likeliest first. By default MySQL writes tabs, and no quotes.
     *
     * @param crlf whether lines may end in a carriage return and a line feed
     */
    private List<RecordFormat> formats(boolean crlf, Predicate<Character> spaced) {
        List<RecordFormat> formats = new ArrayList<>();
        List<Character> delimiters = syntax.delimiter() != null
                ? List.of(syntax.delimiter())
                : syntax.hasEscapes() ? List.of('\t', ',', ';', '|') : List.of(',', '\t', ';', '|');
        for (char delimiter : delimiters) {
            if (!syntax.hasEscapes()) {
                formats.add(new RecordFormat(
                        delimiter,
                        syntax.mayQuote() && syntax.widths().isEmpty(),
                        spaced.test(delimiter),
                        syntax.widths(),
                        Escaping.NONE));
                continue;
            }
            boolean open = delimiter == '\t' && syntax.quotes() == null;
            for (boolean quotes : open ? List.of(false, true) : List.of(syntax.mayQuote())) {
                for (Escaping lines :
                        crlf ? List.of(Escaping.CRLF_LINES, Escaping.LF_LINES) : List.of(Escaping.LF_LINES)) {
                    formats.add(new RecordFormat(delimiter, quotes, false, List.of(), lines));
                }
            }
        }
        return formats;
    }

    /** Between tabs, MySQL takes quotes for part of a value unless it is told otherwise, and other programs do not. */
    private void requireKnownQuoting(FileHeader header) {
        RecordFormat format = header.format();
        if (syntax.quotes() != null) {
            return;
        }
        if (format.escapes() && !format.quotes()) {
            requireNoEnclosedColumn(header);
        } else if (!format.escapes() && format.quotes() && format.delimiter() == '\t') {
            requireNoQuotesBesideNull(header);
        }
    }

    /** A bare {@code \N} suggests a file for LOAD DATA, which would keep the quotes that this format drops. */
    private void requireNoQuotesBesideNull(FileHeader header) {
        List<RecordField> fields = records(header.format(), header.lines(), SAMPLE_RECORDS).stream()
                .flatMap(Stream::of)
                .toList();
        if (fields.stream().anyMatch(field -> field.form() == RecordField.Form.QUOTED)
                && fields.stream()
                        .anyMatch(field -> field.form() == RecordField.Form.BARE
                                && Arrays.equals(field.text(), RecordField.BACKSLASH_N))) {
            throw new ColdgateException(input.label()
                    + " has tabs and \\N, as MySQL's files do, so its quotes may be part of the values;"
                    + " give --quotes if they are not, or else --no-quotes, and for a file from MySQL also --escapes");
        }
    }

    /** MySQL's ENCLOSED BY puts all of a column's values in quotes, which the file's format would now store with them. */
    private void requireNoEnclosedColumn(FileHeader header) {
        RecordFormat format = header.format();
        List<RecordField[]> sample = records(format, header.lines(), SAMPLE_RECORDS);
        for (int i = 0; i < header.names().size(); i++) {
            int index = i;
            List<String> values = sample.stream()
                    .filter(fields -> index < fields.length && fields[index].form() != RecordField.Form.NULL)
                    .map(fields -> fields[index].string())
                    .toList();
            if (!values.isEmpty()
                    && values.stream()
                            .allMatch(value -> value.length() > 1 && value.startsWith("\"") && value.endsWith("\""))) {
                throw new ColdgateException(input.label() + " has quotes around the values of "
                        + BadRow.quote(header.names().get(i))
                        + ", which may be part of them; give --quotes if they are not, or else --no-quotes");
            }
        }
    }

    private FileHeader header(RecordFormat format, List<String> names, int rows, int titles) {
        long opening =
                RowHasher.hashBytes(RecordFormat.trimmed(start, 0, starts.get(Math.min(rows + 1, starts.size() - 1))));
        return new FileHeader(
                format,
                new AmbiguousFields(options, format, records(format, rows, SAMPLE_RECORDS)),
                names,
                starts.get(rows),
                rows,
                titles,
                opening);
    }

    /** The first records from this line on, up to one that cannot be read or that the search bytes cut short. */
    private List<RecordField[]> records(RecordFormat format, int line, int most) {
        if (!format.widths().isEmpty()) {
            return IntStream.range(line, Math.min(line + most, starts.size() - 1))
                    .mapToObj(i -> format.cut(start, starts.get(i), starts.get(i + 1)))
                    .toList();
        }
        List<RecordField[]> records = new ArrayList<>();
        Iterator<RecordField[]> all = format.split(start, starts.get(line), start.length);
        try {
            while (records.size() < most && all.hasNext()) {
                records.add(all.next());
            }
            // A first record that is cut short still tells its delimiter, but not whether its line ending is right.
            boolean cut = !whole && records.size() < most && records.size() > (format.escapes() ? 0 : 1);
            return cut ? records.subList(0, records.size() - 1) : records;
        } catch (CsvParseException e) {
            return records;
        }
    }

    private String lineAt(int line) {
        return new String(start, starts.get(line), starts.get(line + 1) - starts.get(line), ISO_8859_1);
    }

    private static boolean isSpaced(String line, char delimiter) {
        String body = line.stripTrailing();
        return delimiter != ' '
                && delimiter != '\t'
                && body.indexOf(delimiter) >= 0
                && IntStream.range(0, body.length() - 1)
                        .allMatch(i -> body.charAt(i) != delimiter || body.charAt(i + 1) == ' ');
    }

    private static ColdgateException notFound(InputFile input, String firstLine) {
        String problem = firstLine.startsWith("PK\3\4")
                ? "is a workbook or a zip file; save it as CSV"
                : firstLine.indexOf(0) >= 0
                        ? "is not UTF-8 text; name its encoding with --encoding, such as UTF-16LE"
                        : "has no line near its start that names a column of the table (the first is "
                                + BadRow.quote(firstLine.strip())
                                + "); give --delimiter, --widths or --map, or name the fields with --columns if it has no header";
        return new ColdgateException(input.label() + " " + problem);
    }
}
