package io.coldgate.gateway.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.Reply;
import io.coldgate.gateway.protocol.Capabilities;
import io.coldgate.gateway.protocol.HandshakePacket;
import io.coldgate.gateway.protocol.LoginRequest;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.gateway.protocol.WireFormat;
import io.coldgate.sql.error.Refusal;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.lexer.RawSql;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Relays a login, so that MySQL alone decides who gets in. Runs on a worker, and throws {@link SqlError} to refuse. */
final class LoginRelay {
    /** Under TLS these plugins send the password in clear, so it must not be passed on over a socket without TLS. */
    private static final Set<String> BARE_PASSWORD = Set.of("sha256_password", "mysql_clear_password", "dialog");

    private static final Pattern REQUIRES_TLS = Pattern.compile(" REQUIRE (SSL|X509|SUBJECT|ISSUER|CIPHER)\\b");

    private static final int FAST_AUTH_DONE = 3;
    private static final int FULL_AUTH_NEEDED = 4;

    /** A login that the server has accepted. */
    record Accepted(LoginRequest request, int status) {}

    private final PacketChannel client;
    private final PacketChannel server;
    private final TlsContexts tls;
    private final Consumer<Backend> enrol;
    private byte[] nonce = new byte[0];
    private long connectionId;

    /** @param enrol is given the session before the client is told that the login succeeded */
    LoginRelay(PacketChannel client, PacketChannel server, TlsContexts tls, Consumer<Backend> enrol) {
        this.enrol = enrol;
        this.client = client;
        this.server = server;
        this.tls = tls;
    }

    long connectionId() {
        return connectionId;
    }

    Accepted first() {
        byte[] first = server.receive();
        if (WireFormat.kind(first) == WireFormat.ERROR) {
            throw ResultPackets.readError(first);
        }
        HandshakePacket handshake = HandshakePacket.read(first);
        connectionId = handshake.connectionId();
        nonce = handshake.nonce();
        if (tls.serverLegRequired() && !handshake.offersTls()) {
            throw refusal("the server offers no TLS, which the shard's tls setting requires");
        }
        client.sendNow(handshake.relayed(tls.offered(handshake.offersTls())));
        try {
            byte[] answer = client.receive();
            if (LoginRequest.asksForTls(answer)) {
                client.startTls(tls.forClient(client.channel()));
                answer = client.receive();
            }
            LoginRequest request = LoginRequest.read(answer);
            if ((request.capabilities() & Capabilities.PROTOCOL_41) == 0) {
                throw refusal("this client's protocol is older than MySQL 4.1");
            }
            boolean secure = tls.onServerLeg(client.hasTls(), handshake.offersTls());
            if (secure) {
                server.sendNow(request.tlsRequest());
                server.startTls(tls.forServer(server.channel()));
            }
            requireSafe(request.plugin());
            server.sendNow(request.relayed(secure));
            return exchange(request);
        } catch (ExecutionException e) {
            throw refusal("the TLS handshake failed: " + ColdgateException.reason(e));
        } catch (IndexOutOfBoundsException e) {
            throw Refusal.BAD_HANDSHAKE.of();
        }
    }

    Accepted changeUser(byte[] payload, int capabilities) {
        LoginRequest request;
        try {
            request = LoginRequest.readChangeUser(payload, capabilities);
        } catch (IndexOutOfBoundsException e) {
            throw Refusal.BAD_HANDSHAKE.of();
        }
        requireSafe(request.plugin());
        server.command(request.payload());
        server.flush();
        return exchange(request);
    }

    private Accepted exchange(LoginRequest request) {
        String plugin = request.plugin();
        while (true) {
            byte[] packet = server.receive();
            int kind = WireFormat.kind(packet);
            if (kind == WireFormat.ERROR) {
                throw ResultPackets.readError(packet);
            }
            if (kind == WireFormat.OK) {
                Backend session = new BorrowedSession(server, 0, false, () -> false, BorrowedSession.Accounts.none());
                requireNoWiderAccess(session);
                enrol.accept(session);
                client.sendNow(packet);
                return new Accepted(
                        request, ResultPackets.readCompletion(packet).status());
            }
            if (kind == WireFormat.EOF) {
                ByteBuf in = Unpooled.wrappedBuffer(packet).skipBytes(1);
                plugin = WireFormat.readTerminated(in);
                nonce = WireFormat.readBytes(in, Math.min(in.readableBytes(), 20));
                requireSafe(plugin);
            }
            client.sendNow(packet);
            int step = plugin.equals(Sha2Password.PLUGIN) && kind == WireFormat.MORE_DATA && packet.length == 2
                    ? packet[1]
                    : 0;
            if (step != FAST_AUTH_DONE) {
                byte[] answer = client.receive();
                server.sendNow(
                        step == FULL_AUTH_NEEDED && client.hasTls() != server.hasTls() ? translate(answer) : answer);
            }
        }
    }

    private byte[] translate(byte[] answer) {
        try {
            return Sha2Password.translate(answer, nonce, client, server);
        } catch (GeneralSecurityException e) {
            throw refusal(
                    "the password was not encrypted for this gateway; connect with TLS, or let the client fetch the public key");
        }
    }

    private void requireSafe(String plugin) {
        if (BARE_PASSWORD.contains(plugin) && client.hasTls() && !server.hasTls()) {
            throw refusal(plugin + " would send the password to the server in plain text; turn on the shard's tls");
        }
    }

    /**
     * Refuses a login that the server would have refused directly. It sees the gateway's address and TLS, which may
     * meet an account's demands where the client's do not.
     */
    private void requireNoWiderAccess(Backend session) {
        InetAddress from = ((InetSocketAddress) client.channel().remoteAddress()).getAddress();
        boolean remote = !from.equals(((InetSocketAddress) server.channel().localAddress()).getAddress());
        boolean exposed = server.hasTls() && !client.hasTls();
        if (!remote && !exposed) {
            return;
        }
        String account =
                text(session, RawSql.of("SELECT CAST(CONVERT(CURRENT_USER() USING utf8mb4) AS BINARY) LIMIT 1"));
        String host = account.substring(account.lastIndexOf('@') + 1);
        if (remote && isLocalOnly(host) && !(from.isLoopbackAddress() && !host.matches("[\\d.]+"))) {
            throw refusal("account " + account + " may log in from the server's own machine only");
        }
        if (exposed
                && (text(session, RawSql.of("SELECT CAST(@@require_secure_transport + 0 AS BINARY) LIMIT 1"))
                                .equals("1")
                        || REQUIRES_TLS
                                .matcher(text(session, RawSql.of("SHOW CREATE USER CURRENT_USER()")))
                                .find())) {
            throw refusal("the server requires TLS of " + account + "; connect to the gateway with TLS");
        }
    }

    private static String text(Backend session, RawSql query) {
        try (Reply reply = session.query(query)) {
            return new String(requireNonNull(reply.nextRow())[0], UTF_8);
        }
    }

    /** Whether an account's host pattern stands for the loopback interface. */
    private static boolean isLocalOnly(String host) {
        return host.matches("(?i)localhost.*|127\\..*|::1|::ffff:127\\..*");
    }

    private static SqlError refusal(String reason) {
        return Refusal.LOGIN.of(reason);
    }
}
