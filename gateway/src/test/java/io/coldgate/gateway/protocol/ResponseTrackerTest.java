package io.coldgate.gateway.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.execution.session.Completion;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ResponseTrackerTest {
    private static final byte[] COLUMN = ResultPackets.column(
            new ResultColumn(ResultColumn.namesOfExpression(RawSql.of("c")), 63, 1, FieldType.LONG, 0, 0));

    @Test
    void findsTheEndHoweverTheBytesAreCut() {
        // Rows that start like an OK and like an EOF, and one whose second packet starts like an error.
        byte[] huge = new byte[WireFormat.MAX_PART_BYTES + 5];
        huge[0] = (byte) WireFormat.EOF;
        huge[WireFormat.MAX_PART_BYTES] = (byte) WireFormat.ERROR;
        ByteBuf response = Unpooled.buffer();
        Stream.of(
                        new byte[] {1},
                        COLUMN,
                        ResultPackets.eof(0, 0),
                        new byte[] {0},
                        huge,
                        new byte[WireFormat.MAX_PART_BYTES],
                        ResultPackets.eof(0, Completion.MORE_RESULTS),
                        ResultPackets.ok(new Completion(70_000, 300, 513, 0, new byte[40])))
                .forEach(payload -> WireFormat.frame(response, 1, payload));
        for (int seed = 0; seed < 30; seed++) {
            Random random = new Random(seed);
            ResponseTracker tracker = new ResponseTracker();
            tracker.begin(CommandCode.QUERY);
            for (ByteBuf rest = response.duplicate(); rest.isReadable(); ) {
                boolean nearAnEnd = rest.readerIndex() < 100 || rest.readableBytes() < 200;
                ByteBuf part = rest.readSlice(1
                        + random.nextInt(
                                nearAnEnd
                                        ? Math.min(7, rest.readableBytes())
                                        : Math.min(1 << 20, rest.readableBytes() - 150)));
                assertThat(tracker.feed(part)).as("seed " + seed).isEqualTo(!rest.isReadable());
            }
            assertThat(tracker.status()).isEqualTo(513);
            assertThat(tracker.failed()).isFalse();
        }
    }

    private static ByteBuf framed(byte[]... payloads) {
        ByteBuf bytes = Unpooled.buffer();
        Stream.of(payloads).forEach(payload -> WireFormat.frame(bytes, 1, payload));
        return bytes;
    }

    private static ResponseTracker fed(ByteBuf bytes) {
        ResponseTracker tracker = new ResponseTracker();
        tracker.begin(CommandCode.QUERY);
        tracker.feed(bytes);
        return tracker;
    }

    @Test
    void aRowShowsFromItsFirstByte() {
        byte[] eof = ResultPackets.eof(0, 0);
        ByteBuf response = framed(new byte[] {1}, COLUMN, eof, new byte[100], eof);
        int rowAt = framed(new byte[] {1}, COLUMN, eof).writerIndex() + WireFormat.HEADER_BYTES;
        assertThat(fed(response.slice(0, rowAt)).showsRow()).isFalse();
        assertThat(fed(response.slice(0, rowAt + 1)).showsRow()).isTrue();
        assertThat(fed(framed(new byte[] {1}, COLUMN, eof, eof)).showsRow()).isFalse();
        for (int changed = 0; changed < 2; changed++) {
            byte[] ok = ResultPackets.ok(new Completion(changed, 0, 0, 0, new byte[0]));
            assertThat(fed(framed(ok)).showsRow()).isEqualTo(changed > 0);
        }
    }

    @Test
    void stopsWhereTheNextResponseBegins() {
        byte[] eof = ResultPackets.eof(0, 0);
        ByteBuf first = framed(new byte[] {1}, COLUMN, eof, new byte[] {0}, eof);
        int end = first.writerIndex();
        ResponseTracker tracker = fed(first.writeBytes(framed(new byte[] {1}, COLUMN)));
        assertThat(tracker.fedUntil()).isEqualTo(end);
        assertThat(tracker.packets()).isEqualTo(5);
    }

    @Test
    void aRepeatedExecutionWithoutTypesReadsAsTheFirstDid() {
        List<Parameter> sent = List.of(
                new Parameter(FieldType.LONG, true, null),
                new Parameter(FieldType.VAR_STRING, false, new byte[] {'b'}));
        ExecutePacket first = new ExecutePacket(ExecutePacket.of(7, sent), 2);
        ExecutePacket again = new ExecutePacket(
                WireFormat.payload(out ->
                        out.writeBytes(first.payload(), 0, 11).writeByte(0).writeBytes(new byte[] {1, 'b'})),
                2);
        assertThat(again.types()).isNull();
        assertThat(again.parameters(first.types(), Map.of()))
                .usingRecursiveComparison()
                .isEqualTo(sent);
        assertThat(again.withTypes(first.types())).isEqualTo(first.payload());
    }
}
