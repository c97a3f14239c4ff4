package io.coldgate.gateway.cli;

import io.coldgate.core.error.ConfigurationException;
import io.coldgate.jobs.load.input.LoadOptions;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;

/** The options of {@code coldgate load} that say what a file's content means. */
final class LoadFlags {
    @CommandLine.Option(
            names = "--delimiter",
            paramLabel = "CHAR",
            description = "Between fields, or `tab` (default: whichever of , ; | and tab the header has).")
    @Nullable
    String delimiter;

    @CommandLine.Option(names = "--no-quotes", description = "A quote is an ordinary character.")
    boolean noQuotes;

    @CommandLine.Option(
            names = "--quotes",
            description = "Fields may be in quotes (the default, but for tabs with --escapes).")
    boolean quotes;

    @CommandLine.Option(
            names = "--escapes",
            description = "Read MySQL's backslash escapes, as SELECT ... INTO OUTFILE writes them.")
    boolean escapes;

    @CommandLine.Option(
            names = "--no-escapes",
            description = "A backslash is an ordinary character, even where it looks like an escape.")
    boolean noEscapes;

    @CommandLine.Option(
            names = "--widths",
            paramLabel = "N",
            split = ",",
            description = "Fields have these fixed widths, in characters.")
    List<Integer> widths = new ArrayList<>();

    @CommandLine.Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "Of files without a byte-order mark (default: UTF-8).")
    String encoding = "UTF-8";

    @CommandLine.Option(names = "--skip-lines", paramLabel = "N", description = "Pass over each file's first N lines.")
    int skipLines;

    @CommandLine.Option(
            names = "--columns",
            paramLabel = "NAME",
            split = ",",
            description = "The files have no header, and these fields.")
    List<String> columns = new ArrayList<>();

    @CommandLine.Option(names = "--map", paramLabel = "FIELD=COLUMN", description = "Load this field into that column.")
    Map<String, String> mapping = new LinkedHashMap<>();

    @CommandLine.Option(names = "--ignore", paramLabel = "FIELD", description = "Do not load this field.")
    List<String> ignored = new ArrayList<>();

    @CommandLine.Option(
            names = "--set",
            paramLabel = "COLUMN=SQL",
            description = "Compute a column from other columns, and from fields as @field.")
    Map<String, String> computed = new LinkedHashMap<>();

    @CommandLine.Option(
            names = "--source-column",
            paramLabel = "COLUMN",
            description = "Put the file's name in this column.")
    @Nullable
    String sourceColumn;

    @CommandLine.Option(
            names = "--if-newer",
            paramLabel = "COLUMN",
            description = "Keep the stored row unless this column is higher in the file.")
    @Nullable
    String versionColumn;

    @CommandLine.Option(
            names = "--null",
            paramLabel = "TEXT",
            description = "The field that stands for NULL (default: \\N).")
    @Nullable
    String nullText;

    @CommandLine.Option(
            names = "--decimal-mark",
            paramLabel = "CHAR",
            description = "A point or a comma; the other may then group thousands.")
    @Nullable
    Character decimalMark;

    @CommandLine.Option(
            names = "--date-format",
            paramLabel = "FORMAT",
            description = "As for STR_TO_DATE, such as %%d/%%m/%%Y. May be given several times.")
    List<String> dateFormats = new ArrayList<>();

    @CommandLine.Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            description = "Of the times in the files (default: the server's).")
    @Nullable
    String timeZone;

    @CommandLine.Option(
            names = "--round",
            description = "Store a value with more digits than its column has as MySQL would.")
    boolean round;

    LoadOptions options() {
        String mark = delimiter == null ? null : delimiter.replaceFirst("(?i)^(tab|\\\\t)$", "\t");
        require(
                mark == null || mark.matches("[\\p{ASCII}&&[^\"\\r\\n]]"),
                "--delimiter must be one ASCII character other than a quote, or `tab`");
        require(mark == null || widths.isEmpty(), "--delimiter and --widths cannot be combined; give one");
        require(
                widths.stream().allMatch(width -> width > 0) && skipLines >= 0,
                "--widths must be above 0, and --skip-lines cannot be negative");
        require(
                widths.isEmpty() || columns.isEmpty() || widths.size() == columns.size(),
                "--widths and --columns differ in length; give a name for each width");
        require(
                decimalMark == null || decimalMark == '.' || decimalMark == ',',
                "--decimal-mark must be a point or a comma");
        require(
                !escapes || (widths.isEmpty() && !"\\".equals(mark)),
                "--escapes needs a delimiter other than a backslash, and no --widths");
        return new LoadOptions(
                new LoadOptions.Syntax(
                        charset(),
                        mark == null ? null : mark.charAt(0),
                        either("quotes", quotes, noQuotes),
                        either("escapes", escapes, noEscapes),
                        widths,
                        skipLines),
                new LoadOptions.ValueFormat(nullText, decimalMark, dateFormats, timeZone, round),
                columns.stream().map(String::strip).toList(),
                mapping,
                ignored,
                computed,
                sourceColumn,
                versionColumn);
    }

    /** Null if neither the option nor its opposite is given. */
    private static @Nullable Boolean either(String option, boolean yes, boolean no) {
        require(!(yes && no), "--" + option + " and --no-" + option + " cannot be combined; give one");
        return (yes || no) ? yes : null;
    }

    /** Takes MySQL's names too. Its latin1 is Windows-1252. */
    private Charset charset() {
        try {
            return Charset.forName(
                    encoding.replaceFirst("(?i)^utf8mb[34]$", "UTF-8").replaceFirst("(?i)^latin-?1$", "windows-1252"));
        } catch (IllegalArgumentException e) {
            throw new ConfigurationException(
                    "there is no encoding " + encoding + "; give one such as UTF-8, windows-1252 or UTF-16LE");
        }
    }

    private static void require(boolean holds, String message) {
        if (!holds) {
            throw new ConfigurationException(message);
        }
    }
}
