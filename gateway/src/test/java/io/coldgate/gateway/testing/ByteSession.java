package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.plan.session.FieldType;
import io.coldgate.sql.error.SqlError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A session that converts nothing, for the character sets that the JDBC driver will not use. Text has one char for each byte. */
public final class ByteSession implements AutoCloseable {
    private final RawClient client;

    public ByteSession(int port, String user, String schema) {
        client = new RawClient(port).login(user, schema);
    }

    /**
     * The payload of each row, or just the error's number.
     *
     * @param parameters short strings. The statement is prepared if there are any.
     */
    public List<String> ask(String sql, List<byte[]> parameters) {
        if (parameters.isEmpty()) {
            client.query(sql);
            return rows();
        }
        int statement;
        try {
            statement = client.prepare(sql);
        } catch (SqlError e) {
            return List.of("error " + e.code());
        }
        client.send(WireFormat.payload(out -> {
            out.writeByte(CommandCode.EXECUTE)
                    .writeIntLE(statement)
                    .writeByte(0)
                    .writeIntLE(1);
            out.writeZero((parameters.size() + 7) / 8).writeByte(1);
            parameters.forEach(unused -> out.writeShortLE(FieldType.VAR_STRING));
            parameters.forEach(value -> out.writeByte(value.length).writeBytes(value));
        }));
        return rows();
    }

    private List<String> rows() {
        List<String> rows = new ArrayList<>();
        byte[] packet = client.read();
        if (WireFormat.kind(packet) == WireFormat.OK) {
            return rows;
        }
        for (boolean described = false; ; packet = client.read()) {
            if (WireFormat.kind(packet) == WireFormat.ERROR) {
                return List.of("error " + ResultPackets.readError(packet).code());
            }
            boolean end = WireFormat.isEof(WireFormat.kind(packet), packet.length);
            if (end && described) {
                return rows;
            } else if (described) {
                rows.add(new String(packet, ISO_8859_1));
            }
            described |= end;
        }
    }

    /** As {@link Client#status}. */
    public Map<String, String> status() {
        Map<String, String> status = new HashMap<>();
        for (String row : ask("SHOW STATUS LIKE 'Coldgate%'", List.of())) {
            int end = 1 + row.charAt(0);
            status.put(row.substring(1 + "Coldgate_".length(), end), row.substring(end + 1));
        }
        return status;
    }

    @Override
    public void close() {
        client.close();
    }
}
