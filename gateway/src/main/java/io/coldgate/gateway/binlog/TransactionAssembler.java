package io.coldgate.gateway.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.shyiko.mysql.binlog.GtidSet;
import com.github.shyiko.mysql.binlog.event.ByteArrayEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.FormatDescriptionEventData;
import com.github.shyiko.mysql.binlog.event.GtidEventData;
import com.github.shyiko.mysql.binlog.event.GtidTaggedEventData;
import com.github.shyiko.mysql.binlog.event.MariadbGtidEventData;
import com.github.shyiko.mysql.binlog.event.MySqlGtid;
import com.github.shyiko.mysql.binlog.event.QueryEventData;
import com.github.shyiko.mysql.binlog.event.RotateEventData;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import com.github.shyiko.mysql.binlog.event.XAPrepareEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.TableMapEventDataDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import io.coldgate.core.table.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns events into transactions, and keeps the position of the one that is being read. */
public final class TransactionAssembler {
    /** What a row event does. */
    public enum Verb {
        INSERT,
        UPDATE,
        DELETE
    }

    /** Is told of each transaction, on the reading thread. */
    public interface Listener {
        /** One row event. {@code rows} decodes it, and throws if it cannot. */
        void rows(TableName table, Verb verb, Supplier<List<RowChange>> rows);

        /** Anything that is logged as text but BEGIN and COMMIT. */
        void statement(String schema, String sql);

        /** The transaction is the first phase of an XA one, which a later statement commits. */
        void prepared();

        /** An event that may have changed any table. */
        void unreadable();

        void end();
    }

    private static final int IGNORABLE = 0x80;

    private record Mapped(TableName name, byte[] body) {}

    private final boolean mariaDb;
    private final Listener listener;
    private final Map<Long, Mapped> tables = new HashMap<>();
    private final @Nullable GtidSet executed;

    /** MariaDB's position: the last GTID of each domain. */
    private final Map<String, String> domains = new TreeMap<>();

    private String file;
    private long offset;
    private int checksumBytes;
    private boolean open;
    private Runnable commit = () -> {};

    TransactionAssembler(BinlogPosition start, Listener listener) {
        this.mariaDb = start.mariaDb();
        this.listener = listener;
        this.file = start.file();
        String gtids = start.gtids();
        this.executed = gtids == null || mariaDb ? null : new GtidSet(gtids);
        if (gtids != null && mariaDb) {
            Stream.of(gtids.split(",", -1)).forEach(this::noteMariaDb);
        }
    }

    private void noteMariaDb(String gtid) {
        domains.put(gtid.substring(0, gtid.indexOf('-')), gtid);
    }

    /** Where reading must start to get the current transaction again. */
    BinlogPosition position() {
        return new BinlogPosition(
                mariaDb,
                file,
                offset,
                executed != null ? executed.toString() : domains.isEmpty() ? null : String.join(",", domains.values()));
    }

    void accept(Event event) {
        accept(event, checksumBytes);
    }

    private void accept(Event event, int checksum) {
        EventHeaderV4 header = event.getHeader();
        EventType type = header.getEventType();
        try {
            switch (type) {
                case FORMAT_DESCRIPTION ->
                    checksumBytes = event.<FormatDescriptionEventData>getData()
                            .getChecksumType()
                            .getLength();
                case ROTATE -> file = event.<RotateEventData>getData().getBinlogFilename();
                case GTID -> begin(header, event.<GtidEventData>getData().getMySqlGtid());
                case GTID_TAGGED ->
                    begin(header, event.<GtidTaggedEventData>getData().getMySqlGtid());
                case ANONYMOUS_GTID -> begin(header, () -> {});
                case MARIADB_GTID -> {
                    MariadbGtidEventData gtid = event.getData();
                    begin(header, () -> {
                        if (!domains.isEmpty()) {
                            noteMariaDb(gtid.getDomainId() + "-" + header.getServerId() + "-" + gtid.getSequence());
                        }
                    });
                }
                case TABLE_MAP -> map(event.<ByteArrayEventData>getData().getData(), checksum);
                case QUERY -> query(event.getData());
                case XID -> end();
                case XA_PREPARE -> {
                    if (!event.<XAPrepareEventData>getData().isOnePhase()) {
                        listener.prepared();
                    }
                    end();
                }
                case TRANSACTION_PAYLOAD -> RawEventDeserializer.unpack(event.getData(), inner -> accept(inner, 0));
                case PARTIAL_UPDATE_ROWS_EVENT, EXECUTE_LOAD_QUERY, INCIDENT, UNKNOWN -> {
                    if ((header.getFlags() & IGNORABLE) == 0) {
                        listener.unreadable();
                    }
                }
                default -> {
                    if (EventType.isRowMutation(type)) {
                        rows(type, event.<ByteArrayEventData>getData().getData());
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void begin(EventHeaderV4 header, MySqlGtid gtid) {
        begin(header, () -> {
            if (executed != null) {
                executed.addGtid(gtid);
            }
        });
    }

    /** DDL has no event for its end, so the position moves past a transaction only when the next one starts. */
    private void begin(EventHeaderV4 header, Runnable counts) {
        end();
        commit.run();
        commit = counts;
        offset = header.getPosition();
        open = true;
    }

    private void end() {
        if (open) {
            open = false;
            tables.clear();
            listener.end();
        }
    }

    private void query(QueryEventData query) {
        if (query.getSql().equals("COMMIT")) {
            end();
        } else if (!query.getSql().equals("BEGIN")) {
            listener.statement(query.getDatabase(), query.getSql());
        }
    }

    /** The id and flags are followed by two names, each with its length before it and a zero after it. */
    private void map(byte[] body, int checksum) throws IOException {
        int schema = body[8] & 0xFF;
        TableName name = new TableName(
                new String(body, 9, schema, UTF_8), new String(body, 11 + schema, body[10 + schema] & 0xFF, UTF_8));
        tables.put(
                new ByteArrayInputStream(body).readLong(6),
                new Mapped(name, Arrays.copyOf(body, body.length - checksum)));
    }

    private void rows(EventType type, byte[] body) throws IOException {
        Mapped table = tables.get(new ByteArrayInputStream(body).readLong(6));
        if (table == null) {
            listener.unreadable();
            return;
        }
        listener.rows(
                table.name(),
                EventType.isWrite(type) ? Verb.INSERT : EventType.isUpdate(type) ? Verb.UPDATE : Verb.DELETE,
                () -> {
                    try {
                        TableMapEventData columns =
                                new TableMapEventDataDeserializer().deserialize(new ByteArrayInputStream(table.body()));
                        return new RowEventDecoder(columns, type)
                                .deserialize(new ByteArrayInputStream(body))
                                .changes();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                });
    }
}
