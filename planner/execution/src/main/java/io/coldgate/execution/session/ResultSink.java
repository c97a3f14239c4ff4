package io.coldgate.execution.session;

import io.coldgate.plan.session.ResultColumn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The client, as a place to send a result to. Calls block while it is slow to read. */
public interface ResultSink {
    /** Not called for a statement that returns no rows. */
    void columns(List<ResultColumn> columns);

    /** Takes cells as a {@link Reply} gives them. */
    void row(byte[] @Nullable [] cells);

    void end(Completion completion);

    /** Passes everything on, for a subclass to change a part. */
    class Forwarding implements ResultSink {
        private final ResultSink next;

        public Forwarding(ResultSink next) {
            this.next = next;
        }

        @Override
        public void columns(List<ResultColumn> columns) {
            next.columns(columns);
        }

        @Override
        public void row(byte[] @Nullable [] cells) {
            next.row(cells);
        }

        @Override
        public void end(Completion completion) {
            next.end(completion);
        }
    }
}
