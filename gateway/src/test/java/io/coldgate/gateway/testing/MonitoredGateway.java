package io.coldgate.gateway.testing;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.coldgate.gateway.config.MonitorSettings;
import io.coldgate.gateway.monitor.Monitor;
import io.coldgate.gateway.server.GatewayService;
import io.coldgate.plan.model.Optimisation;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

/** A gateway in this process, with its status page and metrics. */
public record MonitoredGateway(GatewayService service, Monitor monitor) {
    /** Short, so that a test which waits for the page to change need not wait for the usual two seconds. */
    public static final Duration PAGE_MAX_AGE = Duration.ofMillis(300);

    private static final HttpClient HTTP =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    /** It is closed with the installation. */
    public static MonitoredGateway serve(Installation app) {
        return serve(app, new WatchedStore());
    }

    public static MonitoredGateway serve(Installation app, WatchedStore store) {
        GatewayService service = app.keep(new GatewayService(
                app.configuration(),
                store.around(app.keep(app.configuration().openStore())),
                EnumSet.allOf(Optimisation.class)));
        return new MonitoredGateway(
                service,
                app.keep(new Monitor(
                        service,
                        new MonitorSettings(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), true),
                        PAGE_MAX_AGE)));
    }

    public int port() {
        return service.address("main").getPort();
    }

    public HttpResponse<String> get(String path) {
        return HTTP.sendAsync(
                        HttpRequest.newBuilder(URI.create(monitor.url() + path)).build(),
                        HttpResponse.BodyHandlers.ofString())
                .join();
    }

    /** The page's words, with its markup taken out. */
    public String text() {
        return get("").body()
                .replaceAll("(?s)<style>.*</style>|<[^>]*>", " ")
                .replaceAll("\\s+", " ")
                .replace("&#96;", "`")
                .replace("&#39;", "'")
                .replace("&#61;", "=");
    }

    /** Returns the first page that has all these words. */
    public String await(String... words) {
        AtomicReference<String> page = new AtomicReference<>();
        assertThatCode(() -> Servers.await(
                        "the page", () -> Stream.of(words).allMatch(page.updateAndGet(old -> text())::contains)))
                .as(() -> List.of(words) + " in " + page)
                .doesNotThrowAnyException();
        return page.get();
    }

    /** The sum of the samples whose series, after {@code coldgate_}, match a pattern. */
    public double metric(String series) {
        return get("metrics")
                .body()
                .lines()
                .filter(line -> line.matches("coldgate_" + series + " \\S+"))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }
}
