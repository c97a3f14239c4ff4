package io.coldgate.execution.diagnostics;

import static java.util.Objects.requireNonNull;

import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.ResultColumn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Passes on a statement's results, and keeps the last one's end back until its warnings have been counted. */
public final class OutcomeSink extends ResultSink.Forwarding {
    private boolean returnedRows;
    private @Nullable Completion last;

    public OutcomeSink(ResultSink client) {
        super(client);
    }

    @Override
    public void columns(List<ResultColumn> columns) {
        returnedRows = true;
        super.columns(columns);
    }

    @Override
    public void end(Completion completion) {
        if ((completion.status() & Completion.MORE_RESULTS) != 0) {
            super.end(completion);
            returnedRows = false;
        } else {
            last = completion;
        }
    }

    /** How the client sees the statement end. */
    public CommandOutcome outcome() {
        return CommandOutcome.of(requireNonNull(last), returnedRows, returnedRows);
    }

    public void release(long warnings) {
        Completion end = requireNonNull(last);
        super.end(new Completion(
                end.affectedRows(), end.insertId(), end.status(), (int) Math.min(0xFFFF, warnings), end.info()));
    }
}
