package io.coldgate.bench.rig;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Report;
import io.coldgate.bench.report.Samples;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The way to a server: loopback, or a {@link DelayProxy} that adds a time to each round trip. The delay begins with {@link
 * #startDelay}, so that a warm-up before it runs more statements.
 */
public final class Link implements AutoCloseable {
    private static final int PINGS = 200;
    private static final double TOLERANCE = 0.1;

    private final MariaDb server;
    private final int delayMillis;
    private final @Nullable DelayProxy proxy;

    public Link(MariaDb server, int delayMillis) throws IOException {
        this.server = server;
        this.delayMillis = delayMillis;
        this.proxy = delayMillis == 0 ? null : new DelayProxy(server.port(), Duration.ZERO);
    }

    public int port() {
        return proxy == null ? server.port() : proxy.port();
    }

    public JdbcClient connect() throws SQLException {
        return JdbcClient.mysql(port());
    }

    /** The name of some work when it is done over this link. */
    public String label(String work) {
        return proxy == null ? work : work + ", " + delayMillis + " ms away";
    }

    /** The proxy's own time and its timer's lateness are measured, and count as part of the delay. */
    public void startDelay(Report report) throws SQLException {
        if (proxy == null) {
            return;
        }
        proxy.setDelay(Duration.ofMillis(delayMillis));
        // A busy moment must not cancel the delay for the whole run.
        double ownMillis = Math.min(addedMillis() - delayMillis, delayMillis / 2.0);
        proxy.setDelay(Duration.ofMillis(delayMillis).minusNanos(Math.round(ownMillis * 1e6)));
        double added = addedMillis();
        Log.progress("the link adds " + Samples.text(added) + " ms, of which the proxy's own time is "
                + Samples.text(ownMillis));
        if (Math.abs(added - delayMillis) > TOLERANCE * delayMillis) {
            report.note(label("a round trip"), "**disturbed**: " + Samples.text(added) + " ms were added");
        }
    }

    /** Starts the same delay as a link to another server has, so that neither side of a comparison gains. */
    public void copyDelay(Link other) {
        if (proxy != null && other.proxy != null) {
            proxy.setDelay(other.proxy.delay());
        }
    }

    private double addedMillis() throws SQLException {
        return pingMillis(port()) - pingMillis(server.port());
    }

    private static double pingMillis(int port) throws SQLException {
        Samples times = new Samples();
        try (JdbcClient client = JdbcClient.mysql(port)) {
            while (times.count() < PINGS) {
                times.add(client.timed("SELECT 1").millis());
            }
        }
        return times.median();
    }

    @Override
    public void close() throws IOException {
        if (proxy != null) {
            proxy.close();
        }
    }
}
