package io.coldgate.gateway.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.coldgate.core.concurrent.Threads;
import io.coldgate.core.error.ColdgateException;
import io.coldgate.core.error.ConfigurationException;
import io.coldgate.core.error.StackTraces;
import io.coldgate.gateway.config.MonitorSettings;
import io.coldgate.gateway.server.GatewayService;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Shows what a gateway is doing: over HTTP, its status page, metrics, health and readiness. Nothing here
 * has a login, or changes what the gateway does.
 */
public final class Monitor implements AutoCloseable {
    private static final int THREADS = 8;
    private static final Duration PAGE_MAX_AGE = Duration.ofSeconds(2);
    private static final String TEXT = "text/plain; charset=utf-8";
    private static final Pattern LOOPBACK_HOST =
            Pattern.compile("(?i)(localhost\\.?|127(\\.\\d{1,3}){3}|\\[(::1|0:0:0:0:0:0:0:1)])(:\\d{1,5})?");

    private record Response(int status, String type, String body) {}

    private final GatewayService service;
    private final @Nullable HttpServer http;
    private final ExecutorService threads = Executors.newFixedThreadPool(THREADS, Threads.daemons("coldgate-http"));
    private final ShardMonitors monitors;
    private final Metrics metrics;
    private final StatusPage page;

    /** Starts at once. The service stays the caller's to close, after this. */
    public Monitor(GatewayService service, MonitorSettings settings) {
        this(service, settings, PAGE_MAX_AGE);
    }

    /** The status page reuses a reading of the servers until it is {@code pageMaxAge} old. */
    public Monitor(GatewayService service, MonitorSettings settings, Duration pageMaxAge) {
        this.service = service;
        http = settings.listen() == null ? null : bind(settings.listen(), settings.chosen());
        monitors = new ShardMonitors(service);
        metrics = new Metrics(service, monitors);
        page = new StatusPage(service, monitors, pageMaxAge);
        if (http != null) {
            http.createContext("/", this::handle);
            http.setExecutor(threads);
            http.start();
        }
    }

    private static HttpServer bind(InetSocketAddress address, boolean chosen) {
        // In seconds. Without these, a client that stalls keeps one of the threads for ever.
        System.getProperties().putIfAbsent("sun.net.httpserver.maxReqTime", "10");
        System.getProperties().putIfAbsent("sun.net.httpserver.maxRspTime", "30");
        try {
            return HttpServer.create(address, 0);
        } catch (IOException e) {
            if (e instanceof BindException && !chosen) {
                return bind(new InetSocketAddress(address.getAddress(), 0), true);
            }
            throw new ConfigurationException("cannot listen on " + address.getHostString() + ":" + address.getPort()
                    + " (" + ColdgateException.reason(e) + "); change `monitor`, or stop what is using the port");
        }
    }

    /** The status page's address, or null if {@code monitor} is off. */
    public @Nullable String url() {
        if (http == null) {
            return null;
        }
        InetAddress address = http.getAddress().getAddress();
        String host = address.isAnyLocalAddress() ? "localhost" : address.getHostAddress();
        return "http://" + (host.contains(":") ? "[" + host + "]" : host) + ":"
                + http.getAddress().getPort() + "/";
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Response response;
            try {
                response = respond(exchange);
            } catch (RuntimeException e) {
                LoggerFactory.getLogger(Monitor.class)
                        .error("internal error while answering over HTTP", StackTraces.withoutMessages(e));
                response = new Response(500, TEXT, "internal error; the gateway's log has its trace\n");
            }
            Headers headers = exchange.getResponseHeaders();
            headers.set("Content-Type", response.type());
            headers.set(
                    "Content-Security-Policy",
                    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'");
            headers.set("X-Content-Type-Options", "nosniff");
            headers.set("Cache-Control", "no-store");
            headers.set("Allow", "GET, HEAD");
            byte[] body = exchange.getRequestMethod().equals("HEAD")
                    ? new byte[0]
                    : response.body().getBytes(UTF_8);
            exchange.sendResponseHeaders(response.status(), body.length == 0 ? -1 : body.length);
            if (body.length > 0) {
                exchange.getResponseBody().write(body);
            }
        }
    }

    private Response respond(HttpExchange exchange) {
        if (isForeign(exchange.getRequestHeaders().getFirst("Host"))) {
            return new Response(
                    403, TEXT, "this gateway answers only as localhost; to reach it from elsewhere, set `monitor`\n");
        }
        if (!List.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
            return new Response(405, TEXT, "everything here is read-only; use GET\n");
        }
        return switch (String.valueOf(exchange.getRequestURI().getPath())) {
            case "/" -> new Response(200, "text/html; charset=utf-8", page.render());
            case "/metrics" -> new Response(200, "text/plain; version=0.0.4; charset=utf-8", metrics.scrape());
            case "/health" -> new Response(200, TEXT, "ok\n");
            case "/ready" ->
                service.ready()
                        ? new Response(200, TEXT, "ready\n")
                        : new Response(503, TEXT, service.draining() ? "stopping\n" : "no server is up\n");
            default -> new Response(404, TEXT, "not found; there are /, /metrics, /health and /ready\n");
        };
    }

    /** A web site could otherwise point its own name at 127.0.0.1, and read the page through a browser on this machine. */
    private boolean isForeign(@Nullable String host) {
        return host != null
                && requireNonNull(http).getAddress().getAddress().isLoopbackAddress()
                && !LOOPBACK_HOST.matcher(host).matches();
    }

    @Override
    public void close() {
        if (http != null) {
            http.stop(0);
        }
        threads.shutdownNow();
        monitors.close();
    }
}
