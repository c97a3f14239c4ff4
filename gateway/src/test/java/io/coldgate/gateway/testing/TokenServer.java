package io.coldgate.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.core.concurrent.Threads;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** Asks for a password as RDS does of an IAM account: over TLS, with the clear-text plugin. It notes each, and denies it. */
public final class TokenServer implements AutoCloseable {
    private static final String STORE_PASSWORD = "unused";
    private static final short PROTOCOL_41_SSL_AND_SECURE_CONNECTION = (short) 0x8A01;
    private static final short PLUGIN_AUTH = 8;

    private final ServerSocket listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    private final SSLContext tls = SSLContext.getInstance("TLS");
    private final List<String> tokens = new CopyOnWriteArrayList<>();

    public TokenServer() throws IOException, GeneralSecurityException {
        Path store = Servers.temporaryFolder().resolve("server.p12");
        Program.run(new ProcessBuilder(
                        Path.of(Program.JAVA).resolveSibling("keytool").toString(),
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=test",
                        "-keystore",
                        store.toString(),
                        "-storepass",
                        STORE_PASSWORD))
                .succeeded();
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(store.toFile(), STORE_PASSWORD.toCharArray()), STORE_PASSWORD.toCharArray());
        tls.init(keys.getKeyManagers(), null, null);
        Threads.daemons("token-server").newThread(this::serve).start();
    }

    public int port() {
        return listener.getLocalPort();
    }

    public List<String> tokens() {
        return tokens;
    }

    private void serve() {
        while (!listener.isClosed()) {
            try (Socket plain = listener.accept()) {
                send(plain, 0, greeting());
                receive(plain);
                Socket secure = tls.getSocketFactory().createSocket(plain, null, true);
                receive(secure);
                send(secure, 3, "\376mysql_clear_password\0".getBytes(ISO_8859_1));
                tokens.add(new String(receive(secure), ISO_8859_1).replace("\0", ""));
                send(secure, 5, "\377\025\004#28000Access denied".getBytes(ISO_8859_1));
            } catch (IOException e) {
                // The listener was closed, or a client gave up, which its test reports.
            }
        }
    }

    private static byte[] greeting() {
        ByteBuffer out = ByteBuffer.allocate(100).order(ByteOrder.LITTLE_ENDIAN);
        out.put("\n8.0.39\0".getBytes(ISO_8859_1)).putInt(1).put("12345678\0".getBytes(ISO_8859_1));
        out.putShort(PROTOCOL_41_SSL_AND_SECURE_CONNECTION)
                .put((byte) 45)
                .putShort((short) 2)
                .putShort(PLUGIN_AUTH);
        out.put((byte) 21).put(new byte[10]).put("123456789012\0mysql_native_password\0".getBytes(ISO_8859_1));
        return Arrays.copyOf(out.array(), out.position());
    }

    private static void send(Socket socket, int sequence, byte[] payload) throws IOException {
        socket.getOutputStream()
                .write(ByteBuffer.allocate(4 + payload.length)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putInt(payload.length | sequence << 24)
                        .put(payload)
                        .array());
    }

    private static byte[] receive(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        return in.readNBytes(Integer.reverseBytes(in.readInt()) & 0xFFFFFF);
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
