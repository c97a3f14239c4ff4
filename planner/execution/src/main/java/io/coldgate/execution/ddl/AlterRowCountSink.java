package io.coldgate.execution.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds a table's archived rows to the count of an ALTER TABLE that copied the table, as MySQL would have copied them too. */
public final class AlterRowCountSink extends ResultSink.Forwarding {
    private static final Pattern RECORDS = Pattern.compile("(?s)(.)(Records: )\\d+( .*)");

    private final LongSupplier archivedRows;

    public AlterRowCountSink(ResultSink client, LongSupplier archivedRows) {
        super(client);
        this.archivedRows = archivedRows;
    }

    @Override
    public void end(Completion completion) {
        if (completion.affectedRows() == 0) {
            super.end(completion);
            return;
        }
        long rows = completion.affectedRows() + archivedRows.getAsLong();
        byte[] info = completion.info();
        Matcher records = RECORDS.matcher(new String(info, ISO_8859_1));
        if (records.matches()) {
            // The message's length is its first byte.
            int longer = Long.toString(rows).length()
                    - Long.toString(completion.affectedRows()).length();
            info = ((char) (info[0] + longer) + records.group(2) + rows + records.group(3)).getBytes(ISO_8859_1);
        }
        super.end(new Completion(rows, completion.insertId(), completion.status(), completion.warnings(), info));
    }
}
