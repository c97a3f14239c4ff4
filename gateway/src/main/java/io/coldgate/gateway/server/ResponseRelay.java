package io.coldgate.gateway.server;

import io.coldgate.gateway.protocol.CommandCode;
import io.coldgate.gateway.protocol.PacketDecoder.Packet;
import io.coldgate.gateway.protocol.ResponseTracker;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends a command to the server from the event loop, and follows its response. It passes the response on to the client,
 * holds it back until it is known to stand, or collects it for the gateway.
 */
final class ResponseRelay {
    /** The most of a response that is held back for a query that follows it. */
    private static final int MAX_HELD_BYTES = 256 << 10;

    /**
     * The answers to a client's command, and to the gateway's query that followed it.
     *
     * @param whole false if the command's response was too large, so that only its last packet is here
     */
    record Answers(List<Packet> toCommand, boolean whole, List<Packet> toQuery) {}

    /** What becomes of a response that shows no row. */
    private record Condition(BooleanSupplier stands, Runnable otherwise) {}

    /** A query of the gateway's own that the event loop waits for, perhaps behind a command of the client's. */
    private static final class PendingQuery {
        private final ResponseTracker tracker;
        private final Consumer<Answers> then;
        private final List<Packet> toCommand = new ArrayList<>();
        private final List<Packet> toQuery = new ArrayList<>();
        private final boolean followsCommand;
        private boolean commandAnswered;
        private boolean complete;
        private boolean whole = true;
        private long commandPackets;
        private long commandBytes;

        PendingQuery(ResponseTracker tracker, boolean followsCommand, Consumer<Answers> then) {
            this.tracker = tracker;
            this.followsCommand = followsCommand;
            this.commandAnswered = !followsCommand;
            this.then = then;
            tracker.begin(CommandCode.QUERY);
        }
    }

    private final PacketChannel client;
    private final PacketChannel server;
    private final ResponseTracker tracker = new ResponseTracker();
    private @Nullable Consumer<ResponseTracker> awaitingResponse;
    private @Nullable Condition condition;
    private @Nullable ByteBuf held;
    private @Nullable PendingQuery pendingQuery;

    ResponseRelay(PacketChannel client, PacketChannel server) {
        this.client = client;
        this.server = server;
    }

    /** What the server has said of the client's last command. */
    ResponseTracker tracker() {
        return tracker;
    }

    /** Whether the server has yet to finish an answer. */
    boolean isWaiting() {
        return awaitingResponse != null || pendingQuery != null;
    }

    /** Sends a command, passes its response on to the client, and then calls back. */
    void relay(byte[] command, Consumer<ResponseTracker> then) {
        tracker.begin(WireFormat.kind(command));
        awaitingResponse = then;
        server.write(0, command);
    }

    /**
     * As {@link #relay}, but holds the response back until it shows a row or an error. One that ends without either is
     * dropped unless it {@code stands}, and {@code otherwise} must then answer the client.
     */
    void relayIfRow(byte[] command, Consumer<ResponseTracker> then, BooleanSupplier stands, Runnable otherwise) {
        condition = new Condition(stands, otherwise);
        relay(command, then);
    }

    /** Sends a query of the gateway's own, and calls back with its answer. */
    void ask(RawSql sql, Consumer<List<Packet>> then) {
        pendingQuery = new PendingQuery(tracker, false, answers -> then.accept(answers.toQuery()));
        server.write(0, WireFormat.command(CommandCode.QUERY, sql));
    }

    /** Sends a client's command and a query of the gateway's own in one round trip. The client gets nothing. */
    void askBehind(byte[] command, RawSql sql, Consumer<Answers> then) {
        tracker.begin(WireFormat.kind(command));
        pendingQuery = new PendingQuery(new ResponseTracker(), true, then);
        ByteBuf frames = server.channel().alloc().buffer();
        WireFormat.frame(frames, 0, command);
        WireFormat.frame(frames, 0, WireFormat.command(CommandCode.QUERY, sql));
        server.write(frames);
    }

    /** Takes bytes from the server. Returns false if they must go to its leg's own buffer, for {@link #collect}. */
    boolean intercept(ByteBuf bytes) {
        if (pendingQuery != null) {
            follow(pendingQuery, bytes);
            return false;
        }
        Consumer<ResponseTracker> then = awaitingResponse;
        boolean complete = then != null && tracker.feed(bytes);
        if (complete) {
            awaitingResponse = null;
        }
        Condition open = condition;
        if (open == null || tracker.showsRow() || tracker.failed()) {
            pass(bytes);
        } else if (!complete) {
            hold(bytes);
        } else if (open.stands().getAsBoolean()) {
            pass(bytes);
        } else {
            bytes.release();
            release();
            open.otherwise().run();
            return true;
        }
        if (then != null && complete) {
            then.accept(tracker);
        }
        return true;
    }

    /** Only column definitions come before the first row, so this holds little. */
    private void hold(ByteBuf bytes) {
        if (held == null) {
            held = client.channel().alloc().buffer(bytes.readableBytes());
        }
        held.writeBytes(bytes);
        bytes.release();
    }

    private void pass(ByteBuf bytes) {
        condition = null;
        if (held != null) {
            client.write(held);
            held = null;
        }
        client.write(bytes);
    }

    private void follow(PendingQuery asked, ByteBuf bytes) {
        ByteBuf rest = bytes;
        if (!asked.commandAnswered) {
            asked.commandAnswered = tracker.feed(bytes);
            rest = bytes.slice(tracker.fedUntil(), bytes.writerIndex() - tracker.fedUntil());
        }
        asked.complete = asked.commandAnswered && asked.tracker.feed(rest);
    }

    /** Takes the packets that a pending query has got so far, and calls back once it has them all. */
    void collect() {
        PendingQuery asked = pendingQuery;
        if (asked == null) {
            return;
        }
        for (Packet packet = server.poll(); packet != null; packet = server.poll()) {
            if (asked.followsCommand && asked.commandPackets < tracker.packets()) {
                addToCommand(asked, packet);
            } else {
                asked.toQuery.add(packet);
            }
        }
        if (asked.complete) {
            pendingQuery = null;
            asked.then.accept(new Answers(asked.toCommand, asked.whole, asked.toQuery));
        }
    }

    private void addToCommand(PendingQuery asked, Packet packet) {
        asked.commandPackets++;
        asked.commandBytes += WireFormat.HEADER_BYTES + packet.payload().length;
        asked.whole &= asked.commandBytes <= MAX_HELD_BYTES && packet.refusal() == null;
        if (!asked.whole) {
            asked.toCommand.clear();
            server.releasePolled();
        }
        asked.toCommand.add(packet);
    }

    /** Drops whatever is held back. */
    void release() {
        condition = null;
        if (held != null) {
            held.release();
            held = null;
        }
    }
}
