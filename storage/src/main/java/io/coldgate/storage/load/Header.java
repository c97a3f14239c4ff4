package io.coldgate.storage.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import de.siegmar.fastcsv.reader.CsvParseException;
import io.coldgate.storage.ColdgateException;
import io.coldgate.storage.value.RowHasher;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The names of a file's fields, and where its rows begin.
 *
 * @param bytes how many come before the first row
 * @param lines how many come before the first row
 * @param titleLines how many of those were passed over unasked
 * @param opening a hash of the file's start, up to the end of its first row's line
 */
record Header(RecordFormat format, List<String> names, int bytes, int lines, int titleLines, long opening) {
    static final int SEARCH_BYTES = 256 << 10;
    private static final int SEARCH_LINES = 50;
    private static final Pattern LINE = Pattern.compile("[^\\r\\n]*+(?:\\r\\n|\\r|\\n)|[^\\r\\n]++");

    /** The header is the first of the lines that name the most columns, with whichever delimiter makes them do so. */
    static Header find(InputFile input, LoadOptions options, Predicate<String> known) {
        byte[] start;
        try (InputStream in = input.text(options.syntax().encoding())) {
            start = in.readNBytes(SEARCH_BYTES);
        } catch (IOException e) {
            throw input.unreadable(e);
        }
        LoadOptions.Syntax syntax = options.syntax();
        List<Integer> ends = Stream.concat(
                        Stream.of(0),
                        LINE.matcher(new String(start, ISO_8859_1))
                                .results()
                                .limit((long) syntax.skipLines() + SEARCH_LINES)
                                .map(MatchResult::end))
                .toList();
        int first = syntax.skipLines();
        if (first >= ends.size() - 1) {
            throw new ColdgateException(input.label()
                    + (first == 0
                            ? " is empty; leave it out"
                            : " has no line near its start after the " + first + " to skip; correct --skip-lines"));
        }
        Header best = null;
        long bestScore = 0;
        boolean named = !options.columns().isEmpty();
        for (int line = first; line < (named ? first + 1 : ends.size() - 1); line++) {
            for (char delimiter :
                    syntax.delimiter() == null ? ",\t;|".toCharArray() : new char[] {syntax.delimiter()}) {
                int from = ends.get(line);
                int to = ends.get(line + 1);
                RecordFormat format = new RecordFormat(
                        delimiter,
                        syntax.quotes() && syntax.widths().isEmpty(),
                        !named && isSpaced(new String(start, from, to - from, ISO_8859_1), delimiter),
                        syntax.widths());
                List<String> fields = fields(format, start, from, to);
                long score = named
                        ? (fields.size() == options.columns().size() ? 2 : 1)
                        : fields.stream().filter(known).count();
                if (score > bestScore) {
                    int rows = named ? line : line + 1;
                    long opening = RowHasher.hashBytes(
                            RecordFormat.trimmed(start, 0, ends.get(Math.min(rows + 1, ends.size() - 1))));
                    int titles = (int) IntStream.range(first, line)
                            .filter(above ->
                                    RecordFormat.trimmed(start, ends.get(above), ends.get(above + 1)).length > 0)
                            .count();
                    best = new Header(
                            format, named ? options.columns() : fields, ends.get(rows), rows, titles, opening);
                    bestScore = score;
                }
            }
        }
        if (best == null || (best.bytes == SEARCH_BYTES && !named)) {
            throw notFound(input, new String(start, ends.get(first), ends.get(first + 1) - ends.get(first), UTF_8));
        }
        return best;
    }

    private static boolean isSpaced(String line, char delimiter) {
        String body = line.stripTrailing();
        return delimiter != ' '
                && delimiter != '\t'
                && body.indexOf(delimiter) >= 0
                && IntStream.range(0, body.length() - 1)
                        .allMatch(i -> body.charAt(i) != delimiter || body.charAt(i + 1) == ' ');
    }

    private static List<String> fields(RecordFormat format, byte[] text, int from, int to) {
        try {
            byte[][] fields =
                    format.widths().isEmpty() ? format.split(text, from, to).next() : format.cut(text, from, to);
            return Stream.of(fields)
                    .map(field -> new String(field, UTF_8).strip())
                    .toList();
        } catch (CsvParseException e) {
            return List.of();
        }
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
