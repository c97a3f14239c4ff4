package io.coldgate.execution.session;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.coldgate.core.mysql.DdlCounters;
import io.coldgate.sql.lexer.RawSql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Small queries of Coldgate's own on a client's session, whose settings need not be known yet. */
public final class SessionQueries {
    private SessionQueries() {}

    public static DdlCounters ddlCounters(Backend backend) {
        Map<String, Long> status = new HashMap<>();
        try (Reply reply = backend.query(RawSql.of(DdlCounters.QUERY))) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                status.put(ascii(row[0]), Long.parseLong(ascii(row[1])));
            }
        }
        return DdlCounters.of(status);
    }

    /** In UTF-16 and UTF-32, as a session may ask its results to be, ASCII differs only by zero bytes. */
    private static String ascii(byte[] cell) {
        return new String(cell, US_ASCII).replace("\0", "");
    }

    public static String text(Backend backend, RawSql query) {
        return texts(backend, query).get(0);
    }

    /** The first column of each row. */
    public static List<String> texts(Backend backend, RawSql query) {
        List<String> values = new ArrayList<>();
        try (Reply reply = backend.query(query)) {
            for (byte[][] row = reply.nextRow(); row != null; row = reply.nextRow()) {
                values.add(new String(row[0], UTF_8));
            }
        }
        return values;
    }
}
