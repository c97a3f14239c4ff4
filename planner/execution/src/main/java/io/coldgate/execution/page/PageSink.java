package io.coldgate.execution.page;

import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.ResultColumn;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Counts a result's rows, and holds back its end, so that the gateway can still ask the server something. */
final class PageSink extends ResultSink.Forwarding {
    private boolean started;
    private long rows;
    private @Nullable Completion completion;

    PageSink(ResultSink client) {
        super(client);
    }

    boolean hasStarted() {
        return started;
    }

    long rows() {
        return rows;
    }

    @Override
    public void columns(List<ResultColumn> columns) {
        started = true;
        super.columns(columns);
    }

    @Override
    public void row(byte[] @Nullable [] cells) {
        rows++;
        super.row(cells);
    }

    @Override
    public void end(Completion ended) {
        started = true;
        completion = ended;
    }

    void release() {
        super.end(Objects.requireNonNull(completion));
    }
}
