package io.coldgate.gateway.binlog;

import com.github.luben.zstd.ZstdInputStream;
import com.github.shyiko.mysql.binlog.event.ByteArrayEventData;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventData;
import com.github.shyiko.mysql.binlog.event.EventHeader;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.TransactionPayloadEventData;
import com.github.shyiko.mysql.binlog.event.deserialization.ByteArrayEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Leaves table maps, row events and compressed transactions as bytes, since most are of tables that nobody asks about. */
final class RawEventDeserializer extends EventDeserializer {
    RawEventDeserializer() {
        Stream.of(EventType.values())
                .filter(EventType::isRowMutation)
                .forEach(type -> setEventDataDeserializer(type, new ByteArrayEventDataDeserializer()));
        setEventDataDeserializer(EventType.TRANSACTION_PAYLOAD, RawEventDeserializer::payload);
    }

    /** The bytes end with the event's checksum, if it has one. */
    @Override
    public EventData deserializeTableMapEventData(ByteArrayInputStream in, EventHeader header) throws IOException {
        ByteArrayEventData body = new ByteArrayEventData();
        body.setData(in.read((int) header.getDataLength()));
        return body;
    }

    /** Passes over the header's fields, each a type, a length and a value, which end with type 0. */
    private static TransactionPayloadEventData payload(ByteArrayInputStream in) throws IOException {
        while (in.readPackedInteger() != 0) {
            in.read(in.readPackedInteger());
        }
        TransactionPayloadEventData payload = new TransactionPayloadEventData();
        payload.setPayload(in.read(in.available()));
        payload.setUncompressedEvents(new ArrayList<>());
        return payload;
    }

    /** One event at a time, where the library would hold them all. They have no checksums. */
    static void unpack(TransactionPayloadEventData payload, Consumer<Event> events) throws IOException {
        RawEventDeserializer bodies = new RawEventDeserializer();
        try (ByteArrayInputStream in = new ByteArrayInputStream(new java.io.BufferedInputStream(
                new ZstdInputStream(new java.io.ByteArrayInputStream(payload.getPayload()))))) {
            for (Event event = bodies.nextEvent(in); event != null; event = bodies.nextEvent(in)) {
                events.accept(event);
            }
        }
    }
}
