package io.coldgate.gateway.cli;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.gateway.text.HumanNumbers;
import io.coldgate.jobs.Progress;
import java.io.PrintWriter;
import java.time.Duration;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;
import org.jspecify.annotations.Nullable;

/** Shows rows, rate and time left: as a bar on a terminal, and as a line every few seconds in a log. */
final class ConsoleProgress implements Progress, AutoCloseable {
    private static final Duration LINE_EVERY = Duration.ofSeconds(5);

    private final PrintWriter err;
    private final String table;
    private final ShardSlots.@Nullable Slot slot = ShardSlots.current();
    private @Nullable ProgressBar bar;
    private String phase = "";
    private long expected;
    private long done;
    private long startNanos;
    private long lineNanos;

    ConsoleProgress(PrintWriter err, String table) {
        this.err = err;
        this.table = table;
    }

    @Override
    public void phase(String name, long expectedRows) {
        end();
        phase = name;
        expected = expectedRows;
        done = 0;
        startNanos = System.nanoTime();
        lineNanos = startNanos;
        // The launcher knows whether standard error is a terminal; Java 17 cannot tell.
        if (Boolean.getBoolean("coldgate.terminal") && (slot == null || slot.alone())) {
            bar = new ProgressBarBuilder()
                    .setTaskName(table + ": " + name)
                    .setInitialMax(expectedRows)
                    .setUnit(" rows", 1)
                    .showSpeed(new java.text.DecimalFormat("#,###"))
                    .setStyle(ProgressBarStyle.ASCII)
                    .setUpdateIntervalMillis(200)
                    .clearDisplayOnFinish()
                    .build();
        }
    }

    @Override
    public void advance(long rows) {
        done += rows;
        expected = Math.max(expected, done);
        long now = System.nanoTime();
        if (bar != null) {
            bar.maxHint(expected).stepTo(done);
        } else if (now - lineNanos >= LINE_EVERY.toNanos() && done > 0) {
            lineNanos = now;
            double rate = done * 1e9 / (now - startNanos);
            note(phase + ": " + HumanNumbers.count(done) + " of about " + HumanNumbers.count(expected, "row") + ", "
                    + HumanNumbers.count((long) rate) + " rows/s, "
                    + HumanNumbers.time(Duration.ofSeconds((long) ((expected - done) / rate))) + " left");
        }
    }

    @Override
    public void end() {
        if (bar != null) {
            bar.close();
            bar = null;
        }
    }

    @Override
    public void paused(String reason, Duration time) {
        if (slot != null && slot.keepsOthersWaiting(time)) {
            throw new ColdgateException("the job gave its place to the next shard after a pause of "
                    + HumanNumbers.time(time) + " (" + reason + "); running it again resumes it");
        }
    }

    @Override
    public void note(String message) {
        err.println((bar == null ? "" : "\r\033[K") + table + ": " + message);
    }

    @Override
    public void close() {
        end();
    }
}
