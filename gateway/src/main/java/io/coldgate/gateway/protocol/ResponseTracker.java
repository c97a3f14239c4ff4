package io.coldgate.gateway.protocol;

import io.coldgate.execution.diagnostics.CommandOutcome;
import io.coldgate.execution.session.Completion;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** Finds where a relayed response ends, from bytes as they pass. It keeps only the start of each packet. */
public final class ResponseTracker {
    private enum Expect {
        NOTHING,
        ONE_PACKET,
        RESULT,
        PREPARED,
        /** The parameters, then the columns, of a prepared statement. */
        DEFINITIONS,
        COLUMNS,
        ROWS
    }

    private static final int HEAD_BYTES = 32;

    private final byte[] head = new byte[HEAD_BYTES];
    private final ByteBuf headView = Unpooled.wrappedBuffer(head);
    private Expect expect = Expect.NOTHING;
    private int header;
    private int headerBytes;
    private int length;
    private int consumed;
    private boolean continuation;
    private int definitionLists;
    private int status;
    private boolean failed;
    private long rowCount;
    private int warnings;
    private boolean returnedRows;
    private boolean showsRow;
    private long packets;
    private int fedUntil;
    private boolean wantsFile;
    private int statementId;
    private int parameterCount;

    public void begin(int command) {
        failed = false;
        rowCount = -1;
        warnings = 0;
        returnedRows = false;
        showsRow = false;
        packets = 0;
        expect = switch (command) {
            case CommandCode.PREPARE -> Expect.PREPARED;
            case CommandCode.STATISTICS -> Expect.ONE_PACKET;
            case CommandCode.FIELD_LIST, CommandCode.FETCH, CommandCode.BINLOG_DUMP, CommandCode.BINLOG_DUMP_GTID ->
                Expect.ROWS;
            default -> Expect.RESULT;
        };
    }

    /** Looks at the next bytes without consuming them. Returns true once the response is complete. */
    public boolean feed(ByteBuf bytes) {
        int at = bytes.readerIndex();
        while (at < bytes.writerIndex() && expect != Expect.NOTHING) {
            if (headerBytes < WireFormat.HEADER_BYTES) {
                header |= bytes.getUnsignedByte(at++) << (8 * headerBytes++);
                length = header & WireFormat.MAX_PART_BYTES;
            } else {
                int count = Math.min(length - consumed, bytes.writerIndex() - at);
                if (consumed < HEAD_BYTES) {
                    bytes.getBytes(at, head, consumed, Math.min(count, HEAD_BYTES - consumed));
                }
                showsRow |= expect == Expect.ROWS && consumed == 0 && startsRow(head[0] & 0xFF);
                consumed += count;
                at += count;
            }
            if (headerBytes == WireFormat.HEADER_BYTES && consumed == length) {
                if (!continuation && length > 0) {
                    packet(head[0] & 0xFF);
                }
                continuation = length == WireFormat.MAX_PART_BYTES;
                packets += continuation ? 0 : 1;
                header = 0;
                headerBytes = 0;
                consumed = 0;
            }
        }
        fedUntil = at;
        return expect == Expect.NOTHING;
    }

    private boolean startsRow(int kind) {
        return kind != WireFormat.ERROR && !WireFormat.isEof(kind, length);
    }

    /** The index in the last buffer after the bytes that were part of the response. */
    public int fedUntil() {
        return fedUntil;
    }

    /** How many whole packets the response has had so far. The parts of a large one count as one. */
    public long packets() {
        return packets;
    }

    /** Whether the response has begun to return a row, or says that a row was changed. */
    public boolean showsRow() {
        return showsRow || rowCount > 0;
    }

    private void packet(int kind) {
        boolean eof = WireFormat.isEof(kind, length);
        if (kind == WireFormat.ERROR || expect == Expect.ONE_PACKET) {
            failed = kind == WireFormat.ERROR;
            expect = Expect.NOTHING;
        } else if (expect == Expect.PREPARED) {
            statementId = headView.getIntLE(1);
            parameterCount = headView.getUnsignedShortLE(7);
            warnings = headView.getUnsignedShortLE(10);
            definitionLists = Integer.signum(parameterCount) + Integer.signum(headView.getUnsignedShortLE(5));
            expect = definitionLists == 0 ? Expect.NOTHING : Expect.DEFINITIONS;
        } else if (expect == Expect.DEFINITIONS) {
            expect = eof && --definitionLists == 0 ? Expect.NOTHING : expect;
        } else if (eof) {
            rowCount = -1;
            returnedRows = true;
            warnings = headView.getUnsignedShortLE(1);
            status = headView.getUnsignedShortLE(3);
            expect = expect == Expect.COLUMNS && (status & ResultPackets.CURSOR_EXISTS) == 0
                    ? Expect.ROWS
                    : afterResult();
        } else if (expect == Expect.RESULT && kind == WireFormat.OK) {
            rowCount = WireFormat.readLength(headView.readerIndex(1));
            WireFormat.readLength(headView);
            status = headView.readUnsignedShortLE();
            warnings = headView.readUnsignedShortLE();
            expect = afterResult();
        } else if (expect == Expect.RESULT) {
            wantsFile = kind == WireFormat.LOCAL_FILE;
            expect = wantsFile ? Expect.RESULT : Expect.COLUMNS;
        }
    }

    private Expect afterResult() {
        return (status & Completion.MORE_RESULTS) != 0 ? Expect.RESULT : Expect.NOTHING;
    }

    /** The status flags that the server last sent. */
    public int status() {
        return status;
    }

    public void setStatus(int flags) {
        status = flags;
    }

    public CommandOutcome outcome() {
        return failed ? CommandOutcome.FAILED : new CommandOutcome(false, rowCount, warnings, returnedRows);
    }

    public boolean failed() {
        return failed;
    }

    /** Whether the server is waiting for the client to send a file. */
    public boolean wantsFile() {
        return wantsFile;
    }

    public void fileSent() {
        wantsFile = false;
    }

    public int statementId() {
        return statementId;
    }

    public int parameterCount() {
        return parameterCount;
    }
}
