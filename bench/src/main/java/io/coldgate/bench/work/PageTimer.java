package io.coldgate.bench.work;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import io.coldgate.bench.rig.JdbcClient;
import io.coldgate.bench.rig.ResultCheck;
import io.coldgate.bench.rig.Rounds;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Times one list page at one port, and checks every answer. A page that is refused or very slow is not asked again. */
final class PageTimer implements Rounds.Contender {
    private static final int TIMEOUT_SECONDS = 5;
    private static final double VERY_SLOW_MILLIS = 500;

    /** There are ten pages, and each one's median settles quickly. */
    private static final double SHARE_OF_TURN = 0.25;

    private final ListPage page;
    private final int port;
    private final List<List<List<String>>> answers;
    private double firstMillis;
    private @Nullable String failure;

    /** @param answers the right one for each variant of the page */
    PageTimer(ListPage page, int port, List<List<List<String>>> answers) {
        this.page = page;
        this.port = port;
        this.answers = answers;
        try (JdbcClient client = JdbcClient.mysql(port)) {
            client.setTimeout(TIMEOUT_SECONDS);
            // The first time may fill caches.
            millis(client, 0);
            firstMillis = millis(client, 0);
        } catch (SQLException e) {
            fail(e);
        }
    }

    /** Why the page has no time, or null if it has one. */
    @Nullable
    String failure() {
        return failure;
    }

    /** The median in milliseconds, which means nothing after a {@link #failure}. */
    @Override
    public double measure(double seconds) {
        if (failure != null || firstMillis > VERY_SLOW_MILLIS) {
            return firstMillis;
        }
        try (JdbcClient client = JdbcClient.mysql(port)) {
            Samples times = new Samples();
            BooleanSupplier going = Rounds.lasting(seconds * SHARE_OF_TURN);
            do {
                times.add(millis(client, times.count() % page.variants()));
            } while (going.getAsBoolean());
            return times.median();
        } catch (SQLException e) {
            fail(e);
            return firstMillis;
        }
    }

    private double millis(JdbcClient client, int variant) throws SQLException {
        JdbcClient.Timed answer = page.ask(client, variant);
        ResultCheck.require(page.label() + " at port " + port, answers.get(variant), answer.rows());
        return answer.millis();
    }

    private void fail(SQLException e) {
        Log.progress(page.label() + ": " + e.getMessage());
        failure = e instanceof SQLTimeoutException ? "over " + TIMEOUT_SECONDS + " s" : "error " + e.getErrorCode();
    }
}
