package io.coldgate.jobs.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import de.siegmar.fastcsv.writer.CsvWriter;
import de.siegmar.fastcsv.writer.LineDelimiter;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.jobs.load.input.BadRow;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where bad rows go: to a CSV file that is added to, or nowhere, so that the first stops the load. */
public final class RejectFile {
    private final @Nullable Path file;

    public RejectFile(@Nullable Path file) {
        this.file = file;
    }

    /** Throws the first of them, unless there is a file. */
    public void permit(List<BadRow> rows) {
        if (file == null && !rows.isEmpty()) {
            throw new ColdgateException(Collections.min(rows, Comparator.comparingLong(BadRow::line))
                            .message()
                    + ". Run the command again to go on; with --rejects FILE it sets bad rows aside");
        }
    }

    /** Before the slice commits, so that a kill can repeat a line but not lose one. */
    public void write(List<BadRow> rows) {
        permit(rows);
        if (file == null || rows.isEmpty()) {
            return;
        }
        boolean empty = file.toFile().length() == 0;
        try (CsvWriter csv = CsvWriter.builder()
                .lineDelimiter(LineDelimiter.LF)
                .build(file, UTF_8, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            if (empty) {
                csv.writeRecord("file", "line", "column", "value", "reason", "record");
            }
            rows.stream()
                    .sorted(Comparator.comparingLong(BadRow::line))
                    .forEach(row -> csv.writeRecord(
                            row.file(),
                            Long.toString(row.line()),
                            row.column(),
                            row.value(),
                            row.reason(),
                            row.record()));
        } catch (IOException | UncheckedIOException e) {
            throw new ColdgateException(
                    "cannot write " + file + " (" + ColdgateException.reason(e) + "); give --rejects another file", e);
        }
    }
}
