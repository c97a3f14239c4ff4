package io.coldgate.gateway.server;

import static java.util.Objects.requireNonNull;

import io.coldgate.archive.scan.ScanStats;
import io.coldgate.core.concurrent.EventLoopBudget;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.MemoryReservation;
import io.coldgate.execution.session.Reply;
import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.ExecutePacket;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The client's MySQL session, while a worker has borrowed it from the event loop. */
final class BorrowedSession implements Backend {
    /** A statement that the server has prepared. */
    private record Prepared(int id, List<ResultColumn> columns) {}

    /** Where a command's memory and scans are counted. */
    record Accounts(MemoryReservation reservation, MemoryReservation.Hold kept, ScanStats cost) {
        static Accounts none() {
            return new Accounts(
                    MemoryReservation.unlimited(), MemoryReservation.unlimited().hold(), new ScanStats());
        }
    }

    private final PacketChannel server;
    private final Accounts accounts;
    private final boolean multiStatements;
    private final BooleanSupplier killed;
    private int status;
    private int describeWarnings;
    private @Nullable Deque<Packet> ready;

    BorrowedSession(
            PacketChannel server, int status, boolean multiStatements, BooleanSupplier killed, Accounts accounts) {
        this.server = server;
        this.accounts = accounts;
        this.status = status;
        this.multiStatements = multiStatements;
        this.killed = killed;
    }

    /** Supplies the server's answer to the next query, which the event loop has already sent. */
    void answered(List<Packet> packets) {
        ready = new ArrayDeque<>(packets);
    }

    @Override
    public Reply query(RawSql sql) {
        if (ready != null && !ready.isEmpty()) {
            return reply(false, () -> {});
        }
        return call(WireFormat.command(CommandCode.QUERY, sql), false, () -> {});
    }

    @Override
    public Reply execute(RawSql sql, List<Parameter> parameters) {
        int id = prepare(sql).id();
        return call(ExecutePacket.of(id, parameters), true, () -> drop(id));
    }

    @Override
    public List<ResultColumn> describe(RawSql sql) {
        Prepared prepared = prepare(sql);
        drop(prepared.id());
        return prepared.columns();
    }

    private Prepared prepare(RawSql sql) {
        EventLoopBudget.requireTime();
        server.command(WireFormat.command(CommandCode.PREPARE, sql));
        server.flush();
        ByteBuf ok = Unpooled.wrappedBuffer(next());
        describeWarnings = ok.getUnsignedShortLE(10);
        readColumns(ok.getUnsignedShortLE(7));
        return new Prepared(ok.getIntLE(1), readColumns(ok.getUnsignedShortLE(5)));
    }

    private void drop(int statementId) {
        server.command(WireFormat.command(CommandCode.CLOSE_STATEMENT, statementId));
        server.flush();
    }

    /** Sends a command whose answer is an OK or EOF packet. */
    void call(byte[] command) {
        call(command, false, () -> {}).close();
    }

    private Reply call(byte[] command, boolean binary, Runnable afterwards) {
        EventLoopBudget.requireTime();
        server.command(command);
        server.flush();
        return reply(binary, afterwards);
    }

    private Reply reply(boolean binary, Runnable afterwards) {
        ServerReply reply = new ServerReply(binary, afterwards);
        try {
            reply.start();
            return reply;
        } catch (SqlError e) {
            afterwards.run();
            throw e;
        }
    }

    private Packet nextPacket() {
        Packet packet = ready != null ? ready.remove() : server.receiveBuffered();
        if (WireFormat.kind(packet.payload()) == WireFormat.ERROR) {
            throw ResultPackets.readError(packet.payload());
        }
        return packet;
    }

    /** The next packet, which must not be a row. Only rows are large enough to be dropped. */
    private byte[] next() {
        Packet packet = nextPacket();
        if (packet.refusal() != null) {
            throw new ConnectionLostException("a packet of the server's was dropped");
        }
        return packet.payload();
    }

    private List<ResultColumn> readColumns(long count) {
        List<ResultColumn> columns = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            columns.add(ResultPackets.readColumn(next()));
        }
        if (count > 0) {
            next();
        }
        return columns;
    }

    @Override
    public int describeWarnings() {
        return describeWarnings;
    }

    @Override
    public int status() {
        return status;
    }

    @Override
    public boolean multiStatements() {
        return multiStatements;
    }

    @Override
    public void setMultiStatements(boolean allowed) {
        call(new byte[] {CommandCode.SET_OPTION, (byte) (allowed ? 0 : 1), 0});
    }

    @Override
    public void checkWanted() {
        if (!server.channel().isActive()) {
            throw new ConnectionLostException("closed");
        }
        if (killed.getAsBoolean()) {
            throw SqlError.interrupted();
        }
    }

    @Override
    public MemoryReservation memory() {
        return accounts.reservation();
    }

    @Override
    public MemoryReservation.Hold kept() {
        return accounts.kept();
    }

    @Override
    public ScanStats cost() {
        return accounts.cost();
    }

    @Override
    public void abort() {
        throw new ConnectionLostException("the session could not be restored");
    }

    private final class ServerReply implements Reply {
        private final boolean binary;
        private final Runnable afterwards;
        private List<ResultColumn> columns = List.of();
        private @Nullable Completion completion;
        private boolean inRows;

        ServerReply(boolean binary, Runnable afterwards) {
            this.binary = binary;
            this.afterwards = afterwards;
        }

        void start() {
            completion = null;
            byte[] first = next();
            if (WireFormat.kind(first) == WireFormat.LOCAL_FILE) {
                throw new ConnectionLostException("the server asked for a file");
            }
            boolean rows =
                    WireFormat.kind(first) != WireFormat.OK && !WireFormat.isEof(WireFormat.kind(first), first.length);
            columns = rows ? readColumns(WireFormat.readLength(Unpooled.wrappedBuffer(first))) : List.of();
            inRows = rows;
            if (!rows) {
                complete(first);
            }
        }

        private void complete(byte[] payload) {
            completion = ResultPackets.readCompletion(payload);
            status = completion.status();
        }

        @Override
        public List<ResultColumn> columns() {
            return columns;
        }

        @Override
        public byte @Nullable [] @Nullable [] nextRow() {
            Packet row = inRows ? nextUnread() : null;
            if (row != null && row.refusal() != null) {
                throw row.refusal();
            }
            return row == null ? null : ResultPackets.readRow(row.payload(), columns, binary);
        }

        private @Nullable Packet nextUnread() {
            // An error ends the rows too.
            inRows = false;
            Packet packet = nextPacket();
            if (WireFormat.isEof(WireFormat.kind(packet.payload()), packet.payload().length)) {
                complete(packet.payload());
                return null;
            }
            inRows = true;
            return packet;
        }

        @Override
        public Completion completion() {
            return requireNonNull(completion);
        }

        @Override
        public boolean nextResult() {
            boolean more = completion != null && (completion.status() & Completion.MORE_RESULTS) != 0;
            if (more) {
                start();
            }
            return more;
        }

        @Override
        public void close() {
            try {
                do {
                    while (inRows) {
                        nextUnread();
                    }
                } while (nextResult());
            } finally {
                afterwards.run();
            }
        }
    }
}
