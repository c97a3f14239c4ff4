package io.coldgate.jobs.archive;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PurgePaceTest {
    /** The size that batches settle at, if each takes a fixed time and 20 microseconds a row. */
    private static int settledRows(PurgePace pace, int maxRows, Duration fixed) {
        for (int batch = 0; batch < 20; batch++) {
            int rows = pace.rows(maxRows, true);
            pace.after(rows, fixed.plusNanos(20_000L * rows), true);
        }
        return pace.rows(maxRows, true);
    }

    @Test
    void withoutClientsThePurgeRunsAtFullSpeed() {
        PurgePace pace = new PurgePace(Duration.ZERO);
        assertThat(pace.after(2000, Duration.ofSeconds(1), false)).isZero();
        assertThat(pace.rows(2000, false)).isEqualTo(2000);
    }

    @Test
    void withClientsBatchesAreShortAndTheRestIsLonger() {
        PurgePace pace = new PurgePace(Duration.ZERO);
        assertThat(pace.rows(2000, true)).isEqualTo(200);
        assertThat(settledRows(pace, 2000, Duration.ofMillis(5))).isBetween(490, 500);
        assertThat(pace.after(500, Duration.ofMillis(15), true)).isEqualTo(Duration.ofMillis(30));
    }

    @Test
    void aDistantServerDoesNotShrinkBatches() {
        assertThat(settledRows(new PurgePace(Duration.ofMillis(2)), 2000, Duration.ofMillis(5 + 32)))
                .isBetween(450, 500);
    }

    @Test
    void batchesStayWithinTheirBounds() {
        assertThat(settledRows(new PurgePace(Duration.ZERO), 2000, Duration.ofSeconds(1)))
                .isEqualTo(200);
        assertThat(settledRows(new PurgePace(Duration.ZERO), 25, Duration.ZERO)).isEqualTo(25);
    }
}
