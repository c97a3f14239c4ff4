package io.coldgate.execution.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.sql.lexer.RawSql;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Adds a table's archived rows to the count of an ALTER TABLE that copied the table, as MySQL would have copied them too.
 * A copy of no rows reports the same as a change in place, so the session's count of table scans tells them apart.
 */
public final class AlterRowCountSink extends ResultSink.Forwarding {
    private static final Pattern RECORDS = Pattern.compile("(?s)(.)(Records: )\\d+( .*)");

    private final LongSupplier archivedRows;
    private @Nullable BooleanSupplier scanned;

    public AlterRowCountSink(ResultSink client, LongSupplier archivedRows) {
        super(client);
        this.archivedRows = archivedRows;
    }

    /** Call it just before a statement that copies all of the archived table or none of it. Any other keeps its count. */
    void watch(StatementContext context) {
        long before = scans(context);
        scanned = () -> scans(context) > before;
    }

    /** MySQL reads its own dictionary during any ALTER, but only by key. */
    private static long scans(StatementContext context) {
        String counter = context.dialect().version().mariaDb() ? "Handler_read_rnd_next" : "Handler_read_first";
        byte[] value = context.rows(RawSql.format("SHOW SESSION STATUS LIKE '%s'", counter))
                .get(0)[1];
        // Results may be in a character set of two or four bytes.
        return Long.parseLong(new String(value, ISO_8859_1).replace("\0", ""));
    }

    /** The session must have no reply open. */
    @Override
    public void end(Completion completion) {
        if (scanned == null || (completion.affectedRows() == 0 && !scanned.getAsBoolean())) {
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
