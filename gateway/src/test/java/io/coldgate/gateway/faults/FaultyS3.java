package io.coldgate.gateway.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.S3Server;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Stands before the S3 server on loopback, and spoils the requests that it is told to. One request a connection. */
final class FaultyS3 implements AutoCloseable {
    enum Fault {
        NONE,
        UNAVAILABLE,
        /** Silence, until the client gives up or the rule changes. */
        HANG,
        SHORT_BODY,
        /** The server does what was asked, and the client never hears. */
        LOST_REPLY
    }

    private static final Pattern LENGTH = Pattern.compile("(?im)^content-length: *(\\d+)");
    private static final String SLOW_DOWN =
            "<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>";

    private final int upstream;
    private final ServerSocket listener;
    private final Map<Fault, Integer> counts = new ConcurrentSkipListMap<>();
    private volatile Function<String, Fault> rule = method -> Fault.NONE;
    private volatile Runnable afterChange = () -> {};

    FaultyS3(int upstream) {
        this.upstream = upstream;
        try {
            listener = new ServerSocket(0, 200, InetAddress.getLoopbackAddress());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Installation.background(this::accept);
    }

    /** The lines of a configuration file that put the archive under this prefix. */
    String configuration(String prefix) {
        return "archive: s3://%s/%s\ns3: {endpoint: 'http://127.0.0.1:%d', region: us-east-1, path_style: true}\n"
                .formatted(S3Server.BUCKET, prefix, listener.getLocalPort());
    }

    /** Decides by each request's method. */
    void spoil(Function<String, Fault> next) {
        rule = next;
    }

    void heal() {
        spoil(method -> Fault.NONE);
    }

    /** Runs once a write or delete has been made, and before its reply. */
    void afterChange(Runnable hook) {
        afterChange = hook;
    }

    int count(Fault fault) {
        return counts.getOrDefault(fault, 0);
    }

    private boolean accept() {
        while (!listener.isClosed()) {
            try {
                Socket client = listener.accept();
                Installation.background(() -> serve(client));
            } catch (IOException e) {
                return false;
            }
        }
        return true;
    }

    /** False if either side went away, as killed clients do. */
    private boolean serve(Socket client) {
        try (client) {
            InputStream in = new BufferedInputStream(client.getInputStream());
            OutputStream out = client.getOutputStream();
            String head = readHead(in);
            if (head.toLowerCase(Locale.ROOT).contains("100-continue")) {
                out.write("HTTP/1.1 100 Continue\r\n\r\n".getBytes(ISO_8859_1));
            }
            Matcher length = LENGTH.matcher(head);
            byte[] body = in.readNBytes(length.find() ? Integer.parseInt(length.group(1)) : 0);
            String method = head.substring(0, head.indexOf(' '));
            Function<String, Fault> chosenBy = rule;
            Fault fault = chosenBy.apply(method);
            counts.merge(fault, 1, Integer::sum);
            switch (fault) {
                case UNAVAILABLE ->
                    out.write(("HTTP/1.1 503 Slow Down\r\nConnection: close\r\nContent-Length: " + SLOW_DOWN.length()
                                    + "\r\n\r\n" + SLOW_DOWN)
                            .getBytes(ISO_8859_1));
                case HANG -> hang(client, chosenBy);
                default -> {
                    byte[] reply = forward(head, body);
                    if (!method.equals("GET")) {
                        afterChange.run();
                    }
                    int headers = new String(reply, ISO_8859_1).indexOf("\r\n\r\n") + 4;
                    out.write(
                            reply,
                            0,
                            fault == Fault.NONE
                                    ? reply.length
                                    : fault == Fault.SHORT_BODY ? (headers + reply.length) / 2 : 0);
                }
            }
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private void hang(Socket client, Function<String, Fault> chosenBy) throws IOException {
        client.setSoTimeout(100);
        boolean waiting = true;
        while (waiting && chosenBy.equals(rule)) {
            try {
                waiting = client.getInputStream().read() >= 0;
            } catch (SocketTimeoutException e) {
                waiting = !listener.isClosed();
            }
        }
    }

    private static String readHead(InputStream in) throws IOException {
        StringBuilder head = new StringBuilder();
        while (head.indexOf("\r\n\r\n", Math.max(0, head.length() - 4)) < 0) {
            int next = in.read();
            if (next < 0) {
                throw new IOException("the client has gone");
            }
            head.append((char) next);
        }
        return head.toString();
    }

    private byte[] forward(String head, byte[] body) throws IOException {
        try (Socket server = new Socket(InetAddress.getLoopbackAddress(), upstream)) {
            String own = head.replaceAll("(?im)^(expect|connection):.*\r\n", "")
                    .replaceFirst("\r\n", "\r\nConnection: close\r\n");
            server.setTcpNoDelay(true);
            server.getOutputStream().write(own.getBytes(ISO_8859_1));
            server.getOutputStream().write(body);
            return server.getInputStream().readAllBytes();
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
    }
}
